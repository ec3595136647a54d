"""Connections and transactions. Queries live in the module of their table and take a connection."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, event, make_url
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from storage import schema
from storage.errors import StorageError, explain
from storage.tables import Connection

_SQLITE_PRAGMAS = (
    "busy_timeout = 5000",
    # With a write-ahead log, this survives a killed process; a power cut may lose the last commits.
    "synchronous = NORMAL",
    # Erased text must not linger in free pages.
    "secure_delete = ON",
)


class Database:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine
        self.is_sqlite = engine.dialect.name == "sqlite"
        # SQLite has one writer. Queueing here is fair, and quicker than its own sleep-and-retry.
        self._writer: AbstractAsyncContextManager[Any] = asyncio.Lock() if self.is_sqlite else nullcontext()

    @classmethod
    async def open(cls, location: Path | str) -> Self:
        """Open a SQLite file or a postgresql:// address, and migrate it."""
        database = cls(_sqlite(location) if isinstance(location, Path) else _postgres(location))
        try:
            await database._migrate()
        except BaseException:
            await database.close()
            raise
        return database

    async def close(self) -> None:
        await self._engine.dispose()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Connection]:
        try:
            async with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise explain(error.orig or error) from error

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Connection]:
        """One transaction. Keep it short, and open no other inside it."""
        async with self._writer, self.read() as connection:
            yield connection
            await connection.commit()

    async def scrub(self) -> None:
        """Clear SQLite's write-ahead log, which still holds rows that were just erased."""
        if self.is_sqlite:
            async with self.write() as connection:
                await connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    async def _migrate(self) -> None:
        async with self.write() as connection:
            if await connection.run_sync(schema.is_current):
                return
            if self.is_sqlite:
                await connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                # The driver starts no transaction for DDL, and half a migration would not open again.
                await connection.exec_driver_sql("BEGIN IMMEDIATE")
            await connection.run_sync(schema.upgrade)


def _engine(url: URL, **options: Any) -> AsyncEngine:
    # Errors must not quote their parameters: those are members' messages.
    serialise = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))
    return create_async_engine(url, hide_parameters=True, json_serializer=serialise, **options)


def _sqlite(path: Path) -> AsyncEngine:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot create {path.parent}: {error.strerror}.") from error
    engine = _engine(URL.create("sqlite+aiosqlite", database=str(path)), pool_size=4, max_overflow=0)

    @event.listens_for(engine.sync_engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        cursor = connection.cursor()
        for pragma in _SQLITE_PRAGMAS:
            cursor.execute(f"PRAGMA {pragma}")
        cursor.close()

    return engine


def _postgres(address: str) -> AsyncEngine:
    if not address.startswith(("postgresql://", "postgres://")):
        raise StorageError("`database` must start with postgresql://. Leave it out to use SQLite.")
    try:
        return _engine(make_url(address).set(drivername="postgresql+psycopg"), pool_pre_ping=True)
    except ImportError as error:
        raise StorageError("PostgreSQL needs Walkon's `postgres` extra: pip install '.[postgres]'") from error
