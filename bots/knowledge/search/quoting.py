"""The few sentences, steps, rows or lines of code that answer a question."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from unicodedata import east_asian_width

import numpy as np

from bots.knowledge.passage import Passage, without_addresses
from bots.knowledge.search.amounts import states_amount
from bots.knowledge.search.excerpt import Excerpt, leads_on
from bots.knowledge.search.finder import Finder
from bots.knowledge.search.findings import Findings, Hit, Said
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.search.languages import ENGLISH, detect
from bots.knowledge.search.parts import Part, joined, parts_of
from bots.knowledge.search.query import Query
from bots.knowledge.search.subject import Subject
from bots.knowledge.search.words import words_of

_MAX_SOURCES = 3
# In ranking scores, where a cosine of 0.1 and a few points from the reranker come to about this.
_ANSWERS_TOO = 0.15
_SECOND_MARGIN = 1
_NEW_WORDS = 0.2
# In characters.
_SHORT = 500
_CURT = 200
_SECOND = 700
_STUB = 120
_JUDGED_PARTS = 16
# What each sign that a part answers is worth. Settled by reading answers from two real handbooks.
_JUDGEMENT_WEIGHT = 0.6
_COSINE_WEIGHT = 10
_COVERAGE_WEIGHT = 4
_LEAD_BONUS = 2
_NUMBER_BONUS = 4
_DENIAL_PENALTY = 5
_HEADING_MATCHES = 0.75


@dataclass(frozen=True, kw_only=True)
class Quotation:
    text: str
    """Markdown, without a title or a link. Lines from a second passage come under its heading."""
    passages: tuple[Passage, ...]
    """The quoted one, then others that answer too."""
    whole: bool
    """Nothing of the quoted passage was left out."""


@dataclass(frozen=True, kw_only=True)
class _Reading:
    query: Query
    parts: list[Part]
    coverage: list[float]
    in_heading: float
    """The headings' share of those words of the question that the passage has."""
    heading_matches: bool
    coded: list[int]
    """The parts that have an error code or a flag from the question."""


async def quote(
    finder: Finder, index: SearchIndex, question: str, findings: Findings, *, history: Sequence[Said] = ()
) -> Quotation:
    """`findings` must have a hit."""
    best = findings.hits[0]
    by_title: dict[tuple[str, str], Hit] = {}
    for hit in findings.hits:
        if hit.score >= best.score - _ANSWERS_TOO:
            by_title.setdefault((hit.passage.document, hit.passage.title), hit)
    sources = list(by_title.values())[:_MAX_SOURCES]
    text, whole = await _quoted(finder, index, best.passage, question, history)
    # A short section on a special case can outscore the general rule beside it.
    if len(sources) > 1 and sources[1].passage.document == best.passage.document and len(text) <= _CURT:
        rival = sources[1].passage
        second, _ = await _quoted(finder, index, rival, question, history)
        if await _adds_to(finder, question, text, second):
            text += f"\n\n**{' › '.join(rival.headings[-2:])}**\n\n{second}"
    return Quotation(text=text, passages=tuple(hit.passage for hit in sources), whole=whole)


async def _quoted(
    finder: Finder, index: SearchIndex, passage: Passage, question: str, history: Sequence[Said]
) -> tuple[str, bool]:
    """The quotation, and whether it is the whole passage."""
    parts = await asyncio.to_thread(parts_of, passage.text)
    if not parts:
        return passage.text or passage.title, True

    reading = await asyncio.to_thread(_read, finder, passage, parts, question, history)
    excerpt = Excerpt(parts)
    if reading.coded:
        excerpt.take_all(reading.coded)
    elif (
        not reading.heading_matches and not _is_short(parts) and any(scores := await _scores(finder, reading))
    ):
        if reading.query.wants_list and reading.in_heading > 0:
            excerpt.take_first_list()
        excerpt.take_best(scores)
    else:
        excerpt.take_opening()

    text = joined(parts, excerpt.chosen)
    following = index.after(passage)
    if following and len(parts) - 1 in excerpt.chosen and _only_introduces(passage, reading, following):
        text += await asyncio.to_thread(_opening, following, titled=following.headings != passage.headings)
    return text, len(excerpt.chosen) == len(parts)


