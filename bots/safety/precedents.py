"""Messages that a person has labelled: `safety.message_examples`, and the false alarms that staff marked."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bots.config.safety import Label
from bots.encoders.embedder import Vector
from bots.safety.verdict import Fingerprint
from bots.text.normalising import plain
from storage.text import storable

# The share of two sketches' bits that agree. Unrelated texts have 0.5, and this is a cosine of about 0.7.
_ALIKE = 0.75
_SAME = 2.0


@dataclass(frozen=True)
class Precedent:
    """A text that has been given a label."""

    fingerprint: Fingerprint
    label: Label


class Match(NamedTuple):
    """The label of the precedent that a text is closest to."""

    label: Label
    exact: bool


def fingerprint(text: str, centred: Vector | None, embedder: str) -> Fingerprint:
    words = storable(plain(text) or text)
    digest = hashlib.blake2b(words.encode(), digest_size=8).hexdigest()
    if centred is None:
        return Fingerprint(digest=digest)
    return Fingerprint(digest=digest, sketch=np.packbits(centred > 0).tobytes().hex(), embedder=embedder)


def closest(text: Fingerprint, precedents: Iterable[Precedent]) -> Match | None:
    best, found = _ALIKE, None
    for precedent in precedents:
        if (likeness := _likeness(text, precedent.fingerprint)) > best:
            best, found = likeness, Match(precedent.label, exact=likeness == _SAME)
    return found


def _likeness(one: Fingerprint, other: Fingerprint) -> float:
    if one.digest == other.digest:
        return _SAME
    if not one.sketch or one.embedder != other.embedder:
        return 0
    return 1 - (int(one.sketch, 16) ^ int(other.sketch, 16)).bit_count() / (4 * len(one.sketch))
