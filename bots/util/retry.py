"""Trying again, with growing pauses."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")


async def retry(
    work: Callable[[], Awaitable[T]],
    *,
    on: type[Exception] | tuple[type[Exception], ...] | Callable[[Exception], bool | float],
    attempts: int | None = None,
    seconds: float | None = None,
    first_pause: float = 0.25,
    longest_pause: float = 30.0,
) -> T:
    """Until it works, or its attempts or seconds are used up. A function as `on` may name the pause."""
    began = time.monotonic()
    # Nearly all work succeeds at once, and setting up the library costs more than much of it.
    try:
        return await work()
    except Exception as error:
        failures = [error]
    import stamina

    async def again() -> T:
        if failures:
            raise failures.pop()
        return await work()

    caller = stamina.AsyncRetryingCaller(
        attempts=attempts,
        timeout=seconds and max(began + seconds - time.monotonic(), 0.001),
        wait_initial=first_pause,
        wait_max=longest_pause,
        wait_jitter=first_pause / 2,
    )
    return await caller(on, again)  # type: ignore[arg-type]  # Only Exceptions are ever retried.
