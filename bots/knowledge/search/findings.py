"""What comes out of a search."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Self

from bots.knowledge.passage import Passage
from bots.knowledge.search.fitted import Means, Signs
from bots.knowledge.search.parts import Part
from bots.knowledge.search.query import Query, Said
from bots.text.languages import ENGLISH

__all__ = ["Contender", "Findings", "Hit", "Said", "WeighedPart"]

# Where the fitted chances are cut. docs/benchmarks.md says which data guided them.
_PROMISING_FROM = 0.25
SUGGESTED_FROM = 0.3
READ_FROM = 0.08


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A passage that was found."""

    passage: Passage
    score: float
    """Comparable within one search only."""


@dataclass(frozen=True, kw_only=True)
class WeighedPart:
    """A sentence, step, row or code block, and how likely it is the one that answers within its passage."""

    part: Part
    chance: float
    signs: Signs
    echoes: bool = False
    """It only repeats what the member pasted or wrote."""


@dataclass(frozen=True, kw_only=True)
class Contender:
    """One of the best hits after a closer look, and how likely it is the one that answers."""

    passage: Passage
    chance: float
    signs: Signs
    parts: tuple[WeighedPart, ...]
    following: Passage | None = None
    """The next passage of its document."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The passages that a search found, and how far they can be trusted."""

    hits: tuple[Hit, ...] = ()
    contenders: tuple[Contender, ...] = ()
    """The likeliest first. Only a thorough search has them."""
    relatedness: float = 0
    """From 0 to 1: that the message is about the documents' subjects at all."""
    confidence: float = 0
    """From 0 to 1: that a quotation would answer or, after a quick search, that the first hit does."""
    bar: float = 0.5
    """The confidence from which it is quoted."""
    query: Query | None = None
    language: str = ENGLISH
    """Of most of the documents."""
    foreign: bool = False
    """The message is in a language that the documents are not."""
    means: Means = "keywords"
    signs: Signs = field(default_factory=dict)
    """What the two chances were worked out from."""

    def narrowed_to(self, passages: Collection[Passage]) -> Self:
        return replace(
            self,
            hits=tuple(hit for hit in self.hits if hit.passage in passages),
            contenders=tuple(each for each in self.contenders if each.passage in passages),
        )

    @property
    def answers(self) -> bool:
        """Sure enough to quote."""
        return self.on_subject and self.confidence >= self.bar

    @property
    def promising(self) -> bool:
        """Good enough not to look elsewhere."""
        return self.on_subject and self.confidence >= _PROMISING_FROM

    @property
    def on_subject(self) -> bool:
        """Related enough to show to a member."""
        return self.relatedness >= SUGGESTED_FROM

    @property
    def plausible(self) -> bool:
        """Not plainly unrelated, and so worth a chat model's reading."""
        return self.relatedness >= READ_FROM
