"""What was fetched from websites and repositories, and which process is fetching each now."""

import uuid
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields
from typing import NamedTuple

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    Integer,
    String,
    Table,
    Text,
    delete,
    select,
    true,
    update,
)

from storage.tables import Connection, Json, metadata, replacing, upsert

remote_sources = Table(
    "remote_sources",
    metadata,
    Column("key", String, primary_key=True),
    Column("revision", String, nullable=False),
    Column("holder", String, nullable=False),
    Column("held_until", Float, nullable=False),
    Column("progress", Integer, nullable=False),
    Column("report", JSON, nullable=False),
)

remote_documents = Table(
    "remote_documents",
    metadata,
    Column("source", String, primary_key=True),
    Column("path", String, primary_key=True),
    Column("address", String, nullable=False),
    Column("version", String, nullable=False),
    Column("digest", String, nullable=False),
    Column("reader", String, nullable=False),
    Column("fault", Text, nullable=False),
    Column("links", Text, nullable=False),
    Column("passages", Text, nullable=False),
    Column("has_text", Boolean, nullable=False, server_default=true()),
)

added_sources = Table(
    "added_sources",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("persona", String, primary_key=True),
    Column("address", String, primary_key=True),
)

_BATCH = 500


class AddedSource(NamedTuple):
    """An address that an admin gave one persona in one workspace."""

    workspace: str
    persona: str
    address: str


@dataclass(frozen=True, kw_only=True)
class SourceState:
    """Where one source stands."""

    key: str
    revision: str = ""
    """Changes whenever its documents or its report do."""
    holder: str = ""
    held_until: float = 0
    progress: int = 0
    """How many documents the holder has been through."""
    report: Json
    """Of the last run that ended; empty before that."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Entry:
    """A fetched document, without its text."""

    path: str
    address: str
    version: str
    """What the source needs to tell whether it has changed."""
    digest: str
    reader: str
    """The version of the parsers that read it."""
    fault: str
    has_text: bool = True
    """One without is remembered so that it is not fetched and parsed again, and for its links."""


async def added(connection: Connection) -> list[AddedSource]:
    return sorted(AddedSource(*row) for row in await connection.execute(select(added_sources)))


async def add(connection: Connection, source: AddedSource) -> None:
    await connection.execute(upsert(connection, added_sources).on_conflict_do_nothing(), source._asdict())


async def remove(connection: Connection, source: AddedSource) -> None:
    same = (added_sources.c[column] == value for column, value in source._asdict().items())
    await connection.execute(delete(added_sources).where(*same))


async def states(connection: Connection) -> dict[str, SourceState]:
    rows = await connection.execute(select(remote_sources))
    return {row["key"]: SourceState(**row) for row in rows.mappings()}


async def state(connection: Connection, key: str) -> SourceState:
    rows = await connection.execute(select(remote_sources).where(remote_sources.c.key == key))
    return next((SourceState(**row) for row in rows.mappings()), SourceState(key=key, report={}))


async def claim(connection: Connection, seen: SourceState, holder: str, now: float, until: float) -> bool:
    """Fails if another process holds the source, or has changed it since it was seen."""
    await connection.execute(upsert(connection, remote_sources).on_conflict_do_nothing(), asdict(seen))
    columns = remote_sources.c
    free = (columns.key == seen.key, columns.revision == seen.revision, columns.held_until <= now)
    taking = update(remote_sources).where(*free).values(holder=holder, held_until=until, progress=0)
    return bool((await connection.execute(taking)).rowcount)


async def extend(connection: Connection, key: str, holder: str, until: float, progress: int) -> bool:
    return await _as_holder(connection, key, holder, held_until=until, progress=progress)


async def release(connection: Connection, key: str, holder: str) -> None:
    await _as_holder(connection, key, holder, held_until=0)


async def save(
    connection: Connection, key: str, holder: str, documents: Sequence[tuple[Entry, str, str | None]]
) -> bool:
    """Takes each with its links and its passages, or None to keep those. False if the claim was lost."""
    if not await _as_holder(connection, key, holder, revision=uuid.uuid4().hex):
        return False
    all_but_text = (*(each.name for each in fields(Entry)), "links")
    for keeps in (True, False):
        rows = [
            {"source": key, **asdict(entry), "links": links, "passages": passages or "[]"}
            for entry, links, passages in documents
            if (passages is None) == keeps
        ]
        if rows:
            columns = all_but_text if keeps else ()
            await connection.execute(replacing(connection, remote_documents, *columns), rows)
    return True


async def finish(connection: Connection, key: str, holder: str, report: Json, gone: Collection[str]) -> bool:
    if not await _as_holder(connection, key, holder, revision=uuid.uuid4().hex, report=report):
        return False
    paths, columns = sorted(gone), remote_documents.c
    for start in range(0, len(paths), _BATCH):
        named = columns.path.in_(paths[start : start + _BATCH])
        await connection.execute(delete(remote_documents).where(columns.source == key, named))
    return True


async def forget(connection: Connection, keys: Collection[str]) -> None:
    await connection.execute(delete(remote_sources).where(remote_sources.c.key.in_(keys)))
    await connection.execute(delete(remote_documents).where(remote_documents.c.source.in_(keys)))


async def entries(connection: Connection, key: str) -> dict[str, Entry]:
    columns = (remote_documents.c[each.name] for each in fields(Entry))
    rows = await connection.execute(select(*columns).where(remote_documents.c.source == key))
    return {row["path"]: Entry(**row) for row in rows.mappings()}


async def passages(connection: Connection, key: str, paths: Sequence[str]) -> dict[str, str]:
    return await _column(connection, "passages", key, paths)


async def links(connection: Connection, key: str, paths: Sequence[str]) -> dict[str, str]:
    return await _column(connection, "links", key, paths)


async def _column(connection: Connection, name: str, key: str, paths: Sequence[str]) -> dict[str, str]:
    columns, found = remote_documents.c, dict[str, str]()
    for start in range(0, len(paths), _BATCH):
        named = columns.path.in_(paths[start : start + _BATCH])
        rows = await connection.execute(
            select(columns.path, columns[name]).where(columns.source == key, named)
        )
        found.update((path, value) for path, value in rows)
    return found


async def _as_holder(connection: Connection, key: str, holder: str, /, **values: object) -> bool:
    own = (remote_sources.c.key == key, remote_sources.c.holder == holder)
    return bool((await connection.execute(update(remote_sources).where(*own).values(**values))).rowcount)
