"""The one place that builds the parts and connects them."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bots.chat.platform import Platform
from bots.config.settings import Settings
from bots.queue.local import LocalQueue
from bots.runtime.core import Core
from bots.runtime.directory import Directory
from bots.runtime.snapshot import Snapshot
from bots.tools.mcp_servers import Servers
from bots.util.tasks import Background
from storage.database import Database
from walkon.folder.loading import BotFolder
from walkon.folder.progress import LoggedProgress
from walkon.folder.staging import Staging

log = logging.getLogger(__name__)

STATE_FOLDER = ".walkon"


@dataclass(frozen=True, kw_only=True)
class Parts:
    """An assembled core, with what keeps it current."""

    core: Core
    staging: Staging


def database_location(folder: BotFolder, state: Path | None = None) -> Path | str:
    return database_in(folder.path, folder.settings, state)


def database_in(path: Path, settings: Settings, state: Path | None = None) -> Path | str:
    return settings.database or (state or path / STATE_FOLDER) / "walkon.db"


@asynccontextmanager
async def assemble(
    folder: BotFolder, *, state: Path | None = None, reports_skipped: bool = False, fetches: bool = True
) -> AsyncIterator[Parts]:
    """The caller adds the platforms.

    `state`: where the database and the index go, if not into the bot folder.
    `reports_skipped`: the caller lists unreadable documents itself.
    `fetches`: wait for the websites and repositories that were never fetched.
    """
    for warning in folder.warnings:
        log.warning("%s", warning)
    async with AsyncExitStack() as stack:
        database = await Database.open(database_location(folder, state))
        stack.push_async_callback(database.close)
        staging = Staging(folder, database, state or folder.path / STATE_FOLDER)
        stack.push_async_callback(staging.close)
        servers = Servers(folder.path)
        stack.push_async_callback(servers.close)
        background = Background()
        stack.push_async_callback(background.close)
        platforms: dict[str, Platform] = {}
        directory = Directory(database, platforms, await staging.load())
        if fetches:
            directory.snapshot = await staging.fetch_new()
        if not reports_skipped:
            staging.log_skipped()

        def publish(snapshot: Snapshot) -> None:
            directory.snapshot = snapshot
            servers.follow(snapshot.settings.mcp_servers)

        staging.publish = publish
        publish(directory.snapshot)

        async def reload() -> list[str]:
            faults = await staging.reload()
            background.start(staging.embed(LoggedProgress()), name="embedding")
            return faults

        core = Core(
            database=database,
            platforms=platforms,
            directory=directory,
            reload=reload,
            env=lambda: staging.folder.env,
            background=background,
            servers=servers,
        )
        stack.push_async_callback(core.picture_queue.close)
        yield Parts(core=core, staging=staging)


def local_queue(core: Core) -> LocalQueue:
    from bots.queue.runner import work

    return LocalQueue(partial(work, core), lambda: core.directory.snapshot.settings.limits.concurrent_turns)
