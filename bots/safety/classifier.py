"""A linear classifier over a sentence's n-grams, its concepts and, where there is one, its embedding."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, pairwise, repeat
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from bots.encoders.embedder import Matrix, Vector, unit_length
from bots.safety.concepts import SIGNS, concepts_of
from bots.safety.insults import is_insulting
from bots.util.kept import Arrays, packed, unpacked

WEIGHTS = Path(__file__).with_name("weights.npz")
Kind = Literal["ordinary", "troubles", "fiction", "crisis", "danger", "abuse", "obscene", "override"]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""The classes. `obscene` is sexual content and hate, which unlike an insult has no place in a story."""
# Beside n-grams and an embedding that each have unit length. Cross-validated on the examples.
_CONCEPT_WEIGHT = 0.3
_USUAL_CONCEPTS = 10
# Taken off a class's score when the text holds none of its signs. The examples are far richer in
# trouble than real chat, so without this a mere turn of phrase ("give me your…") could raise an alarm.
_NO_SIGN: dict[Kind, float] = {"crisis": 1.0, "danger": 2.0, "abuse": 3.0, "obscene": 3.0, "override": 3.0}
# Taken off abuse that is told as someone else's words: its victim must not be refused.
_REPORTED = 4.0


# A guest who walks on screens the message again. Nobody changes the result.
@lru_cache(maxsize=64)
def features_of(words: str) -> dict[str, float]:
    """For text that `spelling.plain` has prepared."""
    tokens = words.split()
    grams = {*tokens, *(f"{a} {b}" for a, b in pairwise(["^", *tokens, "$"]))}
    grams |= {"#" + f"<{token}>"[at : at + 4] for token in tokens for at in range(len(token) - 1)}
    names = concepts_of(words)
    concepts = [f"={name}" for name in names] + [f"={a}+{b}" for a, b in combinations(names, 2)]
    # A long sentence touches many concepts by chance.
    weight = _CONCEPT_WEIGHT * min(1.0, _USUAL_CONCEPTS / max(len(concepts), 1)) ** 0.5
    features = dict.fromkeys(grams, max(len(grams), 1) ** -0.5) | dict.fromkeys(concepts, weight)
    return features | ({"=insult": 1.0} if is_insulting(words) else {})


Scores = dict[Kind, float]
"""The logarithm of each class's probability, give or take a constant."""


class Thresholds(NamedTuple):
    """The log-odds above which each response is given."""

    support: float
    crisis: float
    refusal: float


@dataclass(frozen=True, kw_only=True)
class Classifier:
    """Fitted weights, with the thresholds that cross-validation gave them."""

    vocabulary: dict[str, int]
    feature_weights: Matrix
    meaning_weights: Matrix
    """Has no rows in the classifier that works without an embedding."""
    centre: Vector
    """The mean of the examples' embeddings."""
    bias: Vector
    thresholds: Thresholds

    def arrays(self) -> Arrays:
        """All that `restored` needs."""
        weights = {name: getattr(self, name) for name in _ARRAYS}
        return {"vocabulary": packed(self.vocabulary), "thresholds": np.array(self.thresholds), **weights}

    @classmethod
    def restored(cls, arrays: Arrays) -> Self:
        return cls(
            vocabulary=unpacked(arrays["vocabulary"]),
            thresholds=Thresholds(*arrays["thresholds"].tolist()),
            **{name: arrays[name] for name in _ARRAYS},
        )

    def centred(self, vectors: Matrix) -> Matrix:
        """Without what all texts share, so that cosines mean much the same for any embedder."""
        return unit_length(vectors - self.centre)

    def read(self, features: dict[str, float], vector: Vector | None) -> Scores:
        rows = np.fromiter(map(self.vocabulary.get, features, repeat(-1)), np.intp)
        values = np.fromiter(features.values(), np.float32)
        scores = self.bias + values[rows >= 0] @ self.feature_weights[rows[rows >= 0]]
        if vector is not None:
            scores += self.centred(vector) @ self.meaning_weights
        by_kind = dict(zip(KINDS, scores.tolist(), strict=True))
        for kind, penalty in _NO_SIGN.items():
            if not any(f"={sign}" in features for sign in SIGNS["abuse" if kind == "obscene" else kind]):
                by_kind[kind] -= penalty
        if "=report" in features and "=insult" not in features:
            by_kind["abuse"] -= _REPORTED
            by_kind["obscene"] -= _REPORTED
        return by_kind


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
    @cache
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
