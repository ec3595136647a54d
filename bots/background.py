"""Work that no reply waits for."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

log = logging.getLogger(__name__)


class Background:
    def __init__(self) -> None:
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def start(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        """Does nothing while work of that name is still running."""
        if name in self._tasks:
            work.close()
            return
        self._tasks[name] = task = asyncio.create_task(work, name=name)
        task.add_done_callback(self._ended)

    async def settled(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks.values())

    async def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await self.settled()

    def _ended(self, task: asyncio.Task[None]) -> None:
        del self._tasks[task.get_name()]
        if not task.cancelled() and (error := task.exception()):
            log.error("Background work failed: %s", task.get_name(), exc_info=error)
