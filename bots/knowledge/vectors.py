"""Gives an index the vectors that exist already, and lets go of those that no passage needs."""

import asyncio
import time
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from bots.encoders.embedder import Embedder, Vector, vector_keys
from bots.knowledge.passage import Passage
from bots.knowledge.search.index import SearchIndex
from bots.util.kept import Kept
from storage import documents
from storage.database import Database

# Long enough for a file to come back, and for every worker to get the same version of the folder.
KEPT_SECONDS = 7 * 24 * 3600


async def rebuild(
    passages: Sequence[Passage], previous: SearchIndex, embedder: Embedder | None, kept: Kept | None = None
) -> SearchIndex:
    index = await asyncio.to_thread(SearchIndex, passages, previous, kept)
    if embedder is None:
        return index
    known = await asyncio.to_thread(_vectors, previous)
    new = await asyncio.to_thread(lambda: [passage for passage in passages if passage not in known])
    stored = await embedder.stored(await asyncio.to_thread(_texts, new))

    def assemble() -> SearchIndex:
        vectors = {**known, **dict(zip(new, stored, strict=True))}
        return index.with_vectors([vectors[passage] for passage in passages])

    return await asyncio.to_thread(assemble)


def unembedded(index: SearchIndex) -> list[Passage]:
    return [index.passages[row] for row in np.flatnonzero(~index.embedded).tolist()]


def extended(index: SearchIndex, fresh: Mapping[Passage, Vector]) -> SearchIndex:
    rows = enumerate(index.passages)
    return index.with_vectors(
        [index.vectors[row] if index.embedded[row] else fresh.get(each) for row, each in rows]
    )


async def retire(database: Database, dropped: Collection[Passage], current: Sequence[Passage]) -> None:
    """Other workers hold their vectors in memory, so the worst that a sweep can cost is embedding again."""
    now = time.time()
    if dropped:
        leaving = await asyncio.to_thread(_keys, dropped)
        async with database.write() as connection:
            await documents.retire(connection, leaving, now)
    async with database.read() as connection:
        overdue = await documents.retired_before(connection, now - KEPT_SECONDS)
    if overdue:
        in_use = await asyncio.to_thread(_keys, current)
        async with database.write() as connection:
            await documents.sweep(connection, overdue, in_use)


def _vectors(index: SearchIndex) -> dict[Passage, Vector]:
    return {index.passages[row]: index.vectors[row] for row in np.flatnonzero(index.embedded).tolist()}


def _texts(passages: Collection[Passage]) -> list[str]:
    return [passage.searched_text for passage in passages]


def _keys(passages: Collection[Passage]) -> set[str]:
    return set(vector_keys(_texts(passages), as_queries=False))
