"""A text as the router compares it, and cosines that mean the same under any embedding model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bots.encoders.embedder import Matrix, Vector, unit_length
from bots.routing.ngrams import Features, features_of

Scores: TypeAlias = NDArray[np.float32]

# A subject shows in the opening of a message, and a pasted log should not cost more than a question.
_READ_CHARACTERS = 600

_SAMPLED_TEXTS = 200
_LAST_LATIN_LETTER = "\u024f"
# Between what all-MiniLM-L6-v2 gives XQuAD's German, which it can read a little, and its Chinese.
_CLUMPED_FROM = 0.3


@dataclass(frozen=True, kw_only=True, slots=True)
class Probe:
    """A message, prepared for comparing it with examples."""

    features: Features
    vector: Vector | None

    @classmethod
    def of(cls, text: str, vector: Vector | None) -> Self:
        return cls(features=features_of(text[:_READ_CHARACTERS]), vector=vector)

    def after(self, earlier: Sequence["Probe"], weight: float) -> "Probe":
        """This message read in the light of earlier ones, which together count for `weight`."""
        features = {column: weight * value for probe in earlier for column, value in probe.features.items()}
        vector = self.vector
        if vector is not None and (known := [probe.vector for probe in earlier if probe.vector is not None]):
            vector = unit_length(vector + weight * unit_length(np.sum(known, axis=0)))
        return Probe(features=features | self.features, vector=vector)


def unrelated_cosine(strays: Matrix) -> float:
    """What unrelated texts score: near 0 with some models, and above 0.7 with others."""
    return min(float(np.median(strays @ strays.T)), 0.99)


def rescaled(cosines: Scores, unrelated: float) -> Scores:
    """0 for unrelated texts and 1 for the same text."""
    return np.maximum((cosines - unrelated) / (1 - unrelated), 0)


def is_unreadable(texts: Sequence[tuple[str, Vector | None]], strays: Matrix) -> bool:
    """An English model gives all Russian or Chinese nearly the same vector, and n-grams alone do better."""
    sample = texts[:: len(texts) // _SAMPLED_TEXTS + 1]
    vectors = [vector for text, vector in sample if vector is not None and _is_not_latin(text)]
    if len(vectors) < max(len(sample) / 2, 4):
        return False
    matrix = np.stack(vectors)
    cosines = (matrix @ matrix.T)[np.triu_indices(len(matrix), 1)]
    return bool(np.quantile(rescaled(cosines, unrelated_cosine(strays)), 0.25) > _CLUMPED_FROM)


def _is_not_latin(text: str) -> bool:
    letters = [character for character in text[:_READ_CHARACTERS] if character.isalpha()]
    return 2 * sum(letter > _LAST_LATIN_LETTER for letter in letters) > len(letters)


def bar(chance: Scores, usual: float, share: float) -> float:
    """The score that keeps `share` of the strays out, drawn towards what it usually is.

    The limits matter to a cast that is about everything, or that is not in the strays' language.
    """
    measured = float(np.mean(np.quantile(chance, np.linspace(share - 0.06, share + 0.06, 7))))
    return float(np.clip(measured**0.6 * usual**0.4, 0.8 * usual, 1.25 * usual))
