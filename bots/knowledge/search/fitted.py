"""The weights that were fitted to example questions. `python -m benchmarks.fit_search` writes them anew."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

PATH = Path(__file__).with_name("weights.json")

Signs: TypeAlias = Mapping[str, float]
"""Named measurements of a message, a passage or a sentence."""
Manner: TypeAlias = Literal["question", "talk", "conversation"]
"""How a message asks. Each has its own regression for whether a quotation answers."""
Judgement: TypeAlias = Literal["related", "first", "passage", "part", Manner]
Means: TypeAlias = Literal["keywords", "embedder", "both"]
"""What a search had to go by: words alone, an embedder too, or an embedder and a reranker."""
Weights: TypeAlias = Mapping[str, Mapping[str, Signs]]
"""By means, then by judgement."""


@cache
def shipped() -> Weights:
    weights: Weights = json.loads(PATH.read_text(encoding="utf-8"))
    return weights


def chance(weights: Signs, signs: Signs) -> float:
    """A logistic regression."""
    return 1 / (1 + math.exp(-_sum(weights, {"always": 1, **signs})))


def chances(weights: Signs, rivals: Sequence[Signs]) -> list[float]:
    """That each is the one, if one of them is."""
    sums = [_sum(weights, signs) for signs in rivals]
    odds = [math.exp(each - max(sums)) for each in sums]
    total = sum(odds)
    return [each / total for each in odds]


def _sum(weights: Signs, signs: Signs) -> float:
    return sum(weight * signs.get(name, 0) for name, weight in weights.items())
