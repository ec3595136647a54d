"""`walkon mcp`."""

import os
import signal
import sys
from contextlib import AsyncExitStack, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, TextIO

import click

from walkon.cli.keys import plain_refusals, rights_options, transaction
from walkon.cli.running import Invocation, complete

if TYPE_CHECKING:
    from bots.runtime.core import Core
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
        from storage.extras import needs

        raise click.ClickException(needs("mcp", "MCP"))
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
    """A client gives a server only seconds to start and list its tools, so only a call waits for the bot."""
    import asyncio

    from bots.programs import keys
    from bots.programs.caller import Caller, from_shell, personas_for
    from bots.wording.phrasebook import Phrasebook
    from walkon.web.api.mcp_server import Offer, over_stdio
    from walkon.wiring import database_location

    async with transaction(database_location(folder)) as connection:
        reach = await keys.settle(
            connection, folder.settings, folder.cast, workspace=workspace, personas=personas, roles=roles
        )
    async with AsyncExitStack() as stack:
        loading = asyncio.create_task(_load(folder, stack))

        async def calling() -> Caller:
            return await from_shell(await asyncio.shield(loading), reach.workspace, reach.named, roles)

        async def offering() -> Offer:
            if loading.done():
                return Offer.to(await calling())
            phrasebook = Phrasebook().reworded(folder.settings.wording)
            return Offer(phrasebook, personas_for(reach.cast, reach.named, roles))

        try:
            await over_stdio(offering, calling, output)
        finally:
            loading.cancel()
            await asyncio.wait([loading])
        if not loading.cancelled():
            loading.result()


async def _load(folder: "BotFolder", stack: AsyncExitStack) -> "Core":
    """The bot runs, and keeps itself current, until `stack` is closed."""
    import asyncio

    from bots.util.tasks import Background
    from walkon.folder.progress import LoggedProgress
    from walkon.service import upkeep
    from walkon.wiring import assemble

    parts = await stack.enter_async_context(assemble(folder, fetches=False))
    core, chores = parts.core, Background()
    stack.push_async_callback(core.background.close, grace=_LAST_TURNS_SECONDS)
    stack.push_async_callback(chores.close)
    core.background.start(parts.staging.embed(LoggedProgress()), name="embedding")
    core.background.start(_fetch_new(parts))
    with suppress(TimeoutError):
        await asyncio.wait_for(core.background.settled(), _EMBEDDING_WAIT_SECONDS)
    for chore in upkeep.staying_current(parts):
        chores.start(chore)
    return core


async def _fetch_new(parts: "Parts") -> None:
    from bots.admin.sources import resting

    if await parts.core.directory.snapshot.library.sync("never fetched", resting=await resting(parts.core)):
        await parts.core.reload()
