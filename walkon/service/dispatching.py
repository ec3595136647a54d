"""The queue that suits the database, and how this process takes turns from it."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Protocol

from bots.queue.queue import Queue
from bots.queue.runner import work
from bots.runtime.core import Core
from storage import inbox
from storage.errors import StorageError
from storage.extras import needs
from walkon.wiring import local_queue

if TYPE_CHECKING:
    from bots.queue.shared import SharedQueue

log = logging.getLogger(__name__)

GRACE_SECONDS = 60
_LOOK_SECONDS = 5


class Dispatcher(Protocol):
    """Owns a running bot's queue."""

    @property
    def queue(self) -> Queue: ...

    async def start(self, platform: str) -> None:
        """Take that platform's turns from now on, beginning with those that wait."""

    def is_working(self, platform: str) -> bool: ...


@asynccontextmanager
async def open_dispatcher(core: Core) -> AsyncIterator[Dispatcher]:
    """On leaving, running turns get time to finish."""
    async with (_local if core.database.is_sqlite else _shared)(core) as dispatcher:
        yield dispatcher


class _Local:
    def __init__(self, core: Core) -> None:
        self.queue = local_queue(core)
        self._core = core
        self._platforms: set[str] = set()

    async def start(self, platform: str) -> None:
        await self._take_waiting(platform)
        self._platforms.add(platform)

    def is_working(self, platform: str) -> bool:
        return platform in self._platforms

    async def keep_looking(self) -> None:
        """For what a restore brought, or a connection stored just as it broke."""
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            try:
                for platform in list(self._platforms):
                    await self._take_waiting(platform)
            except StorageError as error:
                log.error("%s", error)
            except Exception:
                log.exception("Looking for waiting messages failed, and is tried again.")

    async def _take_waiting(self, platform: str) -> None:
        async with self._core.database.read() as connection:
            waiting = await inbox.waiting(connection, platform)
        for ticket in waiting:
            await self.queue.submit(ticket)


@asynccontextmanager
async def _local(core: Core) -> AsyncIterator[Dispatcher]:
    dispatcher = _Local(core)
    looking = asyncio.create_task(dispatcher.keep_looking())
    try:
        yield dispatcher
    finally:
        looking.cancel()
        await asyncio.wait([looking])
        await dispatcher.queue.close(GRACE_SECONDS)


class _Shared:
    def __init__(self, core: Core, queue: "SharedQueue") -> None:
        self.queue = queue
        self.workers: list[asyncio.Task[None]] = []
        self._core = core

    async def start(self, platform: str) -> None:
        def concurrency() -> int:
            return self._core.directory.snapshot.settings.limits.concurrent_turns

        working = self.queue.work(platform, concurrency=concurrency, grace=GRACE_SECONDS)
        self.workers.append(asyncio.create_task(working))

    def is_working(self, platform: str) -> bool:
        return self.queue.is_working(platform)


@asynccontextmanager
async def _shared(core: Core) -> AsyncIterator[Dispatcher]:
    try:
        from bots.queue.shared import SharedQueue
    except ImportError:
        raise StorageError(needs("postgres", "PostgreSQL")) from None
    async with SharedQueue.opened(core.database, partial(work, core)) as queue:
        dispatcher = _Shared(core, queue)
        try:
            yield dispatcher
        finally:
            for worker in dispatcher.workers:
                worker.cancel()
            await asyncio.gather(*dispatcher.workers, return_exceptions=True)
