"""Connections and transactions. Queries live in the module of their table and take a connection."""

import asyncio
import json
import logging
import sqlite3
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import (
    asynccontextmanager,
    contextmanager,
    nullcontext,
)
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Engine, NullPool, create_engine, event, exc, make_url
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from storage import schema
from storage.brief import BriefWork
from storage.errors import Damaged, StorageError, explain
from storage.extras import needs
from storage.sqlite import LOCK_SECONDS, first_flaw, require_version, use_write_ahead_log
from storage.tables import Connection
from storage.text import storable, storable_within

log = logging.getLogger(__name__)

# Writers are held up while a checkpoint waits for readers, so it gives up soon and is tried again.
_CHECKPOINT_MILLISECONDS = 50
_SCRUB_PAUSE_SECONDS = 0.5
_SQLITE_PRAGMAS = (
    # With a write-ahead log, this survives a killed process; a power cut may lose the last commits.
    "PRAGMA synchronous = NORMAL",
    # Erased text must not linger in free pages.
    "PRAGMA secure_delete = ON",
)
# A process that is paused in a transaction must not keep its locks from the one that takes over.
_POSTGRES_SETTINGS = ("idle_in_transaction_session_timeout = '20s'",)
# Without these, a server that has vanished is waited for as long as TCP likes.
_POSTGRES_DEFAULTS = {"connect_timeout": "10", "keepalives_idle": "30", "tcp_user_timeout": "30000"}
_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class Database:
    """An open database, migrated to the newest schema."""

    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine
        self.is_sqlite = engine.dialect.name == "sqlite"
        # SQLite has one writer. Queueing here is fair, and quicker than its own sleep-and-retry.
        self._writer = asyncio.Lock()
        self._brief = BriefWork(_blocking(engine.url), self._writer) if self.is_sqlite else None
        self._scrubbing: asyncio.Task[None] | None = None
        self.damage: Damaged | None = None
        """Once a query or `verify` has met it. A damaged file does not mend, though other queries work."""

    @classmethod
    async def open(cls, location: Path | str, *, called: str = "The database") -> Self:
        """Open a SQLite file or a postgresql:// address, and migrate it."""
        database = cls(_sqlite(location) if isinstance(location, Path) else _postgres(location))
        try:
            await database._migrate(called)
        except BaseException:
            await database.close()
            raise
        return database

    @classmethod
    @asynccontextmanager
    async def opened(cls, location: Path | str, *, called: str = "The database") -> AsyncIterator[Self]:
        database = await cls.open(location, called=called)
        try:
            yield database
        finally:
            await database.close()

    @property
    def address(self) -> str:
        """With its password, for a library that makes its own connections."""
        return self._engine.url.set(drivername="postgresql").render_as_string(hide_password=False)

    async def close(self) -> None:
        if self._scrubbing:
            # Not in the middle of a checkpoint.
            async with self._writer:
                self._scrubbing.cancel()
            await asyncio.wait([self._scrubbing])
        if self._brief:
            await self._brief.close()
        await self._engine.dispose()

    @asynccontextmanager
    async def read(self, *, brief: bool = False) -> AsyncIterator[Connection]:
        """`brief`: only a few rows, found by an index. On SQLite that is quicker than a trip to a thread."""
        with self._explained():
            if brief and self._brief:
                with self._brief.read() as connection:
                    yield connection
            else:
                async with self._engine.connect() as connection:
                    yield connection
                    if not self.is_sqlite:  # After a rollback, psycopg prepares every statement anew.
                        await connection.commit()

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Connection]:
        """Every read sees the same moment, and holds up no writer."""
        async with self.read() as connection:
            if self.is_sqlite:
                await connection.exec_driver_sql("BEGIN")
            else:
                await connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                await connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield connection

    @asynccontextmanager
    async def write(self, *, brief: bool = False) -> AsyncIterator[Connection]:
        """One transaction. Keep it short, and open no other inside it. `brief`: as for `read`."""
        if brief and self._brief:
            with self._explained():
                async with self._brief.write() as connection:
                    yield connection
            return
        async with self._writer if self.is_sqlite else nullcontext():
            if self._brief:
                await self._brief.commit()
            async with self.read() as connection:
                yield connection
                await connection.commit()

    async def verify(self) -> None:
        """Raises `Damaged` unless each page of a SQLite file is sound. PostgreSQL looks after its own."""
        if self.is_sqlite and not self.damage:
            flaw = await first_flaw(Path(self._engine.url.database or ""))
            self.damage = Damaged(flaw) if flaw else self.damage
        if self.damage:
            raise self.damage.with_traceback(None)

    async def scrub(self, *, patience: float = 2) -> bool:
        """Clear SQLite's write-ahead log, which still holds rows that were just erased.

        False if that took more than `patience` seconds, as it does while another connection reads.
        It then goes on being tried for as long as the database is open.
        """
        if not self.is_sqlite:
            return True
        if not self._scrubbing or self._scrubbing.done():
            self._scrubbing = asyncio.create_task(self._keep_scrubbing())
        done, _ = await asyncio.wait([self._scrubbing], timeout=patience)
        return any(not task.cancelled() and task.exception() is None for task in done)

    async def _keep_scrubbing(self) -> None:
        """It ends in the step that frees the writer's lock, so no erasure can slip in behind a success."""
        while True:
            try:
                if await self._checkpoint():
                    return
            except StorageError as error:
                log.debug("The write-ahead log cannot be cleared yet. %s", error)
            await asyncio.sleep(_SCRUB_PAUSE_SECONDS)

    async def _checkpoint(self) -> bool:
        async with self.write() as connection:
            await connection.exec_driver_sql(f"PRAGMA busy_timeout = {_CHECKPOINT_MILLISECONDS}")
            try:
                held_up = (await connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")).scalar()
            finally:
                await connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")
        return not held_up

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError, sqlite3.Error) as error:
            fault = explain(
                exc.OperationalError(None, None, error) if isinstance(error, sqlite3.Error) else error
            )
            if isinstance(fault, Damaged):
                self.damage = fault
            raise fault from None  # The original may quote a row.

    async def _migrate(self, called: str) -> None:
        async with self.write() as connection:
            current = await connection.run_sync(schema.is_current, called)
            if self.is_sqlite:
                await use_write_ahead_log(connection)
            if current:
                return
            if self.is_sqlite:
                # The driver starts no transaction for DDL, and half a migration would not open again.
                await connection.exec_driver_sql("BEGIN IMMEDIATE")
            await connection.run_sync(schema.upgrade)


