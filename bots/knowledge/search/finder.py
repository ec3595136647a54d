"""Ranks the passages that an asker may see, and judges whether the best one answers."""

import asyncio
import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from bots.encoders.embedder import Embedder, EncoderError
from bots.encoders.reranker import Reranker
from bots.knowledge.passage import Passage, without_addresses
from bots.knowledge.search.confidence import Evidence
from bots.knowledge.search.findings import Findings, Hit, Said
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.keywords import KeywordMatch, Mask
from bots.knowledge.search.languages import FUNCTION_WORDS
from bots.knowledge.search.query import Query, corrected
from bots.knowledge.search.ranking import Meanings, Ranking, rank
from bots.knowledge.search.sentences import sentences_of
from bots.knowledge.search.words import words_of

__all__ = ["Finder", "Findings", "Hit", "Said"]

log = logging.getLogger(__name__)

# Tuned on the sets in docs/search.md together.
_RERANKED = 8
_RERANK_WEIGHT = 0.06
_WITHIN_REACH = 0.3
# About 200 ms of reranking, which reads some 1,300 characters of a pair.
_RERANKED_CHARACTERS, _PAIR_CHARACTERS = 10_000, 1300
_JUDGED_SENTENCES = 20
# The confidences between which a closer look can change `plausible`, and `answers`.
_DOUBTFULLY_PLAUSIBLE = (0.04, 0.25)
_DOUBTFULLY_ANSWERING = (0.15, 0.9)
# Of a language's function words. English MiniLM knows half of the German ones; a multilingual model, most.
_FLUENT = 0.7


@dataclass(frozen=True, kw_only=True)
class _Search:
    index: SearchIndex
    query: Query
    match: KeywordMatch
    ranking: Ranking
    passages: int

    def evidence(self, row: int, judgements: tuple[float, ...] = ()) -> Evidence:
        cosine = float(self.ranking.cosines[row])
        return Evidence(
            query=self.query,
            passages=self.passages,
            subject_words=self.match.subject_words,
            coverage=float(self.match.coverage[row]),
            cosine=None if math.isnan(cosine) else cosine,
            judgements=judgements,
        )

    def worth_reranking(self, *, thorough: bool) -> list[int]:
        """The rows that could still come first, as many as there is time for."""
        ranked, scores = self.ranking.rows, self.ranking.scores
        if not thorough:
            return ranked[:1] if _is_between(self.evidence(ranked[0]), _DOUBTFULLY_PLAUSIBLE) else []
        rows: list[int] = []
        characters = 0
        for row in ranked[:_RERANKED]:
            length = len(self.index.passages[row].searched_text)
            characters += sum(min(len(text) + length, _PAIR_CHARACTERS) for text in self.query.readings())
            if characters > _RERANKED_CHARACTERS or scores[row] < scores[ranked[0]] - _WITHIN_REACH:
                break
            rows.append(row)
        return rows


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
        search = await self._search(index, visible, question, history, max(limit, _RERANKED))
        if search is None:
            return Findings()
        query = search.query
        rows = search.worth_reranking(thorough=thorough)
        texts = [index.passages[row].searched_text for row in rows]
        by_reading = [await self.judge(reading, texts, query.language) for reading in query.readings()]
        judged = dict(zip(rows, zip(*by_reading, strict=True), strict=True)) if all(by_reading) else {}

        scores = {row: float(search.ranking.scores[row]) for row in search.ranking.rows}
        # Counted from the worst of them, so that none sinks below passages that were not reranked.
        worst = min(map(fmean, judged.values()), default=0)
        for row, judgements in judged.items():
            scores[row] += _RERANK_WEIGHT * (fmean(judgements) - worst)
        order = sorted(scores, key=lambda row: -scores[row])

        evidence = search.evidence(order[0], judged.get(order[0], ()))
        if thorough and judged and _is_between(evidence, _DOUBTFULLY_ANSWERING):
            sentences = await self.judge(query.text, _sentences(index.passages[order[0]]), query.language)
            evidence = replace(evidence, best_sentence=max(sentences, default=None))
        return Findings(
            hits=tuple(Hit(passage=index.passages[row], score=scores[row]) for row in order[:limit]),
            confidence=evidence.confidence,
            answers=evidence.answers,
            plausible=evidence.plausible,
        )

    def read(
        self, index: SearchIndex, visible: Mask, question: str, history: Sequence[Said]
    ) -> tuple[Query, KeywordMatch]:
        """The question with its typos mended, and its keywords' matches."""
        query = Query.read(question, history, index.keywords.main_language)
        match = index.keywords.match(words_of(query.text), query.language, visible)
        best = int(match.scores.argmax())
        if match.coverage[best] >= 0.5:
            # A passage that shares most of a question's words tells its language best.
            query = replace(query, language=index.keywords.languages[best])
        # A word that a model knows is no typo, however close it is to one in the documents.
        model = self._reranker or self._embedder
        typos = {word: meant for word, meant in match.typos.items() if model and not model.knows(word)}
        return replace(query, text=corrected(query.text, typos), focus=corrected(query.focus, typos)), match

    async def judge(self, question: str, texts: Sequence[str], language: str) -> list[float]:
        """The reranker's log-odds that each text answers. Empty if there is no reranker for the language."""
        if self._reranker is None or language not in self._reranked_languages or not texts:
            return []
        try:
            judgements = await self._reranker.score(question, texts)
        except EncoderError as error:
            self._report("reranker", error)
            return []
        self._failing.discard("reranker")
        return judgements

    async def _search(
        self, index: SearchIndex, visible: Mask, question: str, history: Sequence[Said], limit: int
    ) -> _Search | None:
        if not visible.any() or not any(map(str.isalnum, question)):
            return None
        query, match = await asyncio.to_thread(self.read, index, visible, question, history)
        meanings = await self._meanings(index, query)
        ranking = await asyncio.to_thread(rank, index, visible, query, match, meanings, limit)
        if not ranking.rows:
            return None
        return _Search(index=index, query=query, match=match, ranking=ranking, passages=int(visible.sum()))

    async def _meanings(self, index: SearchIndex, query: Query) -> Meanings | None:
        if not self._embedder or query.language not in self._embedded_languages or not index.embedded.any():
            return None
        texts = [query.text, *filter(None, (query.focus, query.context))]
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

    def _report(self, model: str, error: EncoderError) -> None:
        if model not in self._failing:
            self._failing.add(model)
            log.warning("Searching without the %s for now: %s", model, error)


def _is_between(evidence: Evidence, bounds: tuple[float, float]) -> bool:
    return bounds[0] < evidence.confidence < bounds[1]


def _sentences(passage: Passage) -> list[str]:
    # A FAQ entry's "Yes, you can." answers only together with its question.
    asked = [heading for heading in passage.headings[-1:] if heading.endswith("?")]
    sentences = sentences_of(without_addresses(passage.text))
    return asked + sorted(sentences, key=len)[-_JUDGED_SENTENCES:]


def _fluent_in(knows: Callable[[str], bool]) -> set[str]:
    return {
        language
        for language, words in FUNCTION_WORDS.items()
        if sum(map(knows, words)) >= _FLUENT * len(words)
    }
