"""One bot at a time on a SQLite file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from storage.errors import StorageError


@contextmanager
def sole_runner(file: Path) -> Iterator[None]:
    """The system lifts the lock when its process ends, however that happens."""
    real = file.resolve()
    lock = FileLock(real.with_name(f"{real.stem}.lock"))
    try:
        real.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise StorageError(
            f"Another `walkon run` is already using {file}. Stop it first. "
            "To run several processes, set `database` to a postgresql:// address."
        ) from None
    except OSError as error:
        raise StorageError(f"Cannot write in {real.parent}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()
