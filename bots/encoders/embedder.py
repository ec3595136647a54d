"""Vectors for texts: messages first, documents in the background, and nothing computed twice."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from storage import vectors
from storage.database import Database
from storage.text import storable

Vector: TypeAlias = NDArray[np.float32]
"""Of unit length, so that a dot product is a cosine."""
Matrix: TypeAlias = NDArray[np.float32]
"""One vector a row."""

_RECENT_QUERIES = 1024
_QUERY_BATCH = 32
_SAVED_BATCH = 16
_UNRELATED = (
    "How do I renew my passport?",
    "Simmer the lentils for twenty minutes, then stir in the spinach.",
    "Why does my code not compile?",
    "The river floods each spring, when the snow melts in the mountains.",
    "Who won the match last night?",
    "Invoices are payable within thirty days of delivery.",
)
_SAVES = ContextVar("saves_vectors", default=True)


@contextmanager
def unsaved() -> Iterator[None]:
    """What this task embeds meanwhile is not stored: it belongs to a change that may never be made."""
    token = _SAVES.set(False)
    try:
        yield
    finally:
        _SAVES.reset(token)


class EncoderError(Exception):
    """A model could not be loaded, or could not answer. The message names the cause."""


class Encoder(Protocol):
    """Anything that turns texts into vectors."""

    @property
    def id(self) -> str: ...

    def knows(self, word: str) -> bool: ...

    async def encode(self, texts: Sequence[str], *, as_queries: bool) -> Matrix:
        """One row for each text, of any length."""

    async def close(self) -> None: ...


class Embedder:
    """Turns questions and passages into vectors, with one encoder."""

    def __init__(self, encoder: Encoder, database: Database) -> None:
        self.id = encoder.id
        """Changes whenever the vectors would."""
        self._encoder = encoder
        self._database = database
        self._recent: OrderedDict[str, Vector] = OrderedDict()
        self._waiting: dict[str, asyncio.Future[Vector]] = {}
        self._serving: asyncio.Task[None] | None = None
        self._bulk = asyncio.Lock()
        self._calibrating = asyncio.Lock()
        self._unrelated_cosine: float | None = None

    def knows(self, word: str) -> bool:
        return self._encoder.knows(word)

    async def unrelated_cosine(self) -> float:
        """What this model gives texts that have nothing in common: about 0 for MiniLM, but 0.7 for e5."""
        async with self._calibrating:
            if self._unrelated_cosine is None:
                questions = await self._encode(_UNRELATED[::2], as_queries=True)
                passages = await self._encode(_UNRELATED[1::2], as_queries=False)
                self._unrelated_cosine = float((questions @ passages.T).mean())
            return self._unrelated_cosine

    async def embed_query(self, text: str) -> Vector:
        """For what members write, which is never stored."""
        if text in self._recent:
            self._recent.move_to_end(text)
            return self._recent[text]
        if text not in self._waiting:
            self._waiting[text] = asyncio.get_running_loop().create_future()
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve_queries())
        # Others may wait for the same text, so one caller's cancellation must not reach it.
        return await asyncio.shield(self._waiting[text])

    async def embed(self, texts: Sequence[str], *, as_queries: bool = False) -> Matrix:
        """For passages and examples. Each batch is saved, so an interrupted run resumes."""
        known = dict(zip(texts, await self.stored(texts, as_queries=as_queries), strict=True))
        found = {text: vector for text, vector in known.items() if vector is not None}
        missing = [text for text in known if text not in found]
        for start in range(0, len(missing), _SAVED_BATCH):
            batch = missing[start : start + _SAVED_BATCH]
            found.update(zip(batch, await self._embed_and_save(batch, as_queries), strict=True))
        return np.stack([found[text] for text in texts]) if texts else np.empty((0, 0), np.float32)

    async def stored(self, texts: Sequence[str], *, as_queries: bool = False) -> list[Vector | None]:
        digests = await asyncio.to_thread(vector_keys, texts, as_queries)
        async with self._database.read() as connection:
            found = await vectors.load(connection, self.id, digests)
        return await asyncio.to_thread(
            lambda: [np.frombuffer(found[key], "<f4") if key in found else None for key in digests]
        )

    async def close(self) -> None:
        if self._serving:
            self._serving.cancel()
            await asyncio.wait([self._serving])
        for future in self._waiting.values():
            future.cancel()
        await self._encoder.close()

    async def _serve_queries(self) -> None:
        while batch := list(self._waiting)[:_QUERY_BATCH]:
            try:
                matrix = await self._encode(batch, as_queries=True)
            except Exception as error:
                for text in batch:
                    self._waiting.pop(text).set_exception(error)
                continue
            for text, row in zip(batch, matrix, strict=True):
                self._recent[text] = vector = row.copy()
                self._waiting.pop(text).set_result(vector)
            while len(self._recent) > _RECENT_QUERIES:
                self._recent.popitem(last=False)

    async def _embed_and_save(self, texts: Sequence[str], as_queries: bool) -> Matrix:
        async with self._bulk:
            if self._serving and not self._serving.done():
                await asyncio.wait([self._serving])
            matrix = await self._encode(texts, as_queries=as_queries)
        if not _SAVES.get():
            return matrix
        rows = (row.astype("<f4").tobytes() for row in matrix)
        async with self._database.write() as connection:
            await vectors.save(
                connection, self.id, dict(zip(vector_keys(texts, as_queries), rows, strict=True))
            )
        return matrix

    async def _encode(self, texts: Sequence[str], *, as_queries: bool) -> Matrix:
        matrix = await self._encoder.encode([storable(text) for text in texts], as_queries=as_queries)
        return unit_length(matrix)


async def vector_of(embedder: Embedder | None, text: str) -> Vector | None:
    """Of what a member wrote, for those who can do without it."""
    try:
        return await embedder.embed_query(text) if embedder and text else None
    except EncoderError:
        return None


def unit_length(vectors: Matrix) -> Matrix:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def vector_keys(texts: Sequence[str], as_queries: bool) -> list[str]:
    """What each text's vector is stored under."""
    role = b"query" if as_queries else b"passage"
    return [
        hashlib.blake2b(text.encode(errors="replace"), digest_size=16, person=role).hexdigest()
        for text in texts
    ]
