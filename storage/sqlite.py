"""What only SQLite needs: its version, its journal, and checking its file."""

import asyncio
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

from sqlalchemy import exc

from storage.errors import StorageError
from storage.tables import Connection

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


async def use_write_ahead_log(connection: Connection) -> None:
    try:
        await connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    except exc.OperationalError:
        # Unlike a write, the switch does not wait for another process that is setting up the same new file.
        for statement in ("BEGIN IMMEDIATE", "COMMIT", "PRAGMA journal_mode = WAL"):
            await connection.exec_driver_sql(statement)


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
