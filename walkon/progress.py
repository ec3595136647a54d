"""Progress of embedding, for a log."""

import logging
import time

log = logging.getLogger(__name__)

_EVERY_SECONDS = 5


class LoggedProgress:
    """Silent for work that is over in a moment."""

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._spoken = False

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() - self._last > _EVERY_SECONDS or (self._spoken and done == total):
            log.info("Embedded %d of %d passages.", done, total)
            self._last, self._spoken = time.monotonic(), True
