"""Finding the documents' words that look like a question's: typos, compounds and odd inflections."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.utils import murmurhash3_32

from bots.text.words import without_accents

SHORTEST = 4
_LONGEST = 40
_BUCKETS = 2**18
_CLOSEST = 12
_LEAST_ALIKE = 0.3


class Spelling:
    """An index of words by their letter triples."""

    def __init__(self, words: Sequence[str], previous: "Spelling | None" = None) -> None:
        """Holds `words` besides those of `previous`."""
        added = [word for word in words if has_spelling(word)]
        parts = [previous._triples] if previous else [sparse.csc_matrix((0, _BUCKETS), dtype=np.int8)]
        if added:
            hasher = HashingVectorizer(
                analyzer=_triples, n_features=_BUCKETS, alternate_sign=False, norm=None, binary=True
            )
            parts.append(hasher.transform(added).astype(np.int8).tocsc())
        self._words: list[str] = (previous._words if previous else []) + added
        self._triples: sparse.csc_matrix = sparse.vstack(parts, format="csc")
        self._sizes = np.bincount(self._triples.indices, minlength=len(self._words))

    def alike(self, word: str) -> list[tuple[str, float]]:
        """The closest words, best first, each with the cosine of its triples and this word's."""
        if not has_spelling(word):
            return []
        # The hasher's own buckets: calling it for one word would take longer than the whole search.
        buckets = {abs(murmurhash3_32(triple)) % _BUCKETS for triple in _triples(word)}
        starts, rows = self._triples.indptr, self._triples.indices
        holders = np.concatenate([rows[starts[bucket] : starts[bucket + 1]] for bucket in buckets])
        found, shared = np.unique(holders, return_counts=True)
        cosines = shared / np.sqrt(self._sizes[found] * len(buckets))
        close = np.flatnonzero(cosines >= _LEAST_ALIKE)
        best = close[np.argsort(-cosines[close], kind="stable")[:_CLOSEST]]
        return [(self._words[found[place]], float(cosines[place])) for place in best]


def has_spelling(word: str) -> bool:
    return SHORTEST <= len(word) <= _LONGEST and word.isalpha()


def is_typo(typed: str, meant: str) -> bool:
    """One letter added, dropped or changed, or two swapped, and not the first: few slips start a word."""
    same = next(
        (place for place, pair in enumerate(zip(typed, meant, strict=False)) if pair[0] != pair[1]), None
    )
    if same is None:
        return abs(len(typed) - len(meant)) == 1
    ours, theirs = typed[same:], meant[same:]
    swapped = ours[:2] == theirs[1::-1] and ours[2:] == theirs[2:]
    return same > 0 and (swapped or ours[1:] in (theirs, theirs[1:]) or ours == theirs[1:])


def _triples(word: str) -> list[str]:
    padded = f" {without_accents(word)} "
    return [padded[start : start + 3] for start in range(len(padded) - 2)]
