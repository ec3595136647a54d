"""What only SQLite needs: its version, and checking its file."""

import asyncio
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

from storage.errors import StorageError

LOCK_SECONDS = 5
# The first with RETURNING.
_OLDEST = (3, 35)


def require_version() -> None:
    if sqlite3.sqlite_version_info < _OLDEST:
        found, needed = (".".join(map(str, each)) for each in (sqlite3.sqlite_version_info, _OLDEST))
        raise StorageError(
            f"Walkon needs SQLite {needed} or newer, and this Python has {found}. "
            "Use a newer Python build, such as one from `uv python install`, or the Docker image."
        )


async def first_flaw(path: Path) -> str | None:
    """Reads every page, on a connection of its own, since the others may hold sound copies in memory."""
    cancelled = threading.Event()

    def check() -> str | None:
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
                connection.set_progress_handler(cancelled.is_set, 10_000)
                said: str = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                return str(error)
            raise StorageError(f"The database file could not be checked ({error}).") from None
        return None if said == "ok" else said.splitlines()[-1]

    try:
        return await asyncio.to_thread(check)
    finally:
        cancelled.set()
