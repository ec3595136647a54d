"""What a model's text says besides its words: citations, giving up, promises and questions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bots.wording.prompts import DONE, NO_ANSWER

_CODE = re.compile(r"(```.*?(?:```|\Z)|`[^`\n]*`)", re.DOTALL)
# No list of passages holds a 0 or an 80, so "[0, 1]" and "[80, 81]" are what they say.
_SMALL = r"(?:1\d|[1-9])"
_NUMBERS = rf"[\[【]\^?(?:(?:passage|source)s?:? )?(?:[1-9]\d?|{_SMALL}(?:\s*[,–-]\s*{_SMALL})+)[\]】]"
# Joined to a word and followed by more, as in "argv[1] is", it is an index.
_CITATION = re.compile(
    rf"[ \t]*(?<![\w\]])(?:{_NUMBERS})+(?:, ?{_NUMBERS})*(?![(\w])"
    rf"|(?:{_NUMBERS})+(?=[.,;:!?。，]?(?:\n|\Z)|[.,;:!?] |[。，])"
    r"|</?passage\b[^>]*>",
    re.IGNORECASE,
)
_EMPTY_SOURCE_LIST = re.compile(r"\n\W*(?:sources?|references?|citations?)\W*\Z", re.IGNORECASE)
# After a bullet it is part of a checklist.
_DONE = re.compile(rf"[ \t]*(?<!^[-*] )\**{re.escape(DONE)}\**", re.IGNORECASE | re.MULTILINE)
_NO_ANSWER = re.compile(NO_ANSWER.replace("_", r"\\?_"))
_ONLY_NO_ANSWER = re.compile(rf"\W*{NO_ANSWER.replace('_', '[ _]')}\W*", re.IGNORECASE)
_GIVES_UP = re.compile(
    r"\W*(?:(?:i'm |i am )?(?:sorry|afraid|unfortunately)\W+(?:but )?)?"
    r"(?:i (?:do not|don't) (?:know|have (?:any |that |enough )?information)"
    r"|i (?:could not|couldn't|can't|cannot) find"
    r"|(?:the|my|these) (?:provided )?(?:documents|passages) (?:do not|don't))[^.!?\n]*[.!]?\s*\Z",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"(?:[^.!?。\n]|\.(?=\w))+[.!?。]*[ \t]*")
_QUOTED = re.compile(r'["“][^"“”\n]*["”]')
_REQUEST = re.compile(
    r"\W*(?:please (?:tell me|confirm|share|specify)|tell me|let me know (?:which|wh|how))", re.I
)
_COURTESY = re.compile(
    r"anything else|something else|what else|else (?:can|may) i|(?:did|does) (?:that|this) help"
    r"|any (?:other|more|further) questions",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class ReadReply:
    """A model's reply, with what it cites."""

    text: str
    """Without markers or promises."""
    cited: tuple[int, ...]
    gave_up: bool
    done: bool
    """A guest's sign that its job is over."""
    promise: str
    """A sentence such as "Let me pass you to HR"."""
    asks: bool


def read_reply(raw: str, *, cites: bool, colleagues: Iterable[str], promising: bool = True) -> ReadReply:
    """`cites`: it was given passages, so that [1] is a citation. `colleagues`: their ids and names.

    Without `promising`, "let me get Lyra" is a line like any other.
    """
    pieces, names = _CODE.split(raw), list(colleagues)
    cited, promises, done, marked = list[int](), list[str](), False, False
    # Code stays as it is, and stands at the odd indexes.
    for index in range(0, len(pieces), 2):
        prose, markers = _DONE.subn("", pieces[index])
        done |= bool(markers)
        for sentence in _SENTENCE.findall(prose):
            if _NO_ANSWER.search(sentence):
                marked = True
            elif promising and is_promise(sentence, names):
                promises.append(sentence.strip())
            else:
                continue
            prose = prose.replace(sentence, "")
        if cites:
            cited += _numbers_cited(prose)
            prose = _CITATION.sub("", prose)
        pieces[index] = prose
    text = (_EMPTY_SOURCE_LIST.sub("", "".join(pieces)) if cited else "".join(pieces)).strip()
    # What it has cited stands, though another part of the question has no answer.
    has_no_answer = not cited and (marked or bool(_ONLY_NO_ANSWER.fullmatch(raw)))
    return ReadReply(
        text="" if has_no_answer else text,
        cited=tuple(cited),
        gave_up=has_no_answer or (not cited and bool(_GIVES_UP.match(raw.replace("’", "'")))),
        done=done,
        promise=promises[0] if promises else "",
        asks=not done and asks_back(text),
    )


def asks_back(text: str) -> bool:
    """A courtesy such as "Anything else?" keeps nobody on stage."""
    last = _sentences(_QUOTED.sub("", text))[-4:]
    return any(_asks(sentence) and not _COURTESY.search(sentence) for sentence in last)


def statements(text: str) -> str:
    return " ".join(sentence for sentence in _sentences(text) if not _asks(sentence))


def _sentences(text: str) -> list[str]:
    prose = re.sub(r"\?(?=\w)", "", _CODE.sub("", text))
    return _SENTENCE.findall(re.sub("[？؟]", "? ", prose))


def _asks(sentence: str) -> bool:
    return "?" in sentence or bool(_REQUEST.match(sentence))


def _numbers_cited(prose: str) -> list[int]:
    markers = " ".join(marker for marker in _CITATION.findall(prose) if "<" not in marker)
    spans = re.findall(r"(\d+)(?:\s*[–-]\s*(\d+))?", markers)
    return [number for first, last in spans for number in range(int(first), int(last or first) + 1)]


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
