"""aiosqlite, with few trips to its thread: one for a statement instead of four, or none.

A trip costs far more than a usual statement, and all other writers wait for each trip of a transaction.
"""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import aiosqlite

from storage.errors import StorageError

_PREFETCHED_ROWS = 256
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


class Driver(aiosqlite.Connection):
    """Await it to connect."""

    def __init__(self, path: Path) -> None:
        connect = partial(sqlite3.connect, path, timeout=LOCK_SECONDS, check_same_thread=False)
        super().__init__(connect, _PREFETCHED_ROWS)
        self._thread.daemon = True  # As SQLAlchemy's own are, so that one left open cannot hold up the exit.
        self._on_the_loop = False

    def cursor(self) -> Any:
        return _Cursor(self)

    async def rollback(self) -> None:
        if self.in_transaction:
            await super().rollback()

    @contextmanager
    def on_the_loop(self) -> Iterator[None]:
        """Statements run at once, until one would have to wait for another program's lock."""
        self._conn.execute("PRAGMA busy_timeout = 0")
        self._on_the_loop = True
        try:
            yield
        finally:
            self._leave_the_loop()

    async def run_statement(self, work: Callable[[sqlite3.Connection], None]) -> None:
        if self._on_the_loop:
            try:
                return work(self._conn)
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
            self._leave_the_loop()
        await self._execute(work, self._conn)  # type: ignore[no-untyped-call]
        return None

    def _leave_the_loop(self) -> None:
        if self._on_the_loop and self._connection:
            self._connection.execute(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")
        self._on_the_loop = False


class _Cursor:
    """As much of a cursor as SQLAlchemy uses. The first rows come back with the statement."""

    arraysize = 1

    def __init__(self, driver: Driver) -> None:
        self.description: Any = None
        self.rowcount = -1
        self.lastrowid: int | None = None
        self._driver = driver
        self._rows: list[Any] = []
        self._open: sqlite3.Cursor | None = None
        self._finished = True

    async def __aenter__(self) -> Self:
        return self

    async def execute(self, sql: str, values: Any = ()) -> None:
        await self._start(lambda database: database.execute(sql, values))

    async def executemany(self, sql: str, rows: Iterable[Any]) -> None:
        await self._start(lambda database: database.executemany(sql, rows))

    async def fetchone(self) -> Any:
        return next(iter(await self.fetchmany(1)), None)

    async def fetchmany(self, size: int | None = None) -> list[Any]:
        size = size or self.arraysize
        if len(self._rows) < size and not self._finished:
            await self._driver.run_statement(lambda _: self._fetch(max(size, _PREFETCHED_ROWS)))
        rows, self._rows = self._rows[:size], self._rows[size:]
        return rows

    async def fetchall(self) -> list[Any]:
        if not self._finished:
            await self._driver.run_statement(lambda _: self._fetch(None))
        rows, self._rows = self._rows, []
        return rows

    async def close(self) -> None:
        # Also after a cancelled statement, which would otherwise keep its lock on the file.
        if not self._finished:
            await self._driver.run_statement(lambda _: self._finish())

    async def _start(self, run: Callable[[sqlite3.Connection], sqlite3.Cursor]) -> None:
        def start(database: sqlite3.Connection) -> None:
            self._open = run(database)
            self._fetch(_PREFETCHED_ROWS)

        self._rows, self._finished = [], False
        await self._driver.run_statement(start)

    def _fetch(self, most: int | None) -> None:
        cursor = self._open
        assert cursor is not None
        rows = cursor.fetchall() if most is None else cursor.fetchmany(most)
        self._rows += rows
        self.description, self.rowcount, self.lastrowid = (
            cursor.description,
            cursor.rowcount,
            cursor.lastrowid,
        )
        if most is None or len(rows) < most:
            self._finish()

    def _finish(self) -> None:
        if self._open:
            self._open.close()
        self._open, self._finished = None, True
