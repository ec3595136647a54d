"""Running an admin's code, which may hang or exit, without harm to the bot."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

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
