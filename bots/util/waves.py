"""Starting a crowd of tasks in waves, so that the first are not held up by the last."""

import asyncio
import time
from collections import deque

WAVE = 12
_LOOK_SECONDS = 0.004
# On a loop that is never idle, the waves still come.
_LONGEST_WAIT_SECONDS = 0.5


class Waves:
    """Lets the next wave start once the event loop has little left to do for those before it.

    The loop takes one step of each task in turn. Started all at once, 200 turns would each reach their model
    only when all had got that far, and the press of a button would wait for a step of every one.
    """

    def __init__(self) -> None:
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._room = WAVE
        self._looking = False

    async def admit(self) -> None:
        """In the order of the calls."""
        if not self._looking:
            self._look_later(time.monotonic())
        if self._room:
            self._room -= 1
        else:
            self._waiting.append(admitted := asyncio.get_running_loop().create_future())
            await admitted

    def _look_later(self, since: float) -> None:
        self._looking = True
        asyncio.get_running_loop().call_later(_LOOK_SECONDS, self._look, since, time.thread_time())

    def _look(self, since: float, worked: float) -> None:
        is_busy = time.thread_time() - worked > _LOOK_SECONDS / 2
        if is_busy and time.monotonic() - since < _LONGEST_WAIT_SECONDS:
            self._look_later(since)
            return
        self._room, self._looking = WAVE, False
        while self._waiting and self._room:
            if not (admitted := self._waiting.popleft()).cancelled():
                admitted.set_result(None)
                self._room -= 1
        if self._room < WAVE:
            self._look_later(time.monotonic())
