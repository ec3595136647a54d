"""Tells a member's own words from what they pasted, and cuts a text into parts that are read alone."""

import re
from typing import NamedTuple

from bots.text.sentences import typed_sentences

PART_WORDS = 30
_CLAUSE_END = re.compile(r"[,;:] | (?:and|but|so|because|anyway) ", re.IGNORECASE)
_ONE_CLAUSE_WORDS = 16
_MIN_PART_WORDS = 4
_ASIDE_WORDS = 2

_SET_APART = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`|^>>> .*|^> [^\n]*", re.DOTALL | re.MULTILINE)
_MACHINE_LINE = re.compile(
    r"^(?:\t| {4}|\$ |Traceback |\s*(?:File \"|at [\w.$]+\())"  # indented, a prompt, a stack
    r"|^\W{0,2}(?:\d{4}[-/]\d\d[-/]\d\d|(?:\w{3} +\d+ )?\d\d:\d\d:\d\d)"  # a time stamp
    r"|^\W{0,2}(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|CRITICAL|TRACE)\b"
    r"|^(?:[\w.]{1,80}(?:Error|Exception|\[\d+\])|[Ff]atal|[Ee]rror|panic|kernel): "
    r"|(?:[{}]|\);)\s*$"
)
_FIRST_PERSON = re.compile(r"(?<![\w/-])(?:i|im|ive|me|my|myself)(?![\w/=-])", re.IGNORECASE)


class Voices(NamedTuple):
    """A message, by who speaks in it."""

    own: str
    pasted: str
    """Code, logs, quotations and attached files."""


def voices(typed: str, attached: str = "") -> Voices:
    """Where nothing else is said, a quotation or a file is the message, so that neither is a disguise."""
    pasted = [*_SET_APART.findall(typed), attached]
    rest = _SET_APART.sub(" ", typed)
    if not re.search(r"\w", rest):
        rest, pasted = f"{typed}\n{attached}".replace("`", " "), []
    elif len(rest.split()) <= _ASIDE_WORDS:
        # "sorry" under a line in the first person does not make that line someone else's.
        said = [each for each in pasted if each.startswith(">") and is_personal(each)]
        rest, pasted = "\n".join([*said, rest]), [each for each in pasted if each not in said]
    own: list[str] = []
    for line in rest.splitlines():
        (pasted if _MACHINE_LINE.search(line) and not is_personal(line) else own).append(line)
    return Voices("\n".join(own).strip(), "\n".join(pasted).strip())


def is_personal(text: str) -> bool:
    return bool(_FIRST_PERSON.search(text))


def parts_of(text: str) -> list[str]:
    """Sentences, the clauses of long ones, and overlapping stretches of those that run on."""
    sentences = typed_sentences(text.strip())
    long = (sentence for sentence in sentences if sentence.count(" ") >= _ONE_CLAUSE_WORDS)
    clauses = [clause for sentence in long for clause in _CLAUSE_END.split(sentence)]
    step = PART_WORDS // 2
    stretches = (
        " ".join(words[at : at + PART_WORDS])
        for words in map(str.split, [*sentences, *clauses])
        if len(words) >= _MIN_PART_WORDS
        for at in range(0, max(len(words) - step, 1), step)
    )
    return [part for part in dict.fromkeys(stretches) if part != text.strip()]
