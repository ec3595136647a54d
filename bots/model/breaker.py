"""Remembering that a server is down, so that members do not each wait to find out."""

import time
from collections.abc import Callable

from bots.model.errors import ModelUnavailable

_SHORTEST_PAUSE = 5.0
_LONGEST_PAUSE = 300.0
# A 500 may be about the one request, so it takes a run of them.
_ERRORS_IN_A_ROW = 3


class Breaker:
    """Rests a server that keeps failing."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.now = clock
        self._errors = 0
        self._pause = 0.0
        self._opened = 0.0
        self._until = 0.0
        self._cause = ""

    def admit(self) -> float:
        """Raises during a pause; after it, lets one request find out. Returns the time, for `failed`."""
        now = self.now()
        if now < self._until:
            raise ModelUnavailable(f"{self._cause} It is tried again in {self._until - now:.0f} s.")
        if self._pause:
            self._until = now + self._pause
        return now

    def succeeded(self) -> None:
        self._errors = 0
        self._pause = self._until = 0.0

    def failed(self, error: ModelUnavailable, started: float) -> None:
        self._errors += 1
        if error.status == 500 and self._errors < _ERRORS_IN_A_ROW:
            return
        if self._pause and started < self._opened:
            return  # It was already under way when the outage was noticed.
        now = self.now()
        # The longer a member waited in vain, the longer until the next one has to.
        pause = error.retry_after or max(_SHORTEST_PAUSE, 2 * self._pause, 2 * (now - started))
        self._pause = min(pause, _LONGEST_PAUSE)
        self._opened, self._until = now, now + self._pause
        self._cause = str(error)
