"""How long to wait between tries."""

from collections.abc import Iterator


def pauses(first: float = 0.25, longest: float = 30.0) -> Iterator[float]:
    pause = first
    while True:
        yield pause
        pause = min(pause * 2, longest)
