"""Passages with what is needed to search them. An index never changes, so a turn can hold on to it."""

import copy
import sys
from collections.abc import Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from bots.encoders.embedder import Matrix, Vector
from bots.knowledge.passage import Passage
from bots.knowledge.search.keywords import KeywordIndex, Mask
from bots.util.kept import Kept, key_of

# Fewer are indexed in a few hundredths of a second.
_KEPT_FROM = 200


class SearchIndex:
    """Slow to build: do it in a thread. What `previous` knows of unchanged passages' words is reused.

    `kept` is where the first index of a run is looked for, and left for the next run.
    """

    def __init__(
        self, passages: Sequence[Passage], previous: "SearchIndex | None" = None, kept: Kept | None = None
    ) -> None:
        self.passages = tuple(passages)
        self.keywords: KeywordIndex = _keywords(self.passages, previous, kept)
        self.vectors: Matrix = np.empty((len(self.passages), 0), np.float32)
        self.embedded: Mask = np.zeros(len(self.passages), bool)

    def after(self, row: int) -> Passage | None:
        """The next passage of the same document. Another workspace's upload may have the same name."""
        this, following = self.passages[row], self.passages[min(row + 1, len(self.passages) - 1)]
        is_next = (following.document, following.position) == (this.document, this.position + 1)
        return following if is_next else None

    def with_vectors(self, vectors: Sequence[Vector | None]) -> Self:
        """One for each passage's `searched_text`, or None where it is not embedded yet."""
        if len(vectors) != len(self.passages):
            raise ValueError(f"{len(vectors)} vectors for {len(self.passages)} passages")
        width = next((len(vector) for vector in vectors if vector is not None), 0)
        index = copy.copy(self)
        index.embedded = np.array([vector is not None and len(vector) == width for vector in vectors], bool)
        index.vectors = np.zeros((len(vectors), width), np.float32)
        for row in np.flatnonzero(index.embedded).tolist():
            index.vectors[row] = vectors[row]
        return index


def _keywords(passages: Sequence[Passage], previous: SearchIndex | None, kept: Kept | None) -> KeywordIndex:
    earlier = previous.keywords if previous and previous.passages else None
    if kept is None:
        return KeywordIndex(passages, earlier)
    if earlier or len(passages) < _KEPT_FROM:
        # The words of a document that was deleted must not stay on disk.
        kept.clear()
        return KeywordIndex(passages, earlier)
    key = _key(passages)
    if arrays := kept.load(key):
        return KeywordIndex.restored(passages, arrays)
    keywords = KeywordIndex(passages)
    kept.save(key, keywords.arrays())
    return keywords


def _key(passages: Sequence[Passage]) -> str:
    core = Path(__file__).parents[2]
    folders = ("knowledge", "knowledge/search", "text", "util")
    code = sorted(file for folder in folders for file in (core / folder).glob("*.py"))
    libraries = [sys.version, version("pystemmer"), version("regex")]
    return key_of(chain(code, libraries, (passage.searched_text for passage in passages)))
