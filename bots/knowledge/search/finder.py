"""Ranks the passages that an asker may see, and judges whether the best one answers."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from bots.encoders.embedder import Embedder
from bots.encoders.reranker import Reranker
from bots.knowledge.passage import Passage
from bots.knowledge.search.amounts import states_amount
from bots.knowledge.search.confidence import Evidence
from bots.knowledge.search.findings import Findings, Hit, Said
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.keywords import KeywordMatch, Mask
from bots.knowledge.search.languages import detect
from bots.knowledge.search.models import Models
from bots.knowledge.search.query import Query, corrected
from bots.knowledge.search.ranking import Ranking, rank
from bots.knowledge.search.subject import Subject
from bots.knowledge.search.words import words_of

__all__ = ["Finder", "Findings", "Hit", "Said"]

# Tuned on the sets in docs/search.md together.
_RERANKED = 8
_RERANK_WEIGHT = 0.06
_WITHIN_REACH = 0.3
# About 200 ms of reranking, which reads some 1,300 characters of a pair.
_RERANKED_CHARACTERS, _PAIR_CHARACTERS = 10_000, 1300
_CLOSER_SENTENCES = 6
_FINALISTS, _FINALIST_SENTENCES = 5, 2
_SENTENCE_WEIGHT = 0.035
_AMOUNT_BONUS = 0.3
_TASK_BONUS = 0.2
# The confidences between which a closer look can change `plausible`, and `answers`.
_DOUBTFULLY_PLAUSIBLE = (0.03, 0.2)
_DOUBTFULLY_ANSWERING = (0.02, 0.9)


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
            has_code=self.query.has_code_in(self.index.passages[row].searched_text),
        )

    def checked(self, evidence: Evidence, order: Sequence[int], scores: Mapping[int, float]) -> Evidence:
        """With what only matters if the first of `order` is to be quoted."""
        passages = self.index.passages
        best = passages[order[0]]
        section = (best.document, best.headings)
        rivals = (row for row in order if (passages[row].document, passages[row].headings) != section)
        rival = next(rivals, None)
        return replace(
            evidence,
            lacks_amount=self.query.wants_number and not states_amount(best.text, self.query.text),
            lead=None if rival is None else scores[order[0]] - scores[rival],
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
        self.models = Models(embedder, reranker)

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
        by_reading = [await self.models.judge(reading, texts, query.language) for reading in query.readings()]
        judged = dict(zip(rows, zip(*by_reading, strict=True), strict=True)) if all(by_reading) else {}

        scores = {row: float(search.ranking.scores[row]) for row in search.ranking.rows}
        # Counted from the worst of them, so that none sinks below passages that were not reranked.
        worst = min(map(fmean, judged.values()), default=0)
        for row, judgements in judged.items():
            scores[row] += _RERANK_WEIGHT * (fmean(judgements) - worst)
        if not (query.leans or query.focus):
            for row in _finalists({row: scores[row] for row in judged}):
                scores[row] += await self._merit(query, index.passages[row], judged[row][0])
        order = sorted(scores, key=lambda row: -scores[row])

        evidence = search.evidence(order[0], judged.get(order[0], ()))
        if thorough:
            evidence = search.checked(evidence, order, scores)
        if thorough and evidence.cosine is not None and _deserves_closer_look(evidence):
            # One sentence may answer in a passage that is mostly about other things.
            sentences = Subject(query).likeliest_sentences(index.passages[order[0]], _CLOSER_SENTENCES)
            cosines = await self.models.cosines(query.focus or query.text, sentences, query.language)
            evidence = replace(evidence, cosine=max([evidence.cosine, *cosines]))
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
        if match.coverage[best] >= 0.5 and not detect(words_of(query.text)):
            # Too short to tell, so it is in the language of the passage that has most of its words.
            query = replace(query, language=index.keywords.languages[best])
        typos = {word: meant for word, meant in match.typos.items() if self.models.misspelt(word)}
        return replace(query, text=corrected(query.text, typos), focus=corrected(query.focus, typos)), match

    async def _merit(self, query: Query, passage: Passage, judgement: float) -> float:
        """Signs that a passage holds the very fact, where several are on the subject."""
        subject = Subject(query)
        heading = " › ".join(passage.headings[-2:])
        texts = [f"{heading}\n{each}" for each in subject.likeliest_sentences(passage, _FINALIST_SENTENCES)]
        best = max([judgement, *await self.models.judge(query.text, texts, query.language)])
        return (
            _SENTENCE_WEIGHT * (best - judgement)
            + _AMOUNT_BONUS * (query.wants_number and states_amount(passage.text, query.text))
            + _TASK_BONUS * subject.is_task_of(passage)
        )

    async def _search(
        self, index: SearchIndex, visible: Mask, question: str, history: Sequence[Said], limit: int
    ) -> _Search | None:
        if not visible.any() or not any(map(str.isalnum, question)):
            return None
        query, match = await asyncio.to_thread(self.read, index, visible, question, history)
        texts = [query.text, *filter(None, (query.focus, query.context))]
        width = index.vectors.shape[1]
        meanings = await self.models.meanings(texts, query.language, width) if width else None
        ranking = await asyncio.to_thread(rank, index, visible, query, match, meanings, limit)
        if not ranking.rows:
            return None
        return _Search(index=index, query=query, match=match, ranking=ranking, passages=int(visible.sum()))


def _finalists(scores: Mapping[int, float]) -> list[int]:
    """Empty if one row leads clearly."""
    order = sorted(scores, key=lambda row: -scores[row])[:_FINALISTS]
    close = [row for row in order if scores[row] > scores[order[0]] - _WITHIN_REACH]
    return close if len(close) > 1 else []


def _deserves_closer_look(evidence: Evidence) -> bool:
    """A long list can have the question's words in one entry, and still no likeness as a whole."""
    least, most = _DOUBTFULLY_ANSWERING
    return _is_between(evidence, (0 if evidence.coverage >= 0.5 else least, most))


def _is_between(evidence: Evidence, bounds: tuple[float, float]) -> bool:
    return bounds[0] < evidence.confidence < bounds[1]
