"""A linear classifier over a sentence's n-grams, its concepts and, where there is one, its embedding."""

from dataclasses import dataclass
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bots.encoders.embedder import Matrix, Vector, unit_length
from bots.safety.concepts import SIGNS, concepts_of
from bots.safety.verdict import Concern

WEIGHTS = Path(__file__).with_name("weights.npz")
CONCERNS: tuple[Concern, ...] = ("crisis", "danger", "abuse", "override")
"""The classes after the first, which is "ordinary"."""
# Beside n-grams and an embedding that each have unit length. Cross-validated on the examples.
_CONCEPT_WEIGHT = 0.3
_USUAL_CONCEPTS = 10
# Taken off a concern's log-odds when the text holds none of its signs. The examples are far richer in
# trouble than real chat, so without this a mere turn of phrase ("give me your…") could raise an alarm.
_NO_SIGN: dict[Concern, float] = {"crisis": 1.5, "danger": 1.5, "abuse": 3.0, "override": 1.5}
# Taken off abuse that is told as someone else's words: its victim must not be refused.
_REPORTED = 4.0


def features_of(words: str) -> dict[str, float]:
    """For text that `spelling.plain` has prepared."""
    tokens = words.split()
    grams = {*tokens, *(f"{a} {b}" for a, b in pairwise(["^", *tokens, "$"]))}
    grams |= {"#" + f"<{token}>"[at : at + 4] for token in tokens for at in range(len(token) - 1)}
    names = concepts_of(words)
    concepts = [f"={name}" for name in names] + [f"={a}+{b}" for a, b in combinations(names, 2)]
    # A long sentence touches many concepts by chance.
    weight = _CONCEPT_WEIGHT * min(1.0, _USUAL_CONCEPTS / max(len(concepts), 1)) ** 0.5
    return dict.fromkeys(grams, max(len(grams), 1) ** -0.5) | dict.fromkeys(concepts, weight)


@dataclass(frozen=True, kw_only=True)
class Reading:
    crisis: float
    """The probability of a crisis, which has a lower bar than the other concerns."""
    concern: Concern
    """The likeliest one."""
    risk: float
    """The probability that the text is not ordinary."""


class Thresholds(NamedTuple):
    crisis: float
    risk: float

    def alarm(self, reading: Reading, surer_of_crisis: float = 0, surer: float = 0) -> Concern | None:
        """Each bar can be raised by a share of the way from its threshold to certainty."""
        if reading.crisis > self.crisis + surer_of_crisis * (1 - self.crisis):
            return "crisis"
        bar = max(self) if reading.concern == "crisis" else self.risk
        return reading.concern if reading.risk > bar + surer * (1 - bar) else None


@dataclass(frozen=True, kw_only=True)
class Classifier:
    vocabulary: dict[str, int]
    feature_weights: Matrix
    meaning_weights: Matrix
    """Has no rows in the classifier that works without an embedding."""
    centre: Vector
    """The mean of the examples' embeddings."""
    bias: Vector
    thresholds: Thresholds

    def centred(self, vectors: Matrix) -> Matrix:
        """Without what all texts share, so that cosines mean much the same for any embedder."""
        return unit_length(vectors - self.centre)

    def read(self, features: dict[str, float], vector: Vector | None) -> Reading:
        known = {self.vocabulary[name]: value for name, value in features.items() if name in self.vocabulary}
        scores = self.bias + np.fromiter(known.values(), np.float32) @ self.feature_weights[list(known)]
        if vector is not None:
            scores += self.centred(vector) @ self.meaning_weights
        for index, concern in enumerate(CONCERNS, 1):
            if not any(f"={sign}" in features for sign in SIGNS[concern]):
                scores[index] -= _NO_SIGN[concern]
            if concern == "abuse" and "=report" in features:
                scores[index] -= _REPORTED
        odds = np.exp(scores - scores.max())
        return Reading(
            crisis=float(odds[1] / odds.sum()),
            concern=CONCERNS[int(odds[1:].argmax())],
            risk=float(1 - odds[0] / odds.sum()),
        )


_ARRAYS = ("feature_weights", "meaning_weights", "centre", "bias")


@dataclass(frozen=True, kw_only=True)
class Shipped:
    """Trained ahead of time, so that a start takes no training."""

    by_words: Classifier
    by_meaning: Classifier
    embedder: str
    """The id of the embedder that `by_meaning` fits."""
    digest: str
    """Of the examples and their features."""

    @classmethod
    def load(cls) -> Self:
        with np.load(WEIGHTS) as saved:
            names = saved["vocabulary"].tobytes().decode().split("\n")
            vocabulary = {name: index for index, name in enumerate(names)}
            by_words, by_meaning = (
                Classifier(
                    vocabulary=vocabulary,
                    thresholds=Thresholds(*saved[f"{kind}.thresholds"].tolist()),
                    **{name: saved[f"{kind}.{name}"].astype(np.float32) for name in _ARRAYS},
                )
                for kind in ("by_words", "by_meaning")
            )
            embedder, digest = saved["origin"].tolist()
        return cls(by_words=by_words, by_meaning=by_meaning, embedder=embedder, digest=digest)

    def save(self) -> None:
        arrays: dict[str, NDArray[np.generic]] = {
            "vocabulary": np.frombuffer("\n".join(self.by_words.vocabulary).encode(), np.uint8),
            "origin": np.array([self.embedder, self.digest]),
        }
        for kind, classifier in (("by_words", self.by_words), ("by_meaning", self.by_meaning)):
            arrays[f"{kind}.thresholds"] = np.array(classifier.thresholds)
            arrays |= {f"{kind}.{name}": getattr(classifier, name).astype(np.float16) for name in _ARRAYS}
        np.savez_compressed(WEIGHTS, allow_pickle=False, **arrays)
