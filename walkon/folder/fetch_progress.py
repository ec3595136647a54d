"""Progress of fetching websites and repositories, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_EVERY_SECONDS = 5


@contextmanager
def fetch_progress() -> Iterator[Callable[[str, int], None]]:
    """A spinner on a terminal, and otherwise a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("Fetching") as spinner:
            yield lambda title, done: spinner.update(Text(f"Fetching {title}: {done:,} so far"))
        return
    last = time.monotonic()

    def say(title: str, done: int) -> None:
        nonlocal last
        if time.monotonic() - last > _EVERY_SECONDS:
            print(f"Fetching {title}: {done:,} so far.", file=sys.stderr)
            last = time.monotonic()

    yield say
