"""`walkon sync`."""

import sys
import time
from typing import TYPE_CHECKING

import click

from walkon.cli.running import Invocation, complete

if TYPE_CHECKING:
    from bots.knowledge.sources.syncing import Status


@click.command()
@click.option("--status", "only_status", is_flag=True, help="Fetch nothing, and show how the last runs went.")
@click.option(
    "--accept-removals", is_flag=True, help="Remove what is gone, even if that is most of a source."
)
@click.pass_obj
def sync(invocation: Invocation, only_status: bool, accept_removals: bool) -> None:
    """Fetch every website and repository now, and say what changed and what was skipped."""
    statuses = complete(_sync(invocation, only_status, accept_removals))
    if not statuses:
        click.echo("No persona has a `site` or `git` source in its `knowledge`.")
    for status in statuses:
        for line in _lines(status):
            # Paths and causes come from other people's servers.
            click.echo("".join(each if each.isprintable() else " " for each in line))
    if any(each.report.failure or each.report.held for each in statuses):
        sys.exit(1)


async def _sync(invocation: Invocation, only_status: bool, accept_removals: bool) -> "list[Status]":
    from bots.admin.sources import resting
    from walkon.folder.fetch_progress import fetch_progress
    from walkon.folder.progress import progress_bar
    from walkon.wiring import assemble

    async with assemble(invocation.folder(), reports_skipped=True, fetches=False) as parts:
        library = parts.core.directory.snapshot.library
        at_rest = await resting(parts.core)
        if not only_status:
            with fetch_progress() as on_progress:
                await library.sync(
                    "now", resting=at_rest, accept_removals=accept_removals, on_progress=on_progress
                )
            await library.refresh(parts.staging.folder.cast, parts.staging.folder.env)
            with progress_bar() as progress:
                await library.fill(progress)
        return await library.statuses(lambda remote: remote.workspace not in at_rest)


def _lines(status: "Status") -> list[str]:
    from bots.text.formatting import count

    report, lines = status.report, [status.title]
    if status.workspace:
        lines.append(f"  Added in chat, for {', '.join(status.personas)} in workspace {status.workspace}.")
    if status.progress is not None:
        lines.append(f"  Being fetched now: {status.progress:,} so far.")
    if not report.ran_at:
        return [*lines, "  No run has ended yet."]
    lines.append(
        f"  {time.strftime('%Y-%m-%d %H:%M', time.localtime(report.ran_at))}: "
        f"{count(report.documents, 'document')}; "
        f"{report.added:,} added, {report.changed:,} changed, {report.removed:,} removed."
    )
    if report.failure:
        lines.append(f"  Failed: {report.failure}.")
    if report.held:
        lines.append(
            f"  Held: {count(report.held, 'document')} would go, which is most of it. "
            "If that is right, run `walkon sync --accept-removals`."
        )
    lines += (f"  `{pattern}` in `exclude` matches nothing." for pattern in report.unused_patterns)
    return [*lines, *(f"  Skipped {path}: {cause}" for path, cause in report.skipped.items())]
