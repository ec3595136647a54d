"""Trying again, with growing pauses."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")


async def retry(
    work: Callable[[], Awaitable[T]],
    *,
    on: type[Exception] | tuple[type[Exception], ...] | Callable[[Exception], bool],
    attempts: int | None = None,
    first_pause: float = 0.25,
    longest_pause: float = 30.0,
) -> T:
    """Until it works, for ever if there is no number of attempts."""
    import stamina

    caller = stamina.AsyncRetryingCaller(
        attempts=attempts,
        timeout=None,
        wait_initial=first_pause,
        wait_max=longest_pause,
        wait_jitter=first_pause / 2,
    )
    return await caller(on, work)  # type: ignore[arg-type]  # Only Exceptions are ever retried.
