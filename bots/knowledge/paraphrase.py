"""Whether two wordings ask the same thing.

Embeddings put "enable X" beside "disable X", so the words themselves have a veto. The word lists are
English; in other languages, numbers, names and the overlap of words still count.
"""

import re
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Self

from bots.text.languages import ENGLISH, FUNCTION_WORDS, detect
from bots.text.words import Stems, words_of

# Cosines, tuned on the odd blocks of tests/bots/knowledge/faq_pairs.txt.
_WITH_THE_SAME_WORDS = 0.7
_WITH_WORDS_ADDED_OR_LEFT_OUT = 0.82
_LONGEST = 1000

# Words of asking rather than of the subject. Paraphrases swap them freely.
_ASKING = """able allow allowed anybody ask available currently everyone exactly find folks getting give
    go going guys help idea ideas kind kinds make now one possible process question
    questions quick right see still step steps take today use using way whats work working"""
_LIGHT = frozenset(_ASKING.split())
_NEGATION = re.compile(r"\b(?:not|no|never|without|cannot|cant|dont|doesnt|isnt|wont|non)\b|n't\b")
_HELPLESS = re.compile(r"\b(?:i|we) (?:can't|cannot|cant|don't know|dont know)\b|^no idea\b")
_NUMBER = re.compile(r"\d+(?:\.\d+)*|\b(?:first|second|third|fourth|fifth|last)\b")
_NAME = re.compile(r"(?<=[\w,] )\w*[A-Z]\w+")
_KINDS = {
    "why": re.compile(r"\bwhy\b|\bhow come\b"),
    "when": re.compile(
        r"\bwhen(?:'s| (?:is|are|do|does|will|can|was|did|should))\b|\bwhat (?:time|day|date)\b"
    ),
    "who": re.compile(r"\bwhom?\b"),
    "amount": re.compile(r"\bhow (?:long|many|much|big|often|far|old|large)\b"),
    "how": re.compile(r"\bhow\b|\bwhere\b"),
    "what": re.compile(r"\b(?:what|which)(?:s|'s)?\b"),
}
_REVERSING_PREFIXES = ("un", "de", "dis", "in", "im", "non")
_OPPOSITES = """enable/disable import/export upload/download upgrade/downgrade minimum/maximum min/max
    open/close start/stop start/end add/remove add/delete create/delete
    increase/decrease encrypt/decrypt encode/decode include/exclude internal/external
    send/receive join/leave login/logout before/after on/off show/hide buy/sell
    read/write light/dark public/private incoming/outgoing allow/block accept/reject
    new/old"""
_OPPOSITE_PAIRS = [pair.split("/") for pair in _OPPOSITES.split()]
_BEFORE_A_THING = re.compile("an?|the|my|our|your|on|in|for|with|of|at|from|about")


@dataclass(frozen=True, kw_only=True)
class Wording:
    """A question's words, prepared for comparing it with another."""

    words: tuple[str, ...]
    subject: frozenset[str]
    """The stems that say what it is about."""
    things: frozenset[str]
    """Those of them that follow an article or a preposition."""
    names: frozenset[str]
    numbers: frozenset[str]
    directions: frozenset[tuple[str, str]]
    """The stems on both sides of each "to"."""
    kind: str | None
    negated: bool

    @classmethod
    def of(cls, text: str) -> Self:
        text = text[:_LONGEST].replace("’", "'")
        lower, words, stems = text.lower(), words_of(text), Stems()
        language = detect(words) or ENGLISH
        idle = FUNCTION_WORDS[language] | _LIGHT
        stem = {word: stems.of(word, language) for word in words if word not in idle}
        around_to = zip(words, words[1:], words[2:], strict=False)
        return cls(
            words=tuple(words),
            subject=frozenset(stem.values()),
            things=frozenset(
                stem[b] for a, b in pairwise(words) if _BEFORE_A_THING.fullmatch(a) and b in stem
            ),
            names=frozenset(stem[name] for name in map(str.lower, _NAME.findall(text)) if name in stem),
            numbers=frozenset(_NUMBER.findall(lower)),
            directions=frozenset(
                (stem[a], stem[b])
                for a, to, b in around_to
                if to in ("to", "into") and a in stem and b in stem
            ),
            kind=next((kind for kind, pattern in _KINDS.items() if pattern.search(lower)), None),
            negated=bool(_NEGATION.search(_HELPLESS.sub("", lower))),
        )


def likeness(known: Wording, asked: Wording, cosine: float | None) -> float:
    """Above 0 if an answer to `known` serves `asked`. No cosine: there is no embedder."""
    if known.words and known.words == asked.words:
        return 1.0
    same_words = bool(known.subject) and known.subject == asked.subject
    if cosine is None:
        # A lone word, such as "VPN", says too little about what is wanted.
        is_enough = len(known.subject) > 1 and (known.kind == asked.kind or None in (known.kind, asked.kind))
        cosine = _WITH_THE_SAME_WORDS if same_words and is_enough else 0.0
    needed = _WITH_THE_SAME_WORDS if same_words else _WITH_WORDS_ADDED_OR_LEFT_OUT
    return cosine if cosine >= needed and not conflict(known, asked) else 0.0


def conflict(known: Wording, asked: Wording) -> bool:
    dropped, added = known.subject - asked.subject, asked.subject - known.subject
    swaps_a_thing = len(dropped) == len(added) == 1 and dropped <= known.things and added <= asked.things
    return (
        known.negated != asked.negated
        or not known.numbers <= asked.numbers
        or (known.kind != asked.kind and {known.kind, asked.kind}.isdisjoint({None, "what"}))
        or (asked.kind in ("why", "when", "who") and known.kind == "what" and not (dropped or added))
        or any((to, start) in asked.directions for start, to in known.directions)
        or bool(added and dropped & known.names)
        or swaps_a_thing
        or _opposed(set(known.words) - set(asked.words), set(asked.words) - set(known.words))
    )


def _opposed(dropped: set[str], added: set[str]) -> bool:
    for ones, others in ((dropped, added), (added, dropped)):
        if any(
            prefix + word in others for prefix, word in product(_REVERSING_PREFIXES, ones) if len(word) > 3
        ):
            return True
        if any(one in ones and other in others for one, other in _OPPOSITE_PAIRS):
            return True
    return False