def _engine(url: URL, set_up: Sequence[str], **options: Any) -> AsyncEngine:
    engine = create_async_engine(url, **_OPTIONS, **options)
    _prepare(engine.sync_engine, set_up)
    return engine


def _blocking(url: URL) -> Engine:
    """For the same SQLite file."""
    engine = create_engine(
        url.set(drivername="sqlite"),
        isolation_level="AUTOCOMMIT",
        poolclass=NullPool,
        connect_args={"timeout": LOCK_SECONDS, "check_same_thread": False},
        **_OPTIONS,
    )
    _prepare(engine, _SQLITE_PRAGMAS)
    return engine


def _prepare(engine: Engine, set_up: Sequence[str]) -> None:
    @event.listens_for(engine, "before_cursor_execute", retval=True)
    def clean(_connection: Any, _cursor: Any, statement: str, values: Any, *_: Any) -> tuple[str, Any]:
        return statement, storable_within(values)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        cursor = connection.cursor()
        for statement in set_up:
            cursor.execute(statement)
        cursor.close()
        connection.commit()


def _serialise(value: object) -> str:
    text = _JSON.encode(value)
    # NUL is escaped by now, and looks like a backslash that someone has typed before "u0000".
    return _JSON.encode(storable_within(value)) if "\\u0000" in text else storable(text)


# Errors must not quote their parameters: those are members' messages.
_OPTIONS: dict[str, Any] = {"hide_parameters": True, "json_serializer": _serialise}


def _sqlite(path: Path) -> AsyncEngine:
    require_version()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot create {path.parent}: {error.strerror}.") from error
    url = URL.create("sqlite+aiosqlite", database=str(path.absolute()))
    # A connection forgets its cached pages when another one writes, so the last one used is the quickest.
    return _engine(
        url,
        _SQLITE_PRAGMAS,
        connect_args={"timeout": LOCK_SECONDS},
        pool_size=4,
        max_overflow=0,
        pool_use_lifo=True,
    )


def _postgres(address: str) -> AsyncEngine:
    if not address.startswith(("postgresql://", "postgres://")):
        raise StorageError("`database` must start with postgresql://. Leave it out to use SQLite.")
    try:
        url = make_url(address)
        url = url.set(drivername="postgresql+psycopg", query={**_POSTGRES_DEFAULTS, **url.query})
        settings = [f"SET {setting}" for setting in _POSTGRES_SETTINGS]
        return _engine(url, settings, pool_size=10, max_overflow=0, pool_pre_ping=True, pool_use_lifo=True)
    except (ValueError, exc.ArgumentError):
        raise StorageError("Write `database` like postgresql://USER:PASSWORD@HOST:5432/NAME.") from None
    except ImportError as error:
        raise StorageError(needs("postgres", "PostgreSQL")) from error
