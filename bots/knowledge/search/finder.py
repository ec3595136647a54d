"""Ranks the passages that an asker may see, and judges whether the best one answers."""

import asyncio
import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from bots.encoders.embedder import Embedder, EncoderError
from bots.encoders.reranker import Reranker
from bots.knowledge.search.confidence import Evidence, confidence
from bots.knowledge.search.findings import Findings, Hit, Said
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.keywords import KeywordMatch, Mask
from bots.knowledge.search.languages import FUNCTION_WORDS
from bots.knowledge.search.query import Query, corrected
from bots.knowledge.search.ranking import Meanings, Ranking, rank
from bots.knowledge.search.words import words_of

__all__ = ["Finder", "Findings", "Hit", "Said"]

log = logging.getLogger(__name__)

# Tuned on the sets in docs/search.md together.
_ANSWERS = 0.5
_PLAUSIBLE = 0.15
_RERANKED = 5
_RERANK_WEIGHT = 0.04
_WITHIN_REACH = 0.3
# Of a language's function words. English MiniLM knows half of the German ones; a multilingual model, nearly all.
_FLUENT = 0.75


class Finder:
    def __init__(self, embedder: Embedder | None, reranker: Reranker | None) -> None:
        self._embedder = embedder
        self._reranker = reranker
        self._embedded_languages = _fluent_in(embedder.knows) if embedder else set()
        self._reranked_languages = _fluent_in(reranker.knows) if reranker else set()
        self._failing: set[str] = set()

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
        """Without `thorough`, the reranker only settles whether a doubtful best passage is plausible."""
        if not visible.any() or not words_of(question[:2000]):
            return Findings()
        query, match = await asyncio.to_thread(self._read, index, visible, question, history)
        language = index.keywords.languages[match.scores.argmax()] if match.scores.any() else query.language
        languages = {query.language, language}
        meanings = await self._meanings(index, query) if languages <= self._embedded_languages else None
        ranking = await asyncio.to_thread(rank, index, visible, query, match, meanings, max(limit, _RERANKED))
        if not ranking.rows:
            return Findings()

        scores = {row: float(ranking.scores[row]) for row in ranking.rows}
        best = ranking.rows[0]
        if thorough:
            rows = [row for row in ranking.rows[:_RERANKED] if scores[row] >= scores[best] - _WITHIN_REACH]
        else:
            rows = [best] if _PLAUSIBLE / 3 < confidence(_evidence(query, match, ranking, best)) < 0.3 else []
        judged = await self._judge(index, query, rows) if languages <= self._reranked_languages else {}
        means = {row: sum(judgements) / len(judgements) for row, judgements in judged.items()}
        for row, mean in means.items():
            # Counted from the worst of them, so that none sinks below passages that were not read at all.
            scores[row] += _RERANK_WEIGHT * (mean - min(means.values()))

        order = sorted(scores, key=lambda row: -scores[row])[:limit]
        self.ev = replace(_evidence(query, match, ranking, order[0]), judgements=judged.get(order[0], ()))
        self.alljudged = judged
        sureness = confidence(self.ev)
        return Findings(
            hits=tuple(Hit(passage=index.passages[row], score=scores[row]) for row in order),
            confidence=sureness,
            answers=sureness >= _ANSWERS,
            plausible=sureness >= _PLAUSIBLE,
        )

    def _read(
        self, index: SearchIndex, visible: Mask, question: str, history: Sequence[Said]
    ) -> tuple[Query, KeywordMatch]:
        query = Query.read(question, history, index.keywords.main_language)
        match = index.keywords.match(words_of(query.text), query.language, visible)
        # A word that a model knows is no typo, however close it is to one in the documents.
        model = self._reranker or self._embedder
        typos = {word: meant for word, meant in match.typos.items() if model and not model.knows(word)}
        return replace(query, text=corrected(query.text, typos), focus=corrected(query.focus, typos)), match

    async def _meanings(self, index: SearchIndex, query: Query) -> Meanings | None:
        if self._embedder is None or not index.embedded.any():
            return None
        texts = [text for text in (query.text, query.focus, query.context) if text]
        try:
            vectors = await asyncio.gather(*map(self._embedder.embed_query, texts))
            unrelated_cosine = await self._embedder.unrelated_cosine()
            if len(vectors[0]) != index.vectors.shape[1]:
                raise EncoderError("Its vectors have changed length. Give the new model a name of its own.")
        except EncoderError as error:
            self._report("embedder", error)
            return None
        self._failing.discard("embedder")
        return Meanings(vectors=dict(zip(texts, vectors, strict=True)), unrelated_cosine=unrelated_cosine)

    async def _judge(self, index: SearchIndex, query: Query, rows: list[int]) -> dict[int, tuple[float, ...]]:
        """The reranker's log-odds for each row, one for each reading of the query."""
        if self._reranker is None or not rows:
            return {}
        texts = [index.passages[row].searched_text for row in rows]
        try:
            by_reading = [await self._reranker.score(reading, texts) for reading in query.readings()]
        except EncoderError as error:
            self._report("reranker", error)
            return {}
        self._failing.discard("reranker")
        return dict(zip(rows, zip(*by_reading, strict=True), strict=True))

    def _report(self, model: str, error: EncoderError) -> None:
        if model not in self._failing:
            self._failing.add(model)
            log.warning("Searching without the %s for now: %s", model, error)


def _evidence(query: Query, match: KeywordMatch, ranking: Ranking, row: int) -> Evidence:
    cosine = float(ranking.cosines[row])
    return Evidence(
        coverage=float(match.coverage[row]),
        known=match.known,
        subject_words=match.subject_words,
        follows_up=bool(query.context),
        cosine=None if math.isnan(cosine) else cosine,
    )


def _fluent_in(knows: Callable[[str], bool]) -> set[str]:
    return {
        language
        for language, words in FUNCTION_WORDS.items()
        if sum(map(knows, words)) >= _FLUENT * len(words)
    }
