"""Matching a question to the answers that staff have approved."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from bots import codec
from bots.encoders.embedder import Embedder, EncoderError, Matrix, Vector
from bots.knowledge.limits import Limits, Reader
from storage.faq import FaqEntry

_PARAPHRASE = 0.75


@dataclass(frozen=True, kw_only=True)
class FaqMatch:
    entry: FaqEntry
    limits: Limits
    score: float


class Faq:
    def __init__(self, entries: Sequence[FaqEntry], vectors: Matrix | None) -> None:
        self.entries = entries
        self._vectors = vectors

    @classmethod
    async def build(cls, entries: Sequence[FaqEntry], embedder: Embedder | None) -> Self:
        if not (entries and embedder):
            return cls(entries, None)
        try:
            return cls(entries, await embedder.embed([entry.question for entry in entries], as_queries=True))
        except EncoderError:
            return cls(entries, None)

    def match(
        self, text: str, vector: Vector | None, *, personas: Collection[str], reader: Reader, now: float
    ) -> FaqMatch | None:
        matches = []
        for index, entry in enumerate(self.entries):
            limits = codec.load(Limits, entry.limits or {})
            if entry.persona in personas and limits.allows(reader) and now < (entry.expires_at or now + 1):
                score = float(re.findall(r"\w+", text.lower()) == re.findall(r"\w+", entry.question.lower()))
                if vector is not None and self._vectors is not None:
                    score = max(score, float(self._vectors[index] @ vector))
                matches.append(FaqMatch(entry=entry, limits=limits, score=score))
        best = max(matches, key=lambda match: (match.score, match.entry.id), default=None)
        return best if best and best.score >= _PARAPHRASE else None
