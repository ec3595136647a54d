"""Look-ups that are kept briefly, and shared while they run."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class Cache(Generic[Value]):
    def __init__(self, load: Callable[[str], Coroutine[Any, Any, Value]], *, seconds: float) -> None:
        self._load = load
        self._seconds = seconds
        self._entries: dict[str, tuple[float, asyncio.Task[Value]]] = {}

    async def get(self, key: str, *, fresh: bool = False) -> Value:
        self._expire()
        entry = self._entries.get(key)
        if entry is None or (entry[1].done() and (fresh or _failed(entry[1]))):
            task = asyncio.create_task(self._load(key))
            task.add_done_callback(_failed)
            self._entries.pop(key, None)
            entry = self._entries[key] = (time.monotonic() + self._seconds, task)
        # One caller's cancellation must not end the look-up for the others.
        return await asyncio.shield(entry[1])

    def close(self) -> None:
        for _, task in self._entries.values():
            task.cancel()

    def _expire(self) -> None:
        """Entries are in order of age."""
        while self._entries:
            key, (expiry, _) = next(iter(self._entries.items()))
            if expiry > time.monotonic():
                break
            del self._entries[key]


def _failed(task: asyncio.Task[Any]) -> bool:
    """Asking also keeps asyncio from reporting an error that nobody waited for."""
    return task.cancelled() or task.exception() is not None
