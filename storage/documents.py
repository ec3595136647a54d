"""The passages of the bot folder's files, so that a restart parses nothing. Only a cache."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Column, Float, String, Table, Text, delete, select

from storage.tables import Connection, metadata, upsert
from storage.vectors import vectors

documents = Table(
    "documents",
    metadata,
    Column("name", String, primary_key=True),
    Column("digest", String, nullable=False),
    Column("passages", Text, nullable=False),
    Column("fault", Text, nullable=False),
)

retired_texts = Table(
    "retired_texts",
    metadata,
    Column("digest", String, primary_key=True),
    Column("retired_at", Float, nullable=False, index=True),
)

_BATCH = 500


@dataclass(frozen=True, kw_only=True)
class StoredDocument:
    """A file's passages, kept so that it is not read again."""

    name: str
    digest: str
    passages: str
    """Of the last version that could be read."""
    fault: str


def _batches(keys: Collection[str]) -> Iterator[list[str]]:
    ordered = sorted(keys)
    return (ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH))


async def load(connection: Connection) -> list[StoredDocument]:
    rows = await connection.stream(select(documents))
    return [StoredDocument(**row) async for batch in rows.mappings().partitions(_BATCH) for row in batch]


async def save(connection: Connection, stored: Sequence[StoredDocument]) -> None:
    if not stored:
        return
    insert = upsert(connection, documents)
    changes = {column: insert.excluded[column] for column in ("digest", "passages", "fault")}
    # Workers that write in one order cannot deadlock.
    rows = [asdict(each) for each in sorted(stored, key=lambda each: each.name)]
    await connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=changes), rows)


async def remove(connection: Connection, names: Collection[str]) -> None:
    for batch in _batches(names):
        await connection.execute(delete(documents).where(documents.c.name.in_(batch)))


async def retire(connection: Connection, digests: Collection[str], now: float) -> None:
    """Note that these embedded texts have left the documents."""
    insert = upsert(connection, retired_texts).on_conflict_do_update(
        index_elements=["digest"], set_={"retired_at": now}
    )
    for batch in _batches(digests):
        await connection.execute(insert, [{"digest": digest, "retired_at": now} for digest in batch])


async def retired_before(connection: Connection, time: float) -> set[str]:
    return set(
        await connection.scalars(select(retired_texts.c.digest).where(retired_texts.c.retired_at < time))
    )


async def sweep(connection: Connection, retired: set[str], in_use: set[str]) -> None:
    """Forget the retired texts, and every model's vectors of those that have not come back."""
    models = list(await connection.scalars(select(vectors.c.model).distinct()))
    for batch in _batches(retired - in_use):
        await connection.execute(
            delete(vectors).where(vectors.c.model.in_(models), vectors.c.digest.in_(batch))
        )
    for batch in _batches(retired):
        await connection.execute(delete(retired_texts).where(retired_texts.c.digest.in_(batch)))
