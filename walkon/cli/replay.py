"""`walkon replay`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from walkon.cli.running import Invocation, complete, indexed

if TYPE_CHECKING:
    from bots.admin.replay import Answered, Replayed

_WIDTH = 200


@click.command()
@click.option("--workspace", metavar="ID", help="Only this workspace, instead of all that are served.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=200,
    show_default=True,
    help="How many questions of each workspace.",
)
@click.pass_obj
def replay(invocation: Invocation, workspace: str | None, limit: int) -> None:
    """Put recent public questions to the folder as it is now, and show what would change."""
    results = complete(_replay(invocation, workspace, limit))
    if not results:
        click.echo("No public questions have been asked yet, or none within `privacy.trace_days`.")
    for name, result in results:
        for line in _lines(name, result):
            # Members wrote the questions.
            click.echo("".join(each if each.isprintable() else " " for each in line))


async def _replay(invocation: Invocation, only: str | None, limit: int) -> "list[tuple[str, Replayed]]":
    from rich.console import Console
    from rich.progress import Progress

    from bots.admin import replay
    from bots.admin.actor import Actor
    from bots.chat.inbound import Member, Place
    from personas.faults import suggest

    async with indexed(invocation.folder()) as parts:
        core, results = parts.core, []
        served = {each.id: each for each in await core.directory.all_served()}
        if only is not None and only not in served:
            hint = suggest(only, served, "Leave the option out.")
            raise click.ClickException(f"No workspace with the id `{only}` is served. {hint}")
        with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
            task = bar.add_task("Replaying")
            for stored in served.values() if only is None else [served[only]]:
                operator = Actor(
                    core=core,
                    workspace=await core.directory.get(stored.id),
                    member=Member(id="operator", name="operator"),
                    place=Place(platform=stored.platform, workspace=stored.id, channel=""),
                    is_operator=True,
                )
                result = await replay.replay(
                    operator,
                    most=limit,
                    on_progress=lambda done, total: bar.update(task, completed=done, total=total),
                )
                if result.replayed:
                    results.append((stored.name or stored.id, result))
    return results


def _lines(workspace: str, result: "Replayed") -> Iterator[str]:
    from bots.text.formatting import count, moment, shorten

    for each in result.changed:
        yield f"“{shorten(each.question, _WIDTH)}” ({moment(each.at)})"
        was, now = each.excerpts(_WIDTH)
        yield from _answer("was", each.before, was)
        yield from _answer("now", each.after, now)
        yield ""
    yield f"{workspace}: {len(result.changed):,} of {count(result.replayed, 'answer')} would change."


def _answer(when: str, answered: "Answered", text: str) -> Iterator[str]:
    documents = ", ".join(dict.fromkeys(source.document for source in answered.sources))
    how = (" by the model" if answered.by_model else "") + (f" from {documents}" if documents else "")
    yield f"  {when}  {answered.persona}, {answered.outcome}{how}"
    if text:
        yield f"       {text}"
