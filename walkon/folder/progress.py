"""Progress of embedding, in a log or as a bar."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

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
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Embedding passages", visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)
