"""What a model's text says besides its words: citations, giving up, promises and questions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bots.text.maths import plain_maths
from bots.text.sentences import LOOK_BACK, settled_ends, settled_sentences
from bots.wording.prompts import DONE, NO_ANSWER

_CODE = re.compile(
    r"(?P<fence>`{3,12}+|(?<![^\n ])~~~(?=[\w\n]))(?P<language>[\w+-]{0,20}+).*?(?:(?P=fence)|(?P<open>\Z))"
    r"|``[^`\n][^\n]{0,300}?``|`[^`\n]*`",
    re.DOTALL,
)
# A model that is stuck writes space by the thousand.
_IDLE_SPACE = re.compile(r"[^\S\n]{40,}")
_IDLE_LINES = re.compile(r"\n(?:[^\S\n]*+\n){4,}")
_SPACE_AT_LINE_END = re.compile(r"(?<=\S) (?=\n)")
# How the makers' own products cite. Only the first form numbers passages as we do.
_FOREIGN_CITATION = re.compile(
    r"[ \t]*(?:【(?P<number>\d\d?)†[^【】\n]{0,100}】|【[^【】†\n]{1,40}†[^【】\n]{0,100}】"
    r"|\ue200[^\ue200\ue201]{0,200}\ue201|:?contentReference\[oaicite:\d+\]\{index=\d+\}"
    r"|\[cite: [\d, ]{1,40}\])|\[cite_start\]"
)
# No list of passages holds a 0 or an 80, so "[0, 1]" and "[80, 81]" are what they say.
_SMALL = r"(?:1\d|[1-9])"
_NUMBERS = rf"[\[【]\^?(?:(?:passage|source)s?:? )?(?:[1-9]\d?|{_SMALL}(?:\s*[,–-]\s*{_SMALL})+)[\]】]"
# Joined to a word and followed by more, as in "argv[1] is", it is an index.
_CITATION = re.compile(
    rf"[ \t]*(?<![\w\]])(?:{_NUMBERS}){{1,20}}(?:, ?{_NUMBERS}){{0,20}}(?![(\w])"
    rf"|(?:{_NUMBERS}){{1,20}}+(?=[.,;:!?。，]?(?:\n|\Z)|[.,;:!?] |[。，])"
    r"|</?passage\b[^<>]*>",
    re.IGNORECASE,
)
_MARKERS = rf"{_NUMBERS}(?:(?:,? and |, ?| ?){_NUMBERS}){{0,20}}+(?![(\w])"
_NOUN = r"(?:the )?(?:passage|source|document)s? "
_ASIDE = re.compile(
    rf"[ \t]?(?<![\w\]])\((?:(?:see|cf\.|per|from|sources?:)(?: also)? )?(?:{_NOUN})?{_MARKERS}\)",
    re.IGNORECASE,
)
# The sentence needs a word in the marker's place. Not after any "in" or "to": "you are entitled to [1]."
_LEAD = (
    r"(?i:according to|as per|refer to|(?:as|is|are) (?:stated|described|mentioned|noted|explained|shown) in)"
    r"|See|Per|Based on|(?i:see|per|in|from|on)(?= (?i:(?:the )?passage))"
)
_AS_A_NOUN = re.compile(rf"\b(?:(?P<lead>{_LEAD}) (?i:{_NOUN})?|Passage(?P<plural>s?) )(?i:{_MARKERS})")
_EMPTY_SOURCE_LIST = re.compile(r"\n\W*(?:sources?|references?|citations?)\W*\Z", re.IGNORECASE)
# After a bullet it is part of a checklist.
_DONE = re.compile(rf"[ \t]*(?<!^[-*] )\*{{0,3}}{re.escape(DONE)}\*{{0,3}}", re.IGNORECASE | re.MULTILINE)
_NO_ANSWER = re.compile(NO_ANSWER.replace("_", r"\\?_"))
_ONLY_NO_ANSWER = re.compile(rf"\W*{NO_ANSWER.replace('_', '[ _]')}\W*", re.IGNORECASE)
_GIVES_UP = re.compile(
    r"\W*(?:(?:i'm |i am )?(?:sorry|afraid|unfortunately)\W+(?:but )?)?"
    r"(?:i (?:do not|don't) (?:know|have (?:any |that |enough )?information)"
    r"|i (?:could not|couldn't|can't|cannot) find"
    r"|(?:the|my|these) (?:provided )?(?:documents|passages) (?:do not|don't))[^.!?\n]*+[.!]?\s*\Z",
    re.IGNORECASE,
)
_UNCLOSED = re.compile(r"`[^`\n]*\Z|\\[\[(](?:(?!\\[\])]).)*\Z|\$\$", re.DOTALL)
_STOP = re.compile(r"(?<=[。！？])")
# How many sentences or lines of a draft may wait for the end of what they began.
_MOST_WAITS = 6
_LONGEST_GIVING_UP = 400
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


def read_reply(
    raw: str, *, cites: bool, colleagues: Iterable[str], promising: bool = True, speaker: str = ""
) -> ReadReply:
    """`cites`: it was given passages, so that [1] is a citation. `colleagues`: their ids and names.

    Without `promising`, "let me get Lyra" is a line like any other. `speaker`: the writer's own name.
    """
    raw = _without_name(raw, speaker)
    part = _read_part(raw, cites=cites, colleagues=list(colleagues) if promising else None)
    text = part.text.strip()
    if part.cited and (heading := _empty_source_list(text)):
        text = text[: heading.start()].strip()
    # What it has cited stands, though another part of the question has no answer.
    has_no_answer = not part.cited and (part.marked or bool(_ONLY_NO_ANSWER.fullmatch(raw)))
    return ReadReply(
        text="" if has_no_answer else text,
        cited=tuple(part.cited),
        gave_up=has_no_answer or (not part.cited and _gives_up(raw)),
        done=part.done,
        promise=part.promises[0] if part.promises else "",
        asks=not part.done and asks_back(text),
    )


class DraftReader:
    """Reads a reply as `read_reply` does, but sentence by sentence while it is written, and each once."""

    def __init__(
        self, *, cites: bool, colleagues: Iterable[str], promising: bool = True, speaker: str = ""
    ) -> None:
        self.cited: dict[int, None] = {}
        """In the order of their first citation."""
        self._cites, self._speaker = cites, speaker
        self._colleagues = list(colleagues) if promising else None
        self._waiting: list[str] = []
        self._is_blank, self._waits = True, 0
        self._recent = ""
        self._opening = ""
        self._marked = False
        self._lead = ""
        """Read again before the next sentence: the fence that it stands in, or the space before it."""
        self._quoting = ""

    @property
    def has_no_answer(self) -> bool:
        return not self.cited and (self._marked or bool(_ONLY_NO_ANSWER.fullmatch(self._opening)))

    @property
    def gave_up(self) -> bool:
        is_all = len(self._opening) < _LONGEST_GIVING_UP
        return self.has_no_answer or (not self.cited and is_all and _gives_up(self._opening))

    def feed(self, piece: str) -> str:
        """The text of the sentences that this piece completes."""
        ends = settled_ends(self._recent + piece, len(self._recent))
        cut = ends[-1] - len(self._recent) if ends else len(piece)
        self._recent = (self._recent + piece)[-LOOK_BACK:]
        self._waiting.append(piece[:cut])
        self._is_blank &= not piece[:cut].strip()
        text = self._read("".join(self._waiting)) if ends and not self._is_blank else None
        if text is not None:
            self._waiting, self._is_blank = [], True
        self._waiting.append(piece[cut:])
        self._is_blank &= not piece[cut:].strip()
        return text or ""

    def _read(self, raw: str) -> str | None:
        """None if it must wait for the rest of a name, a formula, a piece of code or a list of sources."""
        if not self._opening:
            if self._speaker.lower().startswith(raw.strip("*[ \n").lower()):
                return None
            raw = _without_name(raw, self._speaker)
        part = _read_part(
            self._lead + raw, cites=self._cites, colleagues=self._colleagues, quoting=self._quoting
        )
        fence = open_fence(part.text)
        if self._waits < _MOST_WAITS and not fence:
            prose = _CODE.sub("", part.text)
            if _UNCLOSED.search(prose) or _empty_source_list(prose):
                self._waits += 1
                return None
        self._waits, self._quoting = 0, part.quoting
        self.cited |= dict.fromkeys(part.cited)
        self._marked |= part.marked
        self._opening = (self._opening + raw)[:_LONGEST_GIVING_UP]
        text = part.text.removeprefix(self._lead)
        self._lead = fence or (part.text[-1] if part.text[-1:].isspace() else "")
        return text


def open_fence(text: str) -> str:
    """The line that opened the code block in which a text ends, if it ends in one."""
    unclosed = (code for code in _CODE.finditer(text) if code["open"] is not None)
    return next((f"{code['fence']}{code['language']}\n" for code in unclosed), "")


@dataclass(kw_only=True)
class _Part:
    """A stretch of a reply, and the markers that were taken out of it."""

    text: str = ""
    cited: list[int] = field(default_factory=list)
    promises: list[str] = field(default_factory=list)
    done: bool = False
    marked: bool = False
    """It says that there is no answer."""
    quoting: str = ""
    """The mark of a quotation that its last line has left open."""


def _read_part(raw: str, *, cites: bool, colleagues: Sequence[str] | None, quoting: str = "") -> _Part:
    """`colleagues` is None where nothing is a promise. Code stays as it is."""
    part = _Part(quoting=quoting)

    def is_kept(sentence: str) -> bool:
        before, part.quoting = part.quoting, _open_quotation(part.quoting + sentence)
        if _NO_ANSWER.search(sentence):
            part.marked = True
        elif colleagues is not None and _is_promise(before + sentence, colleagues):
            part.promises.append(sentence.strip())
        else:
            return True
        return False

    def read(prose: str) -> str:
        prose, markers = _DONE.subn("", _IDLE_LINES.sub("\n\n", _IDLE_SPACE.sub(" ", prose)))
        part.done |= bool(markers)
        prose = "".join(each if is_kept(each) else "\n" * each.endswith("\n") for each in _cut(prose))
        if cites:
            part.cited += (int(number) for number in _FOREIGN_CITATION.findall(prose) if number)
        prose = plain_maths(_FOREIGN_CITATION.sub("", prose))
        if cites:
            part.cited += _numbers_cited(prose)
            prose = _CITATION.sub("", _AS_A_NOUN.sub(_in_words, _ASIDE.sub("", prose)))
        return _SPACE_AT_LINE_END.sub("", prose)

    pieces, start = [], 0
    for code in _CODE.finditer(raw):
        pieces += [read(raw[start : code.start()]), code[0]]
        start = code.end()
    part.text = "".join(pieces) + read(raw[start:])
    return part


def _open_quotation(text: str) -> str:
    line = text.rpartition("\n")[2]
    if line.lstrip().startswith(">"):
        return ">"
    return '"' if re.search(r'(?<!\w)["“]', _QUOTED.sub("", line)) else ""


def _in_words(citation: re.Match[str]) -> str:
    """The member has seen no numbered passages."""
    return f"{citation['lead']} the documents" if citation["lead"] else f"The document{citation['plural']}"


def _without_name(raw: str, speaker: str) -> str:
    """Models copy the names that they see in front of the lines of a conversation."""
    name = "|".join(map(re.escape, filter(None, (speaker, "assistant"))))
    return re.sub(rf"(?i)\A(?:\s*+(\*{{0,2}})\[?(?:{name})\]?(?:[:：]\1|\1[:：]))+(?![:/])\s*", "", raw)


def _gives_up(raw: str) -> bool:
    return bool(_GIVES_UP.match(raw.replace("’", "'")))


def _empty_source_list(text: str) -> re.Match[str] | None:
    return _EMPTY_SOURCE_LIST.search(text, max(0, len(text) - LOOK_BACK))


def _cut(prose: str) -> list[str]:
    """A marker in Latin letters may follow a Chinese full stop with no space."""
    return [part for sentence in settled_sentences(prose) for part in _STOP.split(sentence)]


def asks_back(text: str) -> bool:
    """A courtesy such as "Anything else?" keeps nobody on stage."""
    last = _sentences(_QUOTED.sub("", text))[-4:]
    return any(_asks(sentence) and not _COURTESY.search(sentence) for sentence in last)


def statements(text: str) -> str:
    return " ".join(sentence for sentence in _sentences(text) if not _asks(sentence))


def _sentences(text: str) -> list[str]:
    prose = re.sub(r"\?(?=\w)", "", _CODE.sub("", text))
    return [each for each in _cut(re.sub("[？؟]", "? ", prose)) if each.strip()]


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
# Without one, as in "I will bring strong team leadership", nobody is fetched.
_ARTICLE = re.compile(r"(?:an?|another|the|our|my|one|someone)\b")
_PROPER_NAME = re.compile(r"(?:the |our )?(?:[A-Z]\w+ ?){1,2}(?:[.!,]|\Z)")
_CONDITION = re.compile(r"\b(?:if|unless|otherwise|once|whenever|should (?:you|it|that)|let me know)\b", re.I)


def looks_ahead(text: str) -> bool:
    """Such as "Let me look that up", which is no answer."""
    return bool(re.search(rf"{_WILL}|\b(?:moment|second|hold on|checking|looking)\b", text, re.IGNORECASE))


def names_in(sentence: str, name: str) -> bool:
    # "IT" and "HR" are names only in capitals: "pass it to" names nobody.
    pattern = re.escape(name.upper()) if len(name) <= 2 else f"(?i:{re.escape(name)})"
    return bool(re.search(rf"\b{pattern}\b", sentence))


def _is_promise(sentence: str, names: Sequence[str]) -> bool:
    """Only for now, and towards somebody: "let me refer you to the guide" promises nothing."""
    passes = _PASSES_ON.search(sentence)
    found = passes or _FETCHES.search(sentence)
    # What stands in a quotation is drafted for the member to say.
    if not found or _CONDITION.search(sentence) or _open_quotation(sentence[: found.start()]):
        return False
    whom = " ".join(sentence[found.end() :].split()[:4])
    if whom.lower().startswith("you"):
        return False
    named = any(names_in(whom, name) for name in names)
    somebody = _SOMEBODY.search(whom) and (passes or _ARTICLE.match(whom))
    return named or bool(somebody or (passes and _PROPER_NAME.match(whom)))
