"""What the router learns from: each persona's sentences, and its documents."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from typing import TypeAlias

import numpy as np

from bots.encoders.embedder import Matrix, Vector, unit_length
from bots.knowledge.passage import Passage
from personas.schema import Persona

EmbeddedPassage: TypeAlias = tuple[Passage, Vector | None]

# Past this many passages, neighbours are merged, which bounds memory and the time for each message.
_MOST_EXCERPTS = 5000
_EXCERPT_CHARACTERS = 1200

_CLAUSE_BREAK = re.compile(r"[,.:;!?](?:\s|$)|[，。、；]|\s(?:and|or)\s")


@dataclass(frozen=True, kw_only=True, slots=True)
class Sentence:
    """One sentence that the router learns from."""

    persona: int
    text: str
    is_example: bool
    vector: Vector | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Excerpt:
    """A passage, or a run of them."""

    personas: tuple[int, ...]
    text: str
    vector: Vector | None


def sentences_of(personas: Sequence[Persona]) -> list[Sentence]:
    """Scope examples, and each description both whole and as the subjects that it lists."""
    sentences = []
    for index, persona in enumerate(personas):
        subjects = [persona.description.strip().rstrip("."), *_CLAUSE_BREAK.split(persona.description)]
        for texts, is_example in ((persona.scope.examples, True), (subjects, False)):
            distinct = dict.fromkeys(filter(None, map(str.strip, texts)))
            sentences += [Sentence(persona=index, text=text, is_example=is_example) for text in distinct]
    return sentences


def excerpts_of(documents: Sequence[Sequence[EmbeddedPassage]]) -> list[Excerpt]:
    """Each document once, however many personas have it. Those with the same personas stand together."""
    shelves = _shelves(documents)
    # Small shelves stay whole, so that one persona's large library does not blur another's few pages.
    room, excerpts = _MOST_EXCERPTS, list[Excerpt]()
    for done, (personas, passages) in enumerate(sorted(shelves.items(), key=lambda shelf: len(shelf[1]))):
        size = ceil(len(passages) / max(room // (len(shelves) - done), 1))
        runs = [passages[start : start + size] for start in range(0, len(passages), size)]
        excerpts += [_merged(personas, run) for run in runs]
        room -= len(runs)
    return excerpts


def stacked(vectors: Sequence[Vector | None]) -> Matrix | None:
    """With zeros for those that are missing, or None if all are."""
    known = next((vector for vector in vectors if vector is not None), None)
    if known is None:
        return None
    zeros = np.zeros_like(known)
    return np.stack([zeros if vector is None else vector for vector in vectors])


def _shelves(
    documents: Sequence[Sequence[EmbeddedPassage]],
) -> Mapping[tuple[int, ...], list[EmbeddedPassage]]:
    passages: dict[str, list[EmbeddedPassage]] = {}
    readers: dict[str, list[int]] = defaultdict(list)
    for persona, own in enumerate(documents):
        for document, run in groupby(own, key=lambda pair: pair[0].document):
            if persona not in readers[document][-1:]:
                readers[document].append(persona)
            if readers[document][0] == persona:
                passages.setdefault(document, []).extend(run)
    shelves: dict[tuple[int, ...], list[EmbeddedPassage]] = defaultdict(list)
    for document, personas in readers.items():
        shelves[tuple(personas)] += passages[document]
    return shelves


def _merged(personas: tuple[int, ...], run: Sequence[EmbeddedPassage]) -> Excerpt:
    text = "\n".join(passage.searched_text[: _EXCERPT_CHARACTERS // len(run)] for passage, _ in run)
    vectors = [vector for _, vector in run if vector is not None]
    if len(vectors) > 1:
        vectors = [unit_length(np.sum(vectors, axis=0))]
    return Excerpt(personas=personas, text=text, vector=vectors[0] if vectors else None)
