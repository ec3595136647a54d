"""Finding the documents' words that look like a question's: typos, compounds and odd inflections."""

from array import array
from typing import Self

import mmh3
import numpy as np

from bots.text.words import without_accents
from bots.util.sparse import Columns

SHORTEST = 4
_LONGEST = 40
_BUCKETS = 2**18
_CLOSEST = 12
_LEAST_ALIKE = 0.3
# People ask with much the same words.
_REMEMBERED = 2048


class Spelling:
    """An index of words by their letter triples."""

    def __init__(self, words: list[str], triples: Columns) -> None:
        self.triples = triples
        """A row for each word."""
        self._words = words
        self._sizes = np.bincount(triples.rows, minlength=len(words))
        self._found: dict[str, list[tuple[str, float]]] = {}

    @classmethod
    def of(cls, words: list[str], previous: "Spelling | None" = None) -> Self:
        """Holds `words`, which all have a spelling, besides those of `previous`."""
        known = previous._words if previous else []
        added_rows, added_columns = array("i"), array("i")
        for row, word in enumerate(words, len(known)):
            buckets = _buckets(word)
            added_rows.extend([row] * len(buckets))
            added_columns.extend(buckets)
        rows, columns = np.asarray(added_rows), np.asarray(added_columns)
        if previous:
            old_rows, old_columns, _ = previous.triples.entries()
            rows, columns = np.concatenate([old_rows, rows]), np.concatenate([old_columns, columns])
        return cls(known + words, Columns.of(rows, columns, np.ones(len(rows), np.int8), _BUCKETS))

    def alike(self, word: str) -> list[tuple[str, float]]:
        """The closest words, best first, each with the cosine of its triples and this word's."""
        if not has_spelling(word):
            return []
        if (alike := self._found.get(word)) is None:
            if len(self._found) >= _REMEMBERED:
                self._found.clear()
            self._found[word] = alike = self._look_up(word)
        return alike

    def _look_up(self, word: str) -> list[tuple[str, float]]:
        buckets = _buckets(word)
        starts, rows, _ = self.triples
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


def _buckets(word: str) -> set[int]:
    padded = f" {without_accents(word)} "
    return {abs(mmh3.hash(padded[at : at + 3].encode())) % _BUCKETS for at in range(len(padded) - 2)}
