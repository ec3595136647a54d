"""The few sentences, steps, rows or lines of code that answer a question."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bots.knowledge.passage import Passage
from bots.knowledge.search.excerpt import Excerpt, leads_on
from bots.knowledge.search.finder import Finder
from bots.knowledge.search.findings import Findings, Said
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.parts import Part, joined, parts_of
from bots.knowledge.search.query import Query

_MAX_SOURCES = 3
# In ranking scores, where a cosine of 0.1 and a few points from the reranker come to about this.
_ANSWERS_TOO = 0.15
_SHORT = 260
_JUDGED_PARTS = 24
# Having all of the question's words counts for as much as this many of the reranker's log-odds.
_COVERAGE_WEIGHT = 5
_HEADING_MATCHES = 0.75


@dataclass(frozen=True, kw_only=True)
class Quotation:
    text: str
    """Markdown, without a title or a link."""
    passages: tuple[Passage, ...]
    """The quoted one, then others that answer too."""
    whole: bool
    """Nothing of the quoted passage was left out."""


@dataclass(frozen=True, kw_only=True)
class _Reading:
    query: Query
    parts: list[Part]
    coverage: list[float]
    heading_matches: bool


async def quote(
    finder: Finder, index: SearchIndex, question: str, findings: Findings, *, history: Sequence[Said] = ()
) -> Quotation:
    """`findings` must have a hit."""
    best, *others = findings.hits
    passage = best.passage
    also = [hit.passage for hit in others if hit.score >= best.score - _ANSWERS_TOO]
    sources = (passage, *also)[:_MAX_SOURCES]
    parts = await asyncio.to_thread(parts_of, passage.text)
    if not parts:
        return Quotation(text=passage.text or passage.title, passages=sources, whole=True)

    reading = await asyncio.to_thread(_read, finder, passage, parts, question, history)
    excerpt = Excerpt(parts)
    is_short = sum(len(part.plain) for part in parts) <= _SHORT and not any(part.header for part in parts)
    scores = [] if is_short or reading.heading_matches else await _scores(finder, reading)
    if any(scores):
        excerpt.take_best(scores)
    else:
        excerpt.take_opening()

    text = joined(parts, excerpt.chosen)
    if len(parts) - 1 in excerpt.chosen and leads_on(parts[-1]):
        text += _what_follows(index, passage)
    return Quotation(text=text, passages=sources, whole=len(excerpt.chosen) == len(parts))


def _read(
    finder: Finder, passage: Passage, parts: list[Part], question: str, history: Sequence[Said]
) -> _Reading:
    """Searches the parts as if they were passages, so that a word which all of them share counts for little."""
    texts = [" ".join(passage.headings), *(part.plain for part in parts)]
    index = SearchIndex([replace(passage, headings=(), text=text) for text in texts])
    query, match = finder.read(index, np.ones(len(texts), bool), question, history)
    heading, *coverage = (match.coverage / (match.known or 1)).tolist()
    return _Reading(
        query=query,
        parts=parts,
        coverage=coverage,
        heading_matches=heading >= _HEADING_MATCHES and match.known >= 0.5,
    )


async def _scores(finder: Finder, reading: _Reading) -> list[float]:
    query, scores = reading.query, [_COVERAGE_WEIGHT * share for share in reading.coverage]
    likeliest = sorted(range(len(scores)), key=lambda place: -scores[place])[:_JUDGED_PARTS]
    texts = [reading.parts[place].plain for place in likeliest]
    judgements = await finder.judge(query.focus or query.text, texts, query.language)
    for place, judgement in zip(likeliest, judgements, strict=False):
        scores[place] += judgement - min(judgements)
    return scores


def _what_follows(index: SearchIndex, passage: Passage) -> str:
    """The start of the next passage, where a long list or code block was parted from its introduction."""
    following = index.after(passage)
    if following is None or following.headings != passage.headings:
        return ""
    parts = parts_of(following.text)
    return "\n\n" + joined(parts, [place for place, part in enumerate(parts) if part.block == parts[0].block])
