"""Embeddings by model and text, so that nothing is embedded twice, by any process."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Column, LargeBinary, String, Table, select

from storage.tables import Connection, metadata, upsert

vectors = Table(
    "vectors",
    metadata,
    Column("model", String, primary_key=True),
    Column("digest", String, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

_BATCH = 5000


async def load(connection: Connection, model: str, digests: Sequence[str]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for start in range(0, len(digests), _BATCH):
        wanted = vectors.c.digest.in_(digests[start : start + _BATCH])
        rows = await connection.execute(
            select(vectors.c.digest, vectors.c.vector).where(vectors.c.model == model, wanted)
        )
        found.update((digest, vector) for digest, vector in rows)
    return found


async def save(connection: Connection, model: str, by_digest: Mapping[str, bytes]) -> None:
    rows = [{"model": model, "digest": digest, "vector": vector} for digest, vector in by_digest.items()]
    await connection.execute(upsert(connection, vectors).on_conflict_do_nothing(), rows)
