"""The part of a passage that answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from bots.knowledge.passage import Passage
from bots.knowledge.search.finder import Finder
from bots.knowledge.search.findings import Findings, Said
from bots.knowledge.search.index import SearchIndex


@dataclass(frozen=True, kw_only=True)
class Quotation:
    text: str
    passages: tuple[Passage, ...]
    whole: bool


async def quote(
    finder: Finder, index: SearchIndex, question: str, findings: Findings, *, history: Sequence[Said] = ()
) -> Quotation:
    best = findings.hits[0].passage
    return Quotation(text=best.text, passages=(best,), whole=True)
