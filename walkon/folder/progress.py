"""Progress of embedding, in a log or as a bar."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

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


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    if not sys.stderr.isatty():
        yield LoggedProgress()
        return
    with ExitStack() as stack:

        @cache
        def shown() -> "Progress":
            """Only once there is something to embed, since rich is slow to import."""
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            bar = stack.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
            bar.add_task("Embedding passages")
            return bar

        yield lambda done, total: shown().update(shown().task_ids[0], completed=done, total=total)
