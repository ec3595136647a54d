"""Ranks the passages that an asker may see, and judges whether the best one answers."""

from collections.abc import Sequence

import numpy as np

from bots.encoders.embedder import Embedder
from bots.encoders.reranker import Reranker
from bots.knowledge.search.findings import Findings, Hit, Said
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.keywords import Mask
from bots.knowledge.search.languages import ENGLISH, detect
from bots.knowledge.search.words import words_of

__all__ = ["Finder", "Findings", "Hit", "Said"]


class Finder:
    def __init__(self, embedder: Embedder | None, reranker: Reranker | None) -> None:
        self.embedder = embedder
        self.reranker = reranker

    async def find(
        self,
        index: SearchIndex,
        visible: Mask,
        question: str,
        *,
        history: Sequence[Said] = (),
        limit: int = 10,
        thorough: bool = True,
    ) -> Findings:
        words = words_of(question)
        match = index.keywords.match(words, detect(words) or ENGLISH, visible)
        rows = [row for row in np.argsort(-match.scores)[:limit] if match.scores[row] > 0]
        share = float(match.coverage[rows[0]]) if rows else 0
        hits = tuple(Hit(passage=index.passages[row], score=float(match.scores[row])) for row in rows)
        return Findings(hits=hits, confidence=share, answers=share > 0.45, plausible=share > 0.2)
