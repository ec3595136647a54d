"""How likely it is that a passage answers."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Evidence:
    coverage: float
    known: float
    subject_words: int
    follows_up: bool
    cosine: float | None
    judgements: tuple[float, ...] = ()
    keyword: float = 0


def confidence(evidence: Evidence) -> float:
    odds = evidence.coverage * 4 - 2
    if evidence.cosine is not None:
        odds = odds / 2 + (evidence.cosine - 0.4) * 8
    if evidence.judgements:
        odds = odds / 2 + (sum(evidence.judgements) / len(evidence.judgements) + 1) * 0.3
    return 1 / (1 + math.exp(-odds))
