"""`walkon export`."""

from pathlib import Path

import click

from walkon.cli.running import Invocation, complete


@click.command()
@click.argument("conversation", required=False)
@click.option(
    "--to",
    "target",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default="exports",
    show_default=True,
    help="Where its folder is made.",
)
@click.pass_obj
def export(invocation: Invocation, conversation: str | None, target: Path) -> None:
    """List the stored conversations, or write one and its specialists' as Markdown.

    CONVERSATION is a key from the list, or a part that only one key has.
    """
    complete(_export(invocation, conversation, target))


async def _export(invocation: Invocation, wanted: str | None, target: Path) -> None:
    from storage import consultations, history, overview
    from storage.database import Database
    from walkon.cli.exporting import render, when, write

    database = await Database.open(invocation.database())
    try:
        async with database.read() as connection:
            stored = await overview.of_conversations(connection)
            if wanted is None:
                for each in stored:
                    counts = f"{each.lines} lines, {each.specialist_lines} with specialists"
                    click.echo(f"{when(each.last_at)}  {each.key}  ({counts})")
                if not stored:
                    click.echo("No conversations are stored.")
                return
            key = _one(wanted, [each.key for each in stored])
            files = render(
                key, await history.read(connection, key), await consultations.read(connection, key)
            )
    finally:
        await database.close()
    try:
        folder = write(files, target, key)
    except OSError as error:
        raise click.ClickException(
            f"Cannot write to {target}: {error.strerror}. Try another --to."
        ) from error
    for name in files:
        click.echo(folder / name)


def _one(wanted: str, keys: list[str]) -> str:
    whole = [key for key in keys if f":{key}".endswith(f":{wanted}")]
    found = whole or [key for key in keys if wanted in key]
    if len(found) != 1:
        problem = f"{len(found)} conversations match" if found else "No conversation matches"
        raise click.ClickException(f"{problem} {wanted!r}. `walkon export` lists their keys.")
    return found[0]
