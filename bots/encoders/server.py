"""Embeddings from an OpenAI-compatible server."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from bots.config.model import ServerSettings
from bots.encoders.embedder import EncoderError, Matrix
from bots.model.errors import ContextOverflow, ModelError, Rejected
from bots.model.transport import Transport

_LARGEST_BATCH = 32
# A whole ordinary passage, and within the 512 tokens that many servers take.
_MAX_CHARACTERS = 1600
_MIN_CHARACTERS = 250
_TOO_MUCH = (400, 413, 422)


class _Embedding(BaseModel):
    index: int | None = None
    embedding: list[FiniteFloat] = Field(min_length=1)


class _Reply(BaseModel):
    data: list[_Embedding]


class ServerEncoder:
    """An embedding model behind an OpenAI-compatible server."""

    def __init__(self, settings: ServerSettings) -> None:
        # Not the address: a server that moves, or is reached by two names, gives the same vectors.
        self.id = f"server:{settings.name}"
        self._model = settings.name
        self._transport = Transport(settings)
        self._batch = _LARGEST_BATCH
        self._shortened = 0

    def knows(self, word: str) -> bool:
        """A server does not tell, so it is trusted with every language."""
        return True

    async def encode(self, texts: Sequence[str], *, as_queries: bool) -> Matrix:
        rows: list[list[float]] = []
        try:
            while batch := texts[len(rows) : len(rows) + self._batch]:
                # Servers refuse an empty input.
                rows += await self._embed([text[:_MAX_CHARACTERS] or " " for text in batch])
        except ModelError as error:
            raise EncoderError(f"The embeddings server failed: {error}") from error
        if len({len(row) for row in rows}) > 1:
            raise EncoderError("The embeddings server returned vectors of different lengths.")
        return np.array(rows, np.float32)

    async def close(self) -> None:
        await self._transport.close()

    async def _embed(self, texts: list[str]) -> list[list[float]]:
        """Halves what the server will not take: first the batch, then a text that is too long."""
        try:
            reply = await self._transport.post("/embeddings", {"model": self._model, "input": texts})
        except (Rejected, ContextOverflow) as error:
            too_much = isinstance(error, ContextOverflow) or error.status in _TOO_MUCH
            if not too_much or (len(texts) == 1 and len(texts[0]) <= _MIN_CHARACTERS):
                raise
            if len(texts) == 1:
                self._shortened += 1
                return await self._embed([texts[0][: len(texts[0]) // 2]])
        else:
            if rows := _aligned(reply, len(texts)):
                return rows
            if len(texts) == 1:
                raise EncoderError("The embeddings server's reply holds no vector. Check search.embedder.")
        half, shortened = (len(texts) + 1) // 2, self._shortened
        rows = await self._embed(texts[:half]) + await self._embed(texts[half:])
        if self._shortened == shortened:  # Else one long text was the cause.
            self._batch = min(self._batch, half)
        return rows


def _aligned(reply: dict[str, Any], count: int) -> list[list[float]] | None:
    """The vectors in the order of their texts, or None if that order is in doubt."""
    try:
        data = _Reply.model_validate(reply).data
    except ValidationError:
        return None
    by_place = {place if row.index is None else row.index: row.embedding for place, row in enumerate(data)}
    if len(data) != count or by_place.keys() != set(range(count)):
        return None
    return [by_place[place] for place in range(count)]
