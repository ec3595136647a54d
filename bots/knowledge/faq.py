"""Matching a question to the answers that staff have approved."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from bots.encoders.embedder import Embedder, EncoderError, Matrix, Vector
from bots.knowledge.limits import Limits, Reader
from bots.knowledge.paraphrase import Wording, likeness
from bots.util import codec
from storage.faq import FaqEntry


@dataclass(frozen=True, kw_only=True)
class FaqMatch:
    """An approved answer that fits a question."""

    entry: FaqEntry
    limits: Limits
    score: float


def limits_of(entry: FaqEntry) -> Limits:
    return codec.load(Limits, entry.limits) if entry.limits else Limits()


def rescaled(cosines: Matrix, unrelated: float) -> Matrix:
    """So that one threshold serves models that give unrelated texts a high cosine."""
    floor = max(unrelated, 0.0)
    return (cosines - floor) / max(1 - floor, 0.01)


@dataclass(frozen=True)
class Faq:
    """A workspace's approved answers, ready to be matched."""

    entries: Sequence[FaqEntry]
    wordings: Sequence[Wording]
    vectors: Matrix | None = None
    unrelated: float = 0.0

    @classmethod
    async def build(cls, entries: Sequence[FaqEntry], embedder: Embedder | None) -> Self:
        questions = [entry.question for entry in entries]
        wordings = await asyncio.to_thread(lambda: [Wording.of(question) for question in questions])
        if not (entries and embedder):
            return cls(entries, wordings)
        try:
            vectors = await embedder.embed(questions, as_queries=True)
            return cls(entries, wordings, vectors, await embedder.unrelated_cosine())
        except EncoderError:
            return cls(entries, wordings)

    def alike(self, text: str, vector: Vector | None) -> list[FaqMatch]:
        """Every entry that asks the same, whoever may see it: the closest first, and of equals the newest."""
        if not self.entries:
            return []
        asked = Wording.of(text)
        cosines: Sequence[float | None] = [None] * len(self.entries)
        if vector is not None and self.vectors is not None:
            cosines = rescaled(self.vectors @ vector, self.unrelated).tolist()
        matches = [
            FaqMatch(entry=entry, limits=limits_of(entry), score=score)
            for entry, known, cosine in zip(self.entries, self.wordings, cosines, strict=True)
            if (score := likeness(known, asked, cosine))
        ]
        return sorted(matches, key=lambda match: (match.score, match.entry.id), reverse=True)

    def match(
        self, text: str, vector: Vector | None, *, personas: Collection[str], reader: Reader, now: float
    ) -> FaqMatch | None:
        for match in self.alike(text, vector):
            if (
                match.entry.persona in personas
                and match.limits.allows(reader)
                and not match.entry.expired(now)
            ):
                return match
        return None
