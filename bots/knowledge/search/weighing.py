"""A closer look at a passage: which of its parts is the one that answers."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from statistics import fmean

from bots.knowledge.passage import Passage
from bots.knowledge.search.amounts import states_amount
from bots.knowledge.search.excerpt import leads_on, points_elsewhere
from bots.knowledge.search.findings import WeighedPart
from bots.knowledge.search.fitted import Signs, chances
from bots.knowledge.search.models import Models
from bots.knowledge.search.parts import Part, parts_of
from bots.knowledge.search.query import Query
from bots.knowledge.search.subject import Subject
from bots.text.words import words_of

_EMBEDDED_PARTS = 16
_ECHO = 0.75
_ECHO_WORDS = 3
# What follows an error in a manual is its cause, and then its fix.
_AFTER_AN_ECHO = 2


async def weigh_parts(
    models: Models | None, weights: Signs, query: Query, passage: Passage
) -> list[WeighedPart]:
    parts, subject = parts_of(passage.text), Subject(query)
    if not parts:
        return []
    said, stems = subject.stems(query.text), [subject.stems(part.plain) for part in parts]
    coverage = _coverage(said, stems)
    cosines = await _cosines(models, query, parts, coverage)
    signs = [
        {
            "cosine": cosines[place] - max(cosines),
            "own_cosine": cosines[place],
            "coverage": coverage[place] - max(coverage),
            "own_coverage": coverage[place],
            "length": math.log(len(part.plain) + 10),
            "is_code": part.kind == "code",
            "is_row": part.kind == "row",
            "leads_on": leads_on(part),
            "has_amount": query.wants_number and states_amount(part.plain, query.text),
            "has_code": bool(query.codes and query.codes.intersection(words_of(part.plain))),
        }
        for place, part in enumerate(parts)
    ]
    echoes = [
        (part.kind == "code" or bool(query.paste))
        and len(own) >= _ECHO_WORDS
        and len(own & said) >= _ECHO * len(own)
        for part, own in zip(parts, stems, strict=True)
    ]
    likely = _passed_on(chances(weights, signs), echoes)
    return [
        WeighedPart(part=part, chance=0 if points_elsewhere(part) else chance, signs=own, echoes=echo)
        for part, chance, own, echo in zip(parts, likely, signs, echoes, strict=True)
    ]


def _coverage(asked: frozenset[str], parts: Sequence[frozenset[str]]) -> list[float]:
    """Each part's share of the message's words. A word that many of them have counts for little."""
    shared = [sorted(asked & each) for each in parts]
    holders = Counter(chain.from_iterable(shared))
    return [sum(1 / holders[stem] for stem in each) / (len(asked) or 1) for each in shared]


async def _cosines(
    models: Models | None, query: Query, parts: Sequence[Part], coverage: Sequence[float]
) -> list[float]:
    """All zero without an embedder. In a long list, only the entries with most of the words are read."""
    read = sorted(range(len(parts)), key=lambda place: -coverage[place])[:_EMBEDDED_PARTS]
    texts = [parts[place].plain for place in read]
    by_reading = [await models.cosines(each, texts, query.language) for each in query.readings() if models]
    found = dict(zip(read, map(fmean, zip(*by_reading, strict=False)), strict=False))
    return [found.get(place, 0.0) for place in range(len(parts))]


def _passed_on(likely: Sequence[float], echoes: Sequence[bool]) -> list[float]:
    """The member's own error is the right place, but the answer is what the page says about it."""
    moved = [0 if echo else chance for chance, echo in zip(likely, echoes, strict=True)]
    for place in (place for place, echo in enumerate(echoes) if echo):
        heirs = [other for other in range(place + 1, len(echoes)) if not echoes[other]][:_AFTER_AN_ECHO]
        for heir in heirs:
            moved[heir] += likely[place] / len(heirs)
    return moved
