"""The first, fast ranking: keywords and embeddings, of the message and of the conversation."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bots.knowledge.passage import Passage
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.keywords import KeywordMatch, Mask, Scores
from bots.knowledge.search.models import Meanings
from bots.knowledge.search.query import Query
from bots.knowledge.search.subject import Subject
from bots.text.sentences import sentences_of
from bots.text.words import words_of

# Scores are in cosines. All weights were tuned on the sets in docs/benchmarks.md together.
_KEYWORD_WEIGHT = 0.3
_COVERAGE_WEIGHT = 0.15
_HEADING_BONUS = 0.25
_FOCUS_SHARE = 0.35
_CONTEXT_WEIGHT = 0.6
_CONTEXT_WEIGHT_IF_LEANING = 1.2
# The passage that was just quoted matches the conversation perfectly. Levelling that off lets the
# conversation choose among passages that fit the message, without holding it to the old subject.
_CONTEXT_CEILING = 0.8
# For a passage without a vector: the cosine of a good match, if its keywords are the best.
_ASSUMED_COSINE = 0.5
_PRIORITY_WEIGHT = 0.1
_ALREADY_GIVEN = 0.4

Priorities: TypeAlias = NDArray[np.int8]
"""For each passage: 1 for high, 0 for normal and -1 for low."""


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """The rows of an index that fit a query best."""

    rows: list[int]
    """Best first."""
    scores: Scores
    cosines: Scores
    """With the message alone. NaN without a vector."""

    def likeness(self, row: int) -> float:
        """The cosine, or 0 without a vector."""
        return 0.0 if math.isnan(cosine := self.cosines[row]) else float(cosine)


def rank(
    index: SearchIndex,
    visible: Mask,
    query: Query,
    match: KeywordMatch,
    meanings: Meanings | None,
    priorities: Priorities | None,
    limit: int,
) -> Ranking:
    # A persona's documents mostly lie together, and reading vectors is most of a search.
    span = slice(int(visible.argmax()), len(visible) - int(visible[::-1].argmax()))

    def cosines_with(text: str) -> Scores:
        cosines = np.full(len(visible), np.nan, np.float32)
        if meanings is not None:
            np.copyto(cosines[span], meanings.cosines(text, index.vectors[span]), where=index.embedded[span])
        return cosines

    def relevance_to(text: str, *, loosely: bool) -> Scores:
        keywords = index.keywords.match(words_of(text), query.language, visible, loosely=loosely)
        return _blend(keywords, cosines_with(text))

    cosines = cosines_with(query.text)
    scores = _blend(match, cosines)
    if query.focus:
        scores += _FOCUS_SHARE * (relevance_to(query.focus, loosely=True) - scores)
    scores += _COVERAGE_WEIGHT * match.coverage
    if query.context:
        context = relevance_to(query.context, loosely=False)
        if query.leans and meanings is None:
            # Keywords alone give nearly all to the passage just quoted, and little to others on its subject.
            context = np.sqrt(context)
        weight = _CONTEXT_WEIGHT_IF_LEANING if query.leans else _CONTEXT_WEIGHT
        scores += weight * _CONTEXT_CEILING * np.tanh(context / _CONTEXT_CEILING)
    rows = np.flatnonzero(visible & ((scores > 0) | ~np.isnan(cosines)))
    if priorities is not None:
        scores += np.float32(_PRIORITY_WEIGHT) * priorities
    if len(rows) > limit:
        rows = np.sort(rows[np.argpartition(-scores[rows], limit)[:limit]])
    if not query.personal:
        subject = Subject(query)
        scores[[row for row in rows if subject.is_heading_of(index.passages[row])]] += _HEADING_BONUS
    if query.leans and match.known:
        # "And for staff?" asks for something else than the guests' passage, which has no word of it.
        stale = [row for row in rows if not match.coverage[row] and _was_quoted(index.passages[row], query)]
        scores[stale] -= _ALREADY_GIVEN
    return Ranking(
        rows=rows[np.argsort(-scores[rows], kind="stable")].tolist(), scores=scores, cosines=cosines
    )


def _was_quoted(passage: Passage, query: Query) -> bool:
    return any(len(each) > 20 and query.was_given(each) for each in sentences_of(passage.text))


def _blend(keywords: KeywordMatch, cosines: Scores) -> Scores:
    """Unlike z-scores, this means the same among five passages as among 100,000."""
    share = keywords.scores / (keywords.scores.max() or 1)
    return np.where(np.isnan(cosines), _ASSUMED_COSINE * share, cosines) + np.float32(_KEYWORD_WEIGHT) * share
