"""Ranks the passages that an asker may see, and judges whether the best ones answer."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import TypeVar

from bots.encoders.embedder import Embedder
from bots.encoders.reranker import Reranker
from bots.knowledge.passage import Passage
from bots.knowledge.search.amounts import states_amount
from bots.knowledge.search.confidence import (
    bar_for,
    discount,
    relatedness_of,
    signs_of_quotation,
    signs_of_search,
)
from bots.knowledge.search.findings import Contender, Findings, Hit, Said, WeighedPart
from bots.knowledge.search.fitted import Judgement, Means, Signs, Weights, chance, chances, shipped
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.keywords import KeywordMatch, Mask
from bots.knowledge.search.models import Models
from bots.knowledge.search.query import Query, corrected
from bots.knowledge.search.quoting import quote
from bots.knowledge.search.ranking import Priorities, Ranking, rank
from bots.knowledge.search.subject import Subject
from bots.knowledge.search.synonyms import Synonyms, with_synonyms
from bots.knowledge.search.weighing import weigh_parts
from bots.text.languages import detect, is_foreign
from bots.text.words import words_of

__all__ = ["Finder", "Findings", "Hit", "Said"]

T = TypeVar("T")

# Such a search takes a few milliseconds. In a thread it would take longer, in turns at the interpreter lock.
_QUICK_PASSAGES, _QUICK_CHARACTERS = 20_000, 300
_CONTENDERS = 7
# On a longer message the reranker is slow and hardly changes the order, so it only checks a quotation.
_RERANKED_CHARACTERS = 500
# In ranking scores.
_WITHIN_REACH = 0.4
_RERANK_WEIGHT = 0.06
_SENTENCE_WEIGHT = 0.2
_AMOUNT_BONUS = 0.3
_TASK_BONUS = 0.2


@dataclass(frozen=True, kw_only=True)
class _Search:
    index: SearchIndex
    query: Query
    match: KeywordMatch
    ranking: Ranking


class Finder:
    """Searches an index with whichever of the two models it has."""

    def __init__(
        self, embedder: Embedder | None, reranker: Reranker | None, weights: Weights | None = None
    ) -> None:
        self.models = Models(embedder, reranker)
        self._weights = weights

    def _weights_for(self, means: Means, judgement: Judgement) -> Signs:
        return (shipped() if self._weights is None else self._weights).get(means, {}).get(judgement, {})

    async def weigh_parts(self, means: Means, query: Query, passage: Passage) -> tuple[WeighedPart, ...]:
        models = None if means == "keywords" else self.models
        return tuple(await weigh_parts(models, self._weights_for(means, "part"), query, passage))

    async def find(
        self,
        index: SearchIndex,
        visible: Mask,
        question: str,
        *,
        history: Sequence[Said] = (),
        synonyms: Synonyms | None = None,
        priorities: Priorities | None = None,
        limit: int = 10,
        thorough: bool = True,
    ) -> Findings:
        """Without `thorough` no passage gets a closer look, since a chat model will read them anyway."""
        if not visible.any() or not any(map(str.isalnum, question)):
            return Findings()
        is_quick = len(visible) <= _QUICK_PASSAGES and len(question) <= _QUICK_CHARACTERS
        run = _at_once if is_quick else asyncio.to_thread
        query, match = await run(partial(self._read, index, visible, question, history, synonyms or {}))
        width = index.vectors.shape[1]
        meanings = await self.models.meanings(query.texts(), query.language, width) if width else None
        ranking = await run(
            partial(rank, index, visible, query, match, meanings, priorities, max(limit, _CONTENDERS))
        )
        findings = Findings(
            query=query,
            language=index.keywords.main_language,
            foreign=match.known < 0.5 and is_foreign(words_of(query.text), index.keywords.main_language),
        )
        if not ranking.rows:
            return findings
        means: Means = "keywords" if math.isnan(ranking.cosines[ranking.rows[0]]) else "embedder"
        signs = signs_of_search(query, match, ranking, int(visible.sum()))
        findings = replace(
            findings,
            hits=tuple(
                Hit(passage=index.passages[row], score=float(ranking.scores[row])) for row in ranking.rows
            ),
            relatedness=relatedness_of(self._weights_for(means, "related"), signs, means),
            confidence=chance(self._weights_for(means, "first"), signs),
            bar=bar_for(query, signs, means),
            means=means,
            signs=signs,
        )
        if thorough:
            search = _Search(index=index, query=query, match=match, ranking=ranking)
            is_short = len(query.text) <= _RERANKED_CHARACTERS
            closer = await self._look_closer(search, findings, reranks=is_short)
            needs_check = closer.answers and not is_short
            findings = await self._look_closer(search, findings, reranks=True) if needs_check else closer
        return replace(findings, hits=findings.hits[:limit])

    def _read(
        self, index: SearchIndex, visible: Mask, question: str, history: Sequence[Said], synonyms: Synonyms
    ) -> tuple[Query, KeywordMatch]:
        """The question with its typos mended, and its keywords' matches."""
        language = index.keywords.main_language

        def is_used(phrase: str) -> bool:
            return index.keywords.match(words_of(phrase), language, visible, loosely=False).known > 0.99

        query = Query.read(question, history, language)
        query = query.edited(lambda text: with_synonyms(text, synonyms, language, is_used))
        match = index.keywords.match(words_of(query.text), query.language, visible)
        best = int(match.scores.argmax())
        if match.coverage[best] >= 0.5 and not detect(words_of(query.text)):
            # Too short to tell, so it is in the language of the passage that has most of its words.
            query = replace(query, language=index.keywords.languages[best])
        typos = {word: meant for word, meant in match.typos.items() if self.models.misspelt(word)}
        return query.edited(lambda text: corrected(text, typos)), match

    async def _look_closer(self, search: _Search, findings: Findings, *, reranks: bool) -> Findings:
        """Reranks the first few hits, weighs their parts, and judges the quotation that they would give."""
        query, ranking, subject = search.query, search.ranking, Subject(search.query)
        least = findings.hits[0].score - _WITHIN_REACH
        close = [hit for hit in findings.hits[:_CONTENDERS] if hit.score >= least]
        rows = ranking.rows[: len(close)]
        texts = [hit.passage.searched_text for hit in close if reranks]
        judged = await asyncio.gather(
            *(self.models.judge(each, texts, query.language) for each in query.readings())
        )
        means: Means = "both" if all(judged) and findings.means == "embedder" else findings.means
        judgements = list(zip(*judged, strict=True)) if all(judged) else [(0.0,)] * len(close)
        other_cosines = await self._other_cosines(search, rows) if means != "keywords" else {}
        weighed = await asyncio.gather(*(self.weigh_parts(means, query, hit.passage) for hit in close))
        contenders, gains = [], []
        for hit, row, judgement, parts in zip(close, rows, judgements, weighed, strict=False):
            passage = hit.passage
            signs = {
                "score": hit.score,
                "cosine": ranking.likeness(row),
                "other_cosine": other_cosines.get(row, 0),
                "part_cosine": max((each.signs["own_cosine"] for each in parts), default=0),
                "coverage": float(search.match.coverage[row]),
                "judgement": fmean(judgement) / 10,
                "own_judgement": judgement[0] / 10,
                "length": math.log(len(passage.text) + 50),
                "has_amount": query.wants_number and states_amount(passage.text, query.text),
                "code": {True: 1, None: 0, False: -1}[query.has_code_in(passage.searched_text)],
                "is_task": subject.is_task_of(passage),
            }
            following = search.index.after(row)
            contenders.append(
                Contender(passage=passage, chance=0, signs=signs, parts=parts, following=following)
            )
            gains.append(_gain(query, signs))
        likely = chances(self._weights_for(means, "passage"), [each.signs for each in contenders])
        contenders = [replace(each, chance=own) for each, own in zip(contenders, likely, strict=True)]
        contenders.sort(key=lambda each: -each.chance)
        # Counted from the least of them, so that none sinks below passages that got no closer look.
        raised = [
            replace(hit, score=hit.score + gain - min(gains)) for hit, gain in zip(close, gains, strict=True)
        ]
        quotation = quote(query, contenders)
        signs = {**findings.signs, **signs_of_quotation(query, contenders, quotation)}
        return replace(
            findings,
            hits=(*sorted(raised, key=lambda hit: -hit.score), *findings.hits[len(close) :]),
            contenders=tuple(contenders),
            confidence=chance(self._weights_for(means, query.manner), signs) * discount(signs)
            if quotation
            else 0,
            means=means,
            signs=signs,
        )

    async def _other_cosines(self, search: _Search, rows: list[int]) -> dict[int, float]:
        """With the question inside a story, or with the message joined to the one before it."""
        reading, vectors = search.query.readings()[-1], search.index.vectors[rows]
        width = vectors.shape[1]
        meanings = await self.models.meanings([reading], search.query.language, width) if width else None
        return dict(zip(rows, meanings.cosines(reading, vectors).tolist(), strict=True)) if meanings else {}


async def _at_once(work: Callable[[], T], /) -> T:
    return work()


def _gain(query: Query, signs: Mapping[str, float]) -> float:
    """What the closer look adds to a passage's score."""
    gain = _RERANK_WEIGHT * 10 * signs["judgement"] + _SENTENCE_WEIGHT * signs["part_cosine"]
    if query.leans or query.focus:
        return gain
    return gain + _AMOUNT_BONUS * signs["has_amount"] + _TASK_BONUS * signs["is_task"]
