"""Brief work on SQLite, done on the event loop, with many turns' writes committed together.

A trip to a thread costs more than a statement that finds its rows by an index. So those run at once, and
only a commit, or waiting for another program's lock, goes to a thread.
"""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, cast

import sqlalchemy as sa
from sqlalchemy import exc

from storage.errors import explain
from storage.sqlite import LOCK_SECONDS
from storage.tables import Connection


class _AtOnce:
    """As much of an AsyncConnection as queries use. It never suspends its caller."""

    def __init__(self, connection: sa.Connection) -> None:
        self.dialect = connection.dialect
        self.results: list[sa.CursorResult[Any]] = []
        self._connection = connection

    async def execute(self, statement: sa.Executable, parameters: Any = None) -> sa.CursorResult[Any]:
        self.results.append(self._connection.execute(statement, parameters))
        return self.results[-1]

    async def scalar(self, statement: sa.Executable, parameters: Any = None) -> Any:
        return self._connection.scalar(statement, parameters)

    async def scalars(self, statement: sa.Executable, parameters: Any = None) -> sa.ScalarResult[Any]:
        return (await self.execute(statement, parameters)).scalars()


@contextmanager
def _at_once(connection: sa.Connection) -> Iterator[Connection]:
    lent = _AtOnce(connection)
    try:
        yield cast(Connection, lent)
    finally:
        # One that is left unread would keep its view of the file, and its lock.
        for result in lent.results:
            result.close()


class BriefWork:
    """Two connections that stay open: one that reads, and one on which brief writes share a transaction."""

    def __init__(self, engine: sa.Engine, writing: asyncio.Lock) -> None:
        """`engine` starts no transactions of its own. `writing` is held by whoever writes, briefly or not."""
        self._engine, self._writing = engine, writing
        self._reader: sa.Connection | None = None
        self._writer: sa.Connection | None = None
        self._waiting: list[asyncio.Future[None]] = []
        """One for each write in the open transaction."""
        self._committing: set[asyncio.Task[None]] = set()
        # In the shared pool, every turn would wait behind a few slow tools.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="commit")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        self._reader = self._reader or self._engine.connect()
        with _at_once(self._reader) as connection:
            yield connection

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Connection]:
        """Returns once it is committed. If it raises, only its own changes are taken back."""
        async with self._writing:
            writer = await self._begun()
            driver = _driver(writer)
            try:
                driver.execute("SAVEPOINT brief")
                with _at_once(writer) as connection:
                    yield connection
            except BaseException as error:
                if driver.in_transaction:
                    driver.execute("ROLLBACK TO brief")
                else:  # SQLite drops the whole transaction when the disk is full.
                    self._tell(error)
                raise
            finally:
                if driver.in_transaction:
                    driver.execute("RELEASE brief")
            self._waiting.append(committed := asyncio.get_running_loop().create_future())
        await committed

    async def commit(self) -> None:
        """The caller holds `writing`. A failure goes to those who wait."""
        if self._writer and (driver := _driver(self._writer)).in_transaction:
            await _whole(self._commit(driver))

    async def close(self) -> None:
        while self._committing:
            await asyncio.wait(self._committing)
        for connection in filter(None, (self._reader, self._writer)):
            connection.close()
        self._reader = self._writer = None

    async def _begun(self) -> sa.Connection:
        if self._writer is None:
            self._writer = self._engine.connect()
            _driver(self._writer).execute("PRAGMA busy_timeout = 0")
        if not (driver := _driver(self._writer)).in_transaction:
            # It queues for the lock behind all who wait now, and so commits their writes too.
            self._committing.add(task := asyncio.create_task(self._commit_in_turn()))
            task.add_done_callback(self._committing.discard)
            try:
                driver.execute("BEGIN IMMEDIATE")
            except sqlite3.Error:
                await _whole(self._in_thread(lambda: _begin_patiently(driver)))
        return self._writer

    async def _commit_in_turn(self) -> None:
        async with self._writing:
            await self.commit()

    async def _commit(self, driver: sqlite3.Connection) -> None:
        try:
            await self._in_thread(driver.commit)
        except sqlite3.Error as error:
            self._tell(error)
            driver.rollback()
        else:
            self._tell(None)

    def _in_thread(self, work: Callable[[], None]) -> Awaitable[None]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    def _tell(self, error: BaseException | None) -> None:
        waiting, self._waiting = self._waiting, []
        for each in (each for each in waiting if not each.done()):
            if error is None:
                each.set_result(None)
            else:
                each.set_exception(explain(exc.OperationalError(None, None, getattr(error, "orig", error))))


def _driver(connection: sa.Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _begin_patiently(driver: sqlite3.Connection) -> None:
    driver.execute(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")
    try:
        driver.execute("BEGIN IMMEDIATE")
    finally:
        driver.execute("PRAGMA busy_timeout = 0")


async def _whole(work: Awaitable[None]) -> None:
    """A thread goes on when its caller is cancelled, so the caller keeps its lock until the thread ends."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.shield(task)
    finally:
        while not task.done():
            with suppress(asyncio.CancelledError):  # The first one is on its way out.
                await asyncio.wait([task])
