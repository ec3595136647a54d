"""What goes into a search besides the question, and what comes out."""

from dataclasses import dataclass
from typing import Literal

from bots.knowledge.passage import Passage


@dataclass(frozen=True, kw_only=True)
class Said:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, kw_only=True)
class Hit:
    passage: Passage
    score: float
    """Comparable within one search only."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    hits: tuple[Hit, ...] = ()
    confidence: float = 0
    """From 0 to 1: that the first hit answers the question."""
    answers: bool = False
    """Sure enough to quote."""
    plausible: bool = False
    """A lower bar: worth showing to a chat model."""
