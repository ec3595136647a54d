"""What a model's text says besides its words: citations, giving up, promises and questions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bots.turn.prompts import DONE, NO_ANSWER

_CODE = re.compile(r"(```.*?(?:```|\Z)|`[^`\n]*`)", re.DOTALL)
_NUMBERS = r"\[\^?(?:passage )?\d{1,2}(?:\s*,\s*\d{1,2})*\]"
# Joined to a word and followed by more, as in "argv[1] is", it is an index.
_CITATION = re.compile(
    rf"[ \t]*(?<![\w\]])(?:{_NUMBERS})+(?![(\w])|(?:{_NUMBERS})+(?=[.,;:!?。，]?(?:\n|\Z)|[.,;:!?] |[。，])"
    r"|</?passage\b[^>]*>",
    re.IGNORECASE,
)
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
    _WILL + r"(?:pass|hand|transfer|forward|connect|refer|direct|redirect|put|send)(?:r?ing|ting)? "
    r"(?:you|this|that|it|your \w+) (?:over |on |off |through |along |in touch )?(?:to|with) ",
    re.IGNORECASE,
)
_FETCHES = re.compile(
    _WILL + r"(?:get|bring|call|loop|pull|fetch|grab|ask)(?:t?ing)? (?:in )?", re.IGNORECASE
)
_SOMEBODY = re.compile(r"\b(?:colleague|team|someone|department|specialist|person|expert|agent|human)\b")
_PROPER_NAME = re.compile(r"(?:the |our )?(?:[A-Z]\w+ ?){1,2}(?:[.!,]|\Z)")
_REQUEST = re.compile(
    r"\W*(?:please (?:tell me|confirm|share|specify)|tell me|let me know (?:which|wh|how))", re.I
)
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
    """A courtesy such as "Anything else?" keeps nobody on stage."""
    return any(_asks(sentence) and not _COURTESY.search(sentence) for sentence in _sentences(text)[-4:])


def statements(text: str) -> str:
    return " ".join(sentence for sentence in _sentences(text) if not _asks(sentence))


def _sentences(text: str) -> list[str]:
    return _SENTENCE.findall(
        re.sub(r"\?(?=\w)", "", _CODE.sub("", text).replace("？", "? ").replace("。", ". "))
    )


def _asks(sentence: str) -> bool:
    return "?" in sentence or bool(_REQUEST.match(sentence))


def names_in(sentence: str, name: str) -> bool:
    # "IT" and "HR" are names only in capitals: "pass it to" names nobody.
    pattern = re.escape(name.upper()) if len(name) <= 2 else f"(?i:{re.escape(name)})"
    return bool(re.search(rf"\b{pattern}\b", sentence))


def _promises(sentence: str, names: list[str]) -> bool:
    """Only towards somebody: "let me refer you to the guide" promises nothing."""
    passes = _PASSES_ON.search(sentence)
    found = passes or _FETCHES.search(sentence)
    whom = " ".join(sentence[found.end() :].split()[:4]) if found else ""
    if whom.lower().startswith("you"):
        return False
    named = any(names_in(whom, name) for name in names)
    return named or bool(_SOMEBODY.search(whom) or (passes and _PROPER_NAME.match(whom)))


def _without_citations(raw: str) -> tuple[str, list[int]]:
    pieces, cited = _CODE.split(raw), list[int]()
    for index in range(0, len(pieces), 2):
        markers = " ".join(marker for marker in _CITATION.findall(pieces[index]) if "<" not in marker)
        cited += map(int, re.findall(r"\d+", markers))
        pieces[index] = _CITATION.sub("", pieces[index])
    text = "".join(pieces)
    return _EMPTY_SOURCE_LIST.sub("", text) if cited else text, cited
