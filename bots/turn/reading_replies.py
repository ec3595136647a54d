"""What a model's text says besides its words: citations, giving up, promises and questions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bots.turn.prompts import DONE, NO_ANSWER

_CODE = re.compile(r"(```.*?(?:```|\Z)|`[^`\n]*`)", re.DOTALL)
_NUMBERS = r"\[\^?(?:passage )?\d{1,2}(?:\s*,\s*\d{1,2})*\]"
_CITATION = re.compile(rf"[ \t]*(?:{_NUMBERS})+(?![(\w])|</?passage\b[^>]*>", re.IGNORECASE)
_EMPTY_SOURCE_LIST = re.compile(r"\n\W*(?:sources?|references?|citations?)\W*\Z", re.IGNORECASE)
_GIVES_UP = re.compile(
    r"\W*(?:(?:i'm |i am )?(?:sorry|afraid|unfortunately)\W+(?:but )?)?"
    r"(?:i (?:do not|don't) (?:know|have (?:any |that |enough )?information)"
    r"|i (?:could not|couldn't|can't|cannot) find"
    r"|(?:the|my|these) (?:provided )?(?:documents|passages) (?:do not|don't))[^.!?\n]*[.!]?\s*\Z",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"[^.!?\n]+[.!?]*\s*")
_WILL = r"\b(?:let me|allow me to|i(?:['’]ll| will)|i(?:['’]m| am)(?: going to)?)\s+(?:just |now |quickly )?"
_PASSES_ON = re.compile(
    _WILL + r"(?:(?:pass|hand|transfer|forward|connect|refer|direct|redirect|put|send)(?:r?ing|ting)? "
    r"(?:you|this|that|it|your \w+) (?:over |on |off |through |along |in touch )?(?:to|with)\b"
    r"|(?:bring|call|loop|pull)(?:ing)? in (?:my colleague|a colleague|someone))",
    re.IGNORECASE,
)
_FETCHES = re.compile(_WILL + r"(?:get|bring|call|loop|pull|fetch|grab|ask)(?:t?ing)?\b", re.IGNORECASE)
_COURTESY = re.compile(
    r"anything else|something else|what else|else (?:can|may) i|(?:did|does) (?:that|this) help"
    r"|any (?:other|more|further) questions",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Reading:
    text: str
    """Without markers or promises."""
    cited: tuple[int, ...]
    gave_up: bool
    promise: str
    """A sentence such as "Let me pass you to HR"."""
    asks: bool


def read_reply(raw: str, *, cites: bool, colleagues: Iterable[str]) -> Reading:
    """`cites`: it was given passages, so that [1] is a citation. `colleagues`: their ids and names."""
    text, cited = _without_citations(raw) if cites else (raw, [])
    text = text.replace(DONE, "")
    names = list(colleagues)
    promises = [sentence for sentence in _SENTENCE.findall(_CODE.sub("", text)) if _promises(sentence, names)]
    for sentence in promises:
        text = text.replace(sentence, "")
    return Reading(
        text=text.strip(),
        cited=tuple(cited),
        gave_up=NO_ANSWER in raw or (not cited and bool(_GIVES_UP.match(raw.replace("’", "'")))),
        promise=promises[0].strip() if promises else "",
        asks=DONE not in raw and asks_back(text),
    )


def asks_back(text: str) -> bool:
    """ "Anything else?" is a courtesy, and keeps nobody on stage."""
    sentences = _SENTENCE.findall(re.sub(r"\?(?=\w)", "", _CODE.sub("", text).replace("？", "? ")))
    return any("?" in sentence and not _COURTESY.search(sentence) for sentence in sentences[-4:])


def names_in(sentence: str, name: str) -> bool:
    # "IT" and "HR" are names only in capitals: "pass it to" names nobody.
    pattern = re.escape(name.upper()) if len(name) <= 2 else f"(?i:{re.escape(name)})"
    return bool(re.search(rf"\b{pattern}\b", sentence))


def _promises(sentence: str, names: list[str]) -> bool:
    if _PASSES_ON.search(sentence):
        return True
    fetches = _FETCHES.search(sentence)
    following = " ".join(sentence[fetches.end() :].split()[:3]) if fetches else ""
    return any(
        names_in(following, name) and f"your {name}".lower() not in following.lower() for name in names
    )


def _without_citations(raw: str) -> tuple[str, list[int]]:
    pieces, cited = _CODE.split(raw), list[int]()
    for index in range(0, len(pieces), 2):
        markers = " ".join(marker for marker in _CITATION.findall(pieces[index]) if "<" not in marker)
        cited += map(int, re.findall(r"\d+", markers))
        pieces[index] = _CITATION.sub("", pieces[index])
    text = "".join(pieces)
    return _EMPTY_SOURCE_LIST.sub("", text) if cited else text, cited
