"""`walkon run`: connect to each platform that has its tokens, and answer until stopped."""

import asyncio
from collections.abc import Iterable
from contextlib import AsyncExitStack
from pathlib import Path

from adapters.registry import Adapter, installed
from bots.chat.platform import SetupError
from bots.util.tasks import keep_running, until_one_ends
from storage.locks import sole_runner
from walkon.folder.loading import BotFolder
from walkon.folder.progress import LoggedProgress
from walkon.service import refreshing, upkeep
from walkon.service.connections import Connection, adapters_with_tokens
from walkon.service.dispatching import open_dispatcher
from walkon.service.duty import Duty
from walkon.service.monitor import monitor
from walkon.web.server import web_beside_platforms
from walkon.wiring import assemble, database_location


async def serve(
    folder: BotFolder,
    stop: asyncio.Event,
    duty: Duty | None = None,
    adapters: Iterable[Adapter] | None = None,
) -> None:
    """Returns once `stop` is set and the running turns are over."""
    await until_one_ends(_serve(folder, duty or Duty(), adapters or installed().values()), stop.wait())


async def _serve(folder: BotFolder, duty: Duty, adapters: Iterable[Adapter]) -> None:
    """Until cancelled. What is started last stops first: listening, then turns, then the platforms."""
    used, location = adapters_with_tokens(folder, adapters), database_location(folder)
    async with AsyncExitStack() as stack:
        if isinstance(location, Path):
            if not (duty.listens and duty.works):
                raise SetupError("--role needs PostgreSQL. Set `database` to a postgresql:// address.")
            stack.enter_context(sole_runner(location))
        parts = await stack.enter_async_context(assemble(folder, fetches=False))
        core = parts.core
        platforms = await stack.enter_async_context(AsyncExitStack())
        dispatcher = await stack.enter_async_context(open_dispatcher(core))
        connections = [Connection(adapter, folder, core, dispatcher, duty) for adapter in used]
        await stack.enter_async_context(monitor(duty.monitor or folder.settings.monitor, core, connections))
        await stack.enter_async_context(web_beside_platforms(parts, duty.web or folder.settings.web.listen))
        await upkeep.warn_of_stranded(core, [adapter.name for adapter in used])
        core.background.start(parts.staging.embed(LoggedProgress()), name="embedding")
        await until_one_ends(
            *(connection.run(platforms) for connection in connections),
            *upkeep.staying_current(parts),
            keep_running(lambda: upkeep.look_for_damage(core)),
            keep_running(upkeep.return_memory),
            keep_running(lambda: refreshing.fetch_when_due(core)),
            keep_running(lambda: refreshing.read_threads_when_due(core)),
        )
