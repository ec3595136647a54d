"""Texts as weighted word stems, word pairs and runs of letters, in any alphabet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Self, TypeAlias

import mmh3
import numpy as np
from numpy.typing import NDArray

from bots.routing.neutral_sentences import STRAYS
from bots.text.stop_words import ENGLISH_STOP_WORDS
from bots.util.sparse import Columns

Features: TypeAlias = dict[int, float]

# The usual list has words that are a subject in a request.
STOP_WORDS = ENGLISH_STOP_WORDS - {"amount", "bill", "call", "fire", "interest", "move", "name", "system"}

_BUCKETS = 2**18
_STEM_LETTERS = 5
_RUN_LETTERS = 4
# Beside a stem, which weighs 1.
_STOP_WEIGHT = 0.5
_PAIR_WEIGHT = 0.5
_RUN_WEIGHT = 0.4

# Kana, Chinese characters, Thai: written without spaces, so each character stands as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
# \w leaves out accents written apart and the vowel signs of Indian scripts.
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


class Ngrams:
    """TF-IDF cosines between a message and a fixed list of texts."""

    def __init__(self, texts: Sequence[Features], background: Sequence[Features] = ()) -> None:
        """`background` counts only towards how common each feature is."""
        every = [*texts, *background]
        columns = np.fromiter((column for text in every for column in text), np.int32)
        holders = np.bincount(columns, minlength=_BUCKETS).astype(np.float32)
        self._idf = np.log(np.float32(len(every) + 1) / (holders + 1)) + 1
        self._count = len(texts)
        rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
        columns = columns[: len(rows)]
        weights = np.fromiter((weight for text in texts for weight in text.values()), np.float32)
        weights *= self._idf[columns]
        lengths = np.sqrt(np.bincount(rows, weights * weights))
        self._matrix = Columns.of(rows, columns, (weights / lengths[rows]).astype(np.float32), _BUCKETS)

    @classmethod
    def of_sentences(cls, sentences: Sequence[str]) -> Self:
        # The strays teach a cast of few examples that "how do I" is common.
        return cls([features_of(text) for text in sentences], features_of_strays())

    @classmethod
    def of_passages(cls, passages: Sequence[str]) -> Self:
        return cls([_passage_features(text) for text in passages])

    def cosines(self, features: Features) -> NDArray[np.float32]:
        columns = np.fromiter(features, np.int32)
        weights = np.fromiter(features.values(), np.float32) * self._idf[columns]
        weights /= max(float(np.linalg.norm(weights)), 1e-9)
        return self._matrix.only(columns).times(weights, self._count)

    def mutual_cosines(self) -> NDArray[np.float32]:
        starts, columns, weights = self._matrix.transposed(self._count)
        spans = (slice(*span) for span in pairwise(starts))
        return np.stack(
            [self._matrix.only(columns[span]).times(weights[span], self._count) for span in spans]
        )


@cache
def features_of_strays() -> list[Features]:
    return [features_of(text) for text in STRAYS]


def features_of(text: str) -> Features:
    words = words_of(text)
    features = {_bucket(f"{a} {b}"): _PAIR_WEIGHT * min(_weight(a), _weight(b)) for a, b in pairwise(words)}
    for word in words:
        features.update(_word_features(word))
    return features


def _passage_features(text: str) -> Features:
    """Stems only: a passage has so many runs of letters that some match any message."""
    words = words_of(text)
    counts = Counter(word[:_STEM_LETTERS] for word in words if word not in STOP_WORDS)
    if not text.isascii():
        counts.update(f"{a} {b}" for a, b in pairwise(words) if len(a) == len(b) == 1)
    return {_bucket(stem): count**0.5 for stem, count in counts.items()}


def _word_features(word: str) -> Iterable[tuple[int, float]]:
    weight, padded = _weight(word), f"<{word}>"
    for start in range(len(padded) - _RUN_LETTERS + 1):
        yield _bucket(f"#{padded[start : start + _RUN_LETTERS]}"), weight * _RUN_WEIGHT
    yield _bucket(word[:_STEM_LETTERS]), weight


def _weight(word: str) -> float:
    return _STOP_WEIGHT if word in STOP_WORDS else 1.0


def _bucket(feature: str) -> int:
    return mmh3.hash(feature.encode(), signed=False) % _BUCKETS
