"""Backups. Whatever the database, a backup is a SQLite file, so the usual migrations bring it up to date."""

import asyncio
import sqlite3
import tempfile
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, closing
from pathlib import Path
from typing import Any

from sqlalchemy import Table, delete, insert, select, update
from sqlalchemy.exc import OperationalError

from storage import api_keys, marks, schema, sequences
from storage.database import Database
from storage.errors import StorageError
from storage.inbox import inbox
from storage.journal import journal
from storage.outbox import outbox
from storage.sign_ins import sign_ins
from storage.tables import Connection, upsert
from storage.workspaces import workspaces

_BATCH = 1000
# Made again from the bot folder, so no reason to refuse a restore.
_DISPOSABLE = (
    "sign_ins",
    "documents",
    "retired_texts",
    "vectors",
    "marks",
    "remote_sources",
    "remote_documents",
    "tool_results",
)
# What has happened on the platforms cannot be taken back. Forgetting it would answer questions and
# run tools twice, and drop those that wait. Nor may a key that was removed come back.
_KEPT = (api_keys.api_keys, inbox, outbox, journal, marks.marks, workspaces, sign_ins)


async def back_up(database: Database, file: Path) -> int:
    """Returns the number of rows. The file appears only once it is complete."""
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=f".{file.name}.") as folder:
            draft = Path(folder) / "backup"
            async with Database.opened(draft) as copy, copy.write() as target, database.snapshot() as source:
                rows = sum([await _copy(source, target, table) for table in _tables()])
                await sequences.advance(target, await sequences.read(source))
                if await marks.get(target, marks.LISTENING):
                    # The bot goes on answering after this snapshot, so a copy must not catch up from it.
                    await marks.forget_listening(target)
            await asyncio.to_thread(_seal, draft, file)
    except OSError as error:
        raise StorageError(f"Cannot write {file}: {error.strerror}.") from None
    return rows


async def restore(database: Database, file: Path, *, replace: bool) -> int:
    """Returns the number of rows. It is one transaction, and the file is only read."""
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / "backup"
        await asyncio.to_thread(_duplicate, file, draft)
        async with (
            Database.opened(draft, called="The backup") as backup,
            backup.read() as source,
            database.write() as target,
        ):
            await _exclude_writers(target)
            if not replace and await _holds_data(target):
                raise StorageError("The database already holds data. Add --replace to overwrite it.")
            for table in reversed(_tables()):
                if table not in _KEPT:
                    await target.execute(delete(table))
            await sequences.advance(target, await sequences.read(source))
            rows = await _merge_workspaces(source, target) + await _merge_deliveries(source, target)
            rows += await api_keys.merge(source, target)
            for table in _tables():
                if table not in _KEPT:
                    rows += await _copy(source, target, table)
            for mark in await source.execute(select(marks.marks)):
                await marks.earliest(target, mark.name, mark.at)
                rows += 1
            for row in (await source.execute(select(sign_ins))).mappings():
                await target.execute(upsert(target, sign_ins).on_conflict_do_nothing(), dict(row))
                rows += 1
            await marks.put(target, marks.RESTORED, time.time())
    return rows


def _tables() -> list[Table]:
    return schema.all_tables().sorted_tables


async def _batches(source: Connection, table: Table) -> AsyncGenerator[Sequence[dict[str, Any]], None]:
    async with source.stream(select(table)) as rows:
        async for batch in rows.mappings().partitions(_BATCH):
            yield [dict(row) for row in batch]


async def _copy(source: Connection, target: Connection, table: Table) -> int:
    count = 0
    async with aclosing(_batches(source, table)) as batches:
        async for batch in batches:
            await target.execute(insert(table), batch)
            count += len(batch)
    return count


async def _merge_workspaces(source: Connection, target: Connection) -> int:
    """The bot stays in those it has joined since. A new revision makes running processes load each again."""
    revisions = {row.id: row.revision for row in await target.execute(select(workspaces))}
    await target.execute(update(workspaces).values(overrides={}, revision=workspaces.c.revision + 1))
    rows = (await source.execute(select(workspaces))).mappings().all()
    for row in rows:
        revision = max(row["revision"], revisions.get(row["id"], -1) + 1)
        await target.execute(delete(workspaces).where(workspaces.c.id == row["id"]))
        await target.execute(insert(workspaces), {**row, "revision": revision})
    return len(rows)


async def _merge_deliveries(source: Connection, target: Connection) -> int:
    ids: dict[int, int] = {}
    unless_there = upsert(target, inbox).on_conflict_do_nothing().returning(inbox.c.id)
    async with aclosing(_batches(source, inbox)) as batches:
        async for batch in batches:
            ids |= {id: id for id in await target.scalars(unless_there, batch)}
            left = {row["id"]: row for row in batch if row["id"] not in ids}
            # A database that began afresh has given the same ids to other messages.
            for there in (await target.execute(select(inbox).where(inbox.c.id.in_(left)))).mappings().all():
                row = left[there["id"]]
                is_another = any(row[name] != there[name] for name in ("platform", "channel", "identity"))
                unnumbered = {name: value for name, value in row.items() if name != "id"}
                if is_another and (new := await target.scalar(unless_there, unnumbered)):
                    ids[row["id"]] = new
    count = len(ids)
    for table in (outbox, journal):
        async with aclosing(_batches(source, table)) as batches:
            async for batch in batches:
                if theirs := [
                    row | {"inbox_id": ids[row["inbox_id"]]} for row in batch if row["inbox_id"] in ids
                ]:
                    await target.execute(upsert(target, table).on_conflict_do_nothing(), theirs)
                    count += len(theirs)
    return count


async def _holds_data(connection: Connection) -> bool:
    for table in _tables():
        if table.name not in _DISPOSABLE and (await connection.execute(select(table).limit(1))).first():
            return True
    return False


async def _exclude_writers(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        await connection.exec_driver_sql("BEGIN IMMEDIATE")
        return
    await connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
    # A running bot locks tables in other orders. Giving way sooner than PostgreSQL looks for deadlocks
    # means that neither side is failed for one.
    await connection.exec_driver_sql("SET LOCAL lock_timeout = '200ms'")
    names = ", ".join(f'"{table.name}"' for table in _tables())
    for _ in range(300):
        try:
            async with connection.begin_nested():
                await connection.exec_driver_sql(f"LOCK TABLE {names} IN EXCLUSIVE MODE")
        except OperationalError as error:
            if error.connection_invalidated:
                raise
        else:
            await connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
            return
    raise StorageError("The database is too busy to be restored. Stop the bot, and try again.")


def _seal(draft: Path, file: Path) -> None:
    with closing(sqlite3.connect(draft)) as connection:
        # One file, which can be read on a read-only disk.
        connection.execute("PRAGMA journal_mode = DELETE")
    draft.chmod(0o600)
    draft.replace(file)


def _duplicate(file: Path, draft: Path) -> None:
    try:
        with (
            closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as original,
            closing(sqlite3.connect(draft)) as copy,
        ):
            original.backup(copy)
            sound = copy.execute("PRAGMA quick_check").fetchall() == [("ok",)]
            sound = sound and copy.execute("SELECT version_num FROM alembic_version").fetchone()
    except sqlite3.Error as error:
        raise StorageError(
            f"{file} is not a sound backup by Walkon ({error}). Nothing was changed."
        ) from None
    if not sound:
        raise StorageError(f"{file} is damaged. Nothing was changed.")
