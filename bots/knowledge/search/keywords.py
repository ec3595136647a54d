"""BM25 over stems, with every statistic taken from the passages that the asker may see."""

import math
import sys
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bots.knowledge.passage import Passage, without_addresses
from bots.knowledge.search.spelling import Spelling, has_spelling, is_typo
from bots.text.languages import ENGLISH, FUNCTION_WORDS, detect
from bots.text.words import Stems, words_of
from bots.util.kept import Arrays, packed, unpacked
from bots.util.sparse import Columns

Mask: TypeAlias = NDArray[np.bool_]
Scores: TypeAlias = NDArray[np.float32]

# Tuned on the sets in docs/benchmarks.md together.
_K1, _B = 0.9, 0.75
_FUNCTION_WORD_WEIGHT = 0.25
_TYPO_WEIGHT = 0.9
_RELATED_FROM = 0.55
_RELATED_WEIGHT = 0.8
_MAX_WORDS = 96


@dataclass(frozen=True, kw_only=True)
class KeywordMatch:
    """How well the passages match a question's words."""

    scores: Scores
    coverage: Scores
    """The share of the text's subject words that each passage has, rare words counting for more."""
    matched: Scores
    """How many of them each passage has."""
    known: float
    """The same share, for all visible passages together."""
    subject_words: int
    typos: Mapping[str, str]


