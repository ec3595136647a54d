"""`walkon mcp`."""

import os
import signal
import sys
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, TextIO

import click

from walkon.cli.keys import plain_refusals, rights_options
from walkon.cli.running import Invocation, complete

if TYPE_CHECKING:
    from walkon.folder.loading import BotFolder
    from walkon.wiring import Parts

# A small folder is embedded before the first search; a large one is searched by keyword meanwhile.
_EMBEDDING_WAIT_SECONDS = 6
_LAST_TURNS_SECONDS = 2


@click.command()
@rights_options
@click.pass_obj
def mcp(
    invocation: Invocation, personas: tuple[str, ...], roles: tuple[str, ...], workspace: str | None
) -> None:
    """Offer search, read and ask to an MCP client, on standard input and output."""
    if not (find_spec("mcp") and find_spec("aiohttp_asgi")):
        from walkon.web.api.errors import NEEDS_EXTRA

        raise click.ClickException(NEEDS_EXTRA)
    # The thread that reads standard input cannot be interrupted, and would hold up the exit.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with _take_standard_output() as output, plain_refusals():
        complete(_serve(invocation.folder(), output, workspace, personas, roles))


def _take_standard_output() -> TextIO:
    """From here on, whatever a tool, a library or a child process prints goes to standard error."""
    output = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8", newline="\n")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return output


async def _serve(
    folder: "BotFolder",
    output: TextIO,
    workspace: str | None,
    personas: tuple[str, ...],
    roles: tuple[str, ...],
) -> None:
    import asyncio
    from contextlib import suppress

    from bots.programs import keys
    from bots.programs.caller import from_shell
    from bots.util.tasks import keep_running, until_one_ends
    from walkon.folder.progress import LoggedProgress
    from walkon.folder.watching import watch
    from walkon.service import refreshing, upkeep
    from walkon.web.api.mcp_server import over_stdio
    from walkon.wiring import assemble

    async with assemble(folder, fetches=False) as parts:
        core = parts.core
        async with core.database.write() as connection:
            chosen, ids = await keys.settle(
                connection, folder.settings, folder.cast, workspace=workspace, personas=personas, roles=roles
            )
        core.background.start(parts.staging.embed(LoggedProgress()), name="embedding")
        core.background.start(_fetch_new(parts))
        with suppress(TimeoutError):
            await asyncio.wait_for(core.background.settled(), _EMBEDDING_WAIT_SECONDS)
        await until_one_ends(
            over_stdio(partial(from_shell, core, chosen, ids, roles), output),
            keep_running(lambda: watch(parts)),
            keep_running(lambda: upkeep.follow_other_processes(core)),
            keep_running(lambda: upkeep.apply_retention(core)),
            keep_running(lambda: refreshing.take_in_fetched(core)),
        )
        await core.background.close(grace=_LAST_TURNS_SECONDS)


async def _fetch_new(parts: "Parts") -> None:
    """Not before serving: a client gives a server only so long to start."""
    if await parts.core.directory.snapshot.library.sync("never fetched"):
        await parts.core.reload()
