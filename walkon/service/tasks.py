"""Running several endless jobs together."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

log = logging.getLogger(__name__)

_REST_SECONDS = 30


async def undying(chore: Callable[[], Awaitable[None]]) -> None:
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
