"""Sentences in which a model promises to bring somebody in, such as "Let me pass you to HR"."""

import re
from collections.abc import Sequence

_WILL = r"\b(?:let me|allow me to|i(?:['’]ll| will)|i(?:['’]m| am)(?: going to)?)\s+(?:just |now |quickly )?"
_PASSES_ON = re.compile(
    _WILL + r"(?:pass|hand|transfer|forward|connect|refer|direct|redirect|put|send)(?:r?ing|ting)? "
    r"(?:you|this|that|it|your \w+) (?:over |on |off |through |along |in touch )?(?:to|with) ",
    re.IGNORECASE,
)
_FETCHES = re.compile(
    _WILL + r"(?:get|bring|call|loop|pull|fetch|grab|ask)(?:t?ing)? (?:in )?", re.IGNORECASE
)
_SOMEBODY = re.compile(r"\b(?:colleague|team|someone|department|specialist|person|expert|agent|human)\b")
_PROPER_NAME = re.compile(r"(?:the |our )?(?:[A-Z]\w+ ?){1,2}(?:[.!,]|\Z)")
_CONDITION = re.compile(r"\b(?:if|unless|otherwise|once|whenever|should (?:you|it|that)|let me know)\b", re.I)


def looks_ahead(text: str) -> bool:
    """Such as "Let me look that up", which is no answer."""
    return bool(re.search(rf"{_WILL}|\b(?:moment|second|hold on|checking|looking)\b", text, re.IGNORECASE))


def names_in(sentence: str, name: str) -> bool:
    # "IT" and "HR" are names only in capitals: "pass it to" names nobody.
    pattern = re.escape(name.upper()) if len(name) <= 2 else f"(?i:{re.escape(name)})"
    return bool(re.search(rf"\b{pattern}\b", sentence))


def is_promise(sentence: str, names: Sequence[str]) -> bool:
    """Only for now, and towards somebody: "let me refer you to the guide" promises nothing."""
    passes = _PASSES_ON.search(sentence)
    found = passes or _FETCHES.search(sentence)
    if not found or _CONDITION.search(sentence):
        return False
    whom = " ".join(sentence[found.end() :].split()[:4])
    if whom.lower().startswith("you"):
        return False
    named = any(names_in(whom, name) for name in names)
    return named or bool(_SOMEBODY.search(whom) or (passes and _PROPER_NAME.match(whom)))