async def _adds_to(finder: Finder, question: str, first: str, second: str) -> bool:
    """It is short, it says something else, and the reranker likes it about as much."""
    first, second = without_addresses(first), without_addresses(second)
    words = set(words_of(second))
    if len(second) > _SECOND or len(words - set(words_of(first))) <= _NEW_WORDS * len(words):
        return False
    judgements = await finder.models.judge(question, [first, second], detect(list(words)) or ENGLISH)
    return bool(judgements) and judgements[1] >= judgements[0] - _SECOND_MARGIN


def _read(
    finder: Finder, passage: Passage, parts: list[Part], question: str, history: Sequence[Said]
) -> _Reading:
    """Searches the parts like passages, so that a word which all of them share counts for little."""
    texts = [" ".join(passage.headings), *(part.plain for part in parts)]
    index = SearchIndex([replace(passage, headings=(), text=text) for text in texts])
    query, match = finder.read(index, np.ones(len(texts), bool), question, history)
    heading, *coverage = (match.coverage / (match.known or 1)).tolist()
    coded = [place for place, part in enumerate(parts) if not query.codes.isdisjoint(words_of(part.plain))]
    return _Reading(
        query=query,
        parts=parts,
        coverage=coverage,
        in_heading=heading,
        heading_matches=(heading >= _HEADING_MATCHES and match.known >= 0.5)
        or Subject(query).is_task_of(passage),
        coded=coded if query.codes.isdisjoint(words_of(texts[0])) else [],
    )


def _is_short(parts: Sequence[Part]) -> bool:
    """A Chinese, Japanese or Korean character says about as much as three letters."""
    size = sum(3 if east_asian_width(letter) == "W" else 1 for part in parts for letter in part.plain)
    return size <= _SHORT and not any(part.header for part in parts)


async def _scores(finder: Finder, reading: _Reading) -> list[float]:
    """All zero if nothing tells the parts apart."""
    query, scores = reading.query, [_COVERAGE_WEIGHT * share for share in reading.coverage]
    question = query.focus or query.text
    likeliest = sorted(range(len(scores)), key=lambda place: -scores[place])[:_JUDGED_PARTS]
    texts = [reading.parts[place].plain for place in likeliest]
    for weight, opinions in (
        (_JUDGEMENT_WEIGHT, await finder.models.judge(question, texts, query.language)),
        (_COSINE_WEIGHT, await finder.models.cosines(question, texts, query.language)),
    ):
        for place, opinion in zip(likeliest, opinions, strict=False):
            scores[place] += weight * (opinion - min(opinions))
    if not any(scores):
        return scores
    for place, part in enumerate(reading.parts):
        # Writers put the rule first and the exceptions after it.
        if scores[place] and part.kind != "row":
            scores[place] += _LEAD_BONUS / (place + 1)
        scores[place] += _NUMBER_BONUS * (query.wants_number and states_amount(part.plain, question))
        scores[place] -= _DENIAL_PENALTY * (query.wants_method and part.denies)
    return scores


def _only_introduces(passage: Passage, reading: _Reading, following: Passage) -> bool:
    """A long list was parted from its introduction, or one line stands above the real sections."""
    last = reading.parts[-1]
    if following.headings == passage.headings:
        return leads_on(last)
    is_stub = len(reading.parts) == 1 and last.kind == "sentence" and len(last.plain) <= _STUB
    return (
        following.headings[:-1] == passage.headings and is_stub and (reading.in_heading > 0 or leads_on(last))
    )


def _opening(passage: Passage, *, titled: bool) -> str:
    parts = parts_of(passage.text)
    excerpt = Excerpt(parts)
    excerpt.take_opening()
    return (f"\n\n**{passage.headings[-1]}**" if titled else "") + f"\n\n{joined(parts, excerpt.chosen)}"