class KeywordIndex:
    """Finds passages by their words."""

    def __init__(self, passages: Sequence[Passage], previous: "KeywordIndex | None" = None) -> None:
        # Terms of deleted passages stay in the vocabulary, so start afresh once they are most of it.
        if previous and 2 * np.count_nonzero(np.diff(previous._counts.starts)) < len(previous._columns):
            previous = None
        old_rows = previous.rows if previous else {}
        self.rows: dict[Passage, int] = {passage: row for row, passage in enumerate(passages)}
        self._columns: dict[str, int] = dict(previous._columns) if previous else {}
        self._term_of_word: dict[str, str] = dict(previous._term_of_word) if previous else {}
        known_words = len(self._term_of_word)

        added = [passage for passage in self.rows if passage not in old_rows]
        counts, languages = self._count(added)
        if previous:
            old = previous._counts.transposed(len(previous.languages))
            counts, languages = old.beside(counts), previous.languages + languages
        new_rows = {passage: row for row, passage in enumerate(added, len(languages) - len(added))}
        order = [old_rows[passage] if passage in old_rows else new_rows[passage] for passage in passages]

        counts = counts.only(np.array(order, np.intp)).transposed(len(self._columns))
        new_words = list(self._term_of_word)[known_words:]
        spelling = Spelling.of(new_words, previous._spelling if previous else None)
        self._hold([languages[row] for row in order], counts, spelling)

    def arrays(self) -> Arrays:
        """All that `restored` needs."""
        return {
            "texts": packed([list(self._columns), self._term_of_word, self.languages]),
            **{f"counts.{name}": each for name, each in self._counts._asdict().items()},
            **{f"triples.{name}": each for name, each in self._spelling.triples._asdict().items()},
        }

    @classmethod
    def restored(cls, passages: Sequence[Passage], arrays: Arrays) -> Self:
        index = cls.__new__(cls)
        terms, index._term_of_word, languages = unpacked(arrays["texts"])
        index.rows = {passage: row for row, passage in enumerate(passages)}
        index._columns = {term: column for column, term in enumerate(terms)}
        counts, triples = (
            Columns(*(arrays[f"{matrix}.{name}"] for name in Columns._fields))
            for matrix in ("counts", "triples")
        )
        index._hold(list(map(sys.intern, languages)), counts, Spelling(list(index._term_of_word), triples))
        return index

    def _hold(self, languages: list[str], counts: Columns, spelling: Spelling) -> None:
        self.languages: list[str] = languages
        """Of each passage."""
        self._counts: Columns = counts
        self._spelling: Spelling = spelling
        self._lengths = np.bincount(counts.rows, counts.values, len(languages)).astype(np.float32)
        self._stemmed_in = [language for language, _ in Counter(languages).most_common()]
        self.main_language = self._stemmed_in[0] if languages else ENGLISH

    def match(
        self, words: Sequence[str], language: str, visible: Mask, *, loosely: bool = True
    ) -> KeywordMatch:
        """`loosely` also counts words that only look alike."""
        total = int(np.count_nonzero(visible))
        damping = _K1 * (1 - _B + _B * self._lengths / max(self._lengths[visible].sum() / max(total, 1), 1))
        scores, covered, matched = np.zeros((3, len(visible)), np.float32)
        stems, typos = Stems(), {}
        wanted, known, subject_words = 0.0, 0.0, 0
        for word in list(dict.fromkeys(words))[:_MAX_WORDS]:
            terms = {stems.of(word, each): 1.0 for each in self._stemmed_in}
            is_subject = word not in FUNCTION_WORDS[language]
            if loosely and is_subject:
                alike, meant = self._alike(word, terms, visible)
                terms = alike | terms
                if meant:
                    typos[word] = meant
            rows, counts, likeness = self._occurrences(terms, visible)
            rarity = _rarity(float(np.square(likeness).sum()), total)
            weight = rarity if is_subject else rarity * _FUNCTION_WORD_WEIGHT
            scores[rows] += weight * likeness * counts * (_K1 + 1) / (counts + damping[rows])
            if is_subject:
                covered[rows] += rarity * likeness
                matched[rows] += likeness
                known += rarity * likeness.max(initial=0)
                wanted += rarity
                subject_words += 1
        wanted = wanted or 1
        return KeywordMatch(
            scores=scores,
            coverage=covered / wanted,
            matched=matched,
            known=known / wanted,
            subject_words=subject_words,
            typos=typos,
        )

    def _alike(
        self, word: str, own: Mapping[str, float], visible: Mask
    ) -> tuple[dict[str, float], str | None]:
        """Terms that look like the word, with their weights, and what was meant if it is a typo."""
        is_unknown = not any(len(self._postings(term, visible)[0]) for term in own)
        terms: dict[str, float] = {}
        meant = None
        for other, cosine in self._spelling.alike(word):
            term = self._term_of_word[other]
            if is_unknown and not meant and is_typo(word, other) and len(self._postings(term, visible)[0]):
                terms[term], meant = _TYPO_WEIGHT, other
            elif cosine >= _RELATED_FROM:
                terms.setdefault(term, _RELATED_WEIGHT * cosine)
        return terms, meant

    def _occurrences(
        self, terms: Mapping[str, float], visible: Mask
    ) -> tuple[NDArray[np.intp], Scores, Scores]:
        """The passages that hold any of the terms, how often, and the weight of the best that each holds."""
        by_weight = sorted((term for term in terms if term in self._columns), key=terms.__getitem__)
        held = [(*self._postings(term, visible), terms[term]) for term in by_weight]
        if len(held) == 1:
            rows, found, weight = held[0]
            return rows, found.astype(np.float32), np.full(len(rows), weight, np.float32)
        counts, likeness = np.zeros((2, len(visible)), np.float32)
        for rows, found, weight in held:
            counts[rows], likeness[rows] = found, weight
        rows = np.flatnonzero(likeness > 0)
        return rows, counts[rows], likeness[rows]

    def _postings(self, term: str, visible: Mask) -> tuple[NDArray[np.intp], NDArray[np.uint16]]:
        column = self._columns.get(term)
        span = slice(0) if column is None else slice(*self._counts.starts[column : column + 2])
        rows = self._counts.rows[span].astype(np.intp)
        seen = visible[rows]
        return rows[seen], self._counts.values[span][seen]

    def _count(self, passages: Sequence[Passage]) -> tuple[Columns, list[str]]:
        """A column of term counts for each passage, and its language. New terms join the vocabulary."""
        stems, vocabulary = Stems(), self._columns
        languages: list[str] = []
        starts, places, counts = array("i", [0]), array("i"), array("i")
        for passage in passages:
            words = words_of(without_addresses(passage.searched_text))
            languages.append(detect(words) or ENGLISH)
            # The empty term is in every passage, so that none has a length of zero.
            terms = {"": 1}
            for word, count in Counter(words).items():
                term = stems.of(word, languages[-1])
                terms[term] = terms.get(term, 0) + count
                if word not in self._term_of_word and has_spelling(word):
                    self._term_of_word[word] = term
            places.extend([vocabulary.setdefault(term, len(vocabulary)) for term in terms])
            counts.extend(terms.values())
            starts.append(len(places))
        return Columns(
            np.asarray(starts), np.asarray(places), np.asarray(counts).astype(np.uint16)
        ), languages


def _rarity(holders: float, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))
