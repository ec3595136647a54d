"""`walkon index`."""

import click

from bots.knowledge.reading.formats import is_zip
from walkon.cli.running import Invocation, complete, indexed

_NAMED_FILES = 5


@click.command()
@click.pass_obj
def index(invocation: Invocation) -> None:
    """Bring the index up to date, and list what was skipped and why."""
    complete(_index(invocation))


async def _index(invocation: Invocation) -> None:
    async with indexed(invocation.folder(), reports_skipped=True) as parts:
        shelf, changes = parts.core.directory.snapshot.library.shelf, parts.staging.changes
    passages = shelf.index.passages
    click.echo(
        f"{len({passage.document for passage in passages})} documents in {len(passages)} passages, "
        f"{shelf.embedded} of them embedded: "
        f"{len(changes.added)} added, {len(changes.changed)} changed, {len(changes.removed)} removed."
    )
    for skipped in shelf.skipped:
        click.echo(f"Skipped {skipped.document}: {skipped.cause}")
    for partial in shelf.partly_read:
        click.echo(f"Read only part of {partial.document}: {partial.cause}")
    if others := shelf.unsupported:
        more = f" and {len(others) - _NAMED_FILES} more" if len(others) > _NAMED_FILES else ""
        click.echo(f"Skipped, as not in a format that Walkon reads: {', '.join(others[:_NAMED_FILES])}{more}")
        if any(map(is_zip, others)):
            click.echo("A zip is read only if `knowledge` names it.")
