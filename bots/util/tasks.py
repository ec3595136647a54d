"""Running work beside other work: in the background, for ever, or in a thread of its own."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

log = logging.getLogger(__name__)


class Background:
    """Work that goes on after its caller has returned. A failure is logged."""

    def __init__(self) -> None:
        self._tasks: dict[object, asyncio.Task[Any]] = {}

    def start(self, work: Coroutine[Any, Any, object], *, name: str | None = None) -> None:
        """Does nothing while work of that name is still running."""
        if name in self._tasks:
            work.close()
            return
        key = name or object()
        self._tasks[key] = task = asyncio.create_task(work, name=name)
        task.add_done_callback(partial(self._ended, key))

    async def settled(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks.values())

    async def close(self, grace: float = 0) -> None:
        """Cancels what has not ended within `grace` seconds."""
        if self._tasks and grace:
            await asyncio.wait(self._tasks.values(), timeout=grace)
        for task in self._tasks.values():
            task.cancel()
        await self.settled()

    def _ended(self, key: object, task: asyncio.Task[Any]) -> None:
        del self._tasks[key]
        if not task.cancelled() and (error := task.exception()):
            log.error("Background work failed: %s", task.get_name(), exc_info=error)


T = TypeVar("T")


async def in_own_thread(work: Callable[[], T]) -> T:
    """A thread cannot be stopped. One of the shared pool would be lost to it, and hold up the exit."""
    future: Future[T] = Future()

    def run() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(work())
        except BaseException as error:
            # A future takes no StopIteration, and a SystemExit would end the event loop.
            is_plain = isinstance(error, Exception) and not isinstance(error, StopIteration)
            future.set_exception(error if is_plain else RuntimeError(repr(error)))

    threading.Thread(target=run, name="tool", daemon=True).start()
    return await asyncio.wrap_future(future)


_REST_SECONDS = 30


async def keep_running(chore: Callable[[], Awaitable[None]]) -> None:
    """For work on the side, whose failure is no reason to stop answering."""
    while True:
        try:
            await chore()
        except Exception:
            log.exception("Work in the background failed, and starts again in %d s.", _REST_SECONDS)
        await asyncio.sleep(_REST_SECONDS)


async def until_one_ends(*work: Coroutine[Any, Any, object]) -> None:
    """Like a task group, but an error comes out as itself."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    for error in [task.exception() for task in tasks if not task.cancelled()]:
        if error:
            raise error
