"""A message, read in the ways that a search needs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from bots.knowledge.passage import without_addresses
from bots.knowledge.search.findings import Said
from bots.knowledge.search.languages import FUNCTION_WORDS, detect
from bots.knowledge.search.sentences import sentences_of
from bots.knowledge.search.words import words_of

_MAX_CHARACTERS = 1000
_EARLIER_CHARACTERS = 200
_REPLY_CHARACTERS = 200
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str
    language: str
    focus: str
    """The question itself, where the message also tells a story. Otherwise empty."""
    earlier: str
    """The member's last message that had a subject."""
    context: str
    """That message and the start of the reply to it."""

    @classmethod
    def read(cls, message: str, history: Sequence[Said], usual_language: str) -> Self:
        text = _shortened(message)
        language = detect(words_of(text)) or usual_language
        sentences = sentences_of(text)
        asked = [sentence for sentence in sentences if sentence.endswith(("?", "？", "؟"))]
        focus = " ".join(asked) if len(asked) < len(sentences) else ""
        earlier, reply = _last_exchange(history, language)
        return cls(
            text=text,
            language=language,
            focus=focus if has_subject(focus, language) else "",
            earlier=earlier,
            context=f"{earlier}\n{reply}".strip(),
        )

    def readings(self) -> list[str]:
        """What a reranker is asked: the message, and one other way to take it, if there is one."""
        other = f"{self.earlier} {self.text}" if self.earlier else self.focus
        return [self.text, other] if other else [self.text]


def has_subject(text: str, language: str) -> bool:
    return not FUNCTION_WORDS[language].issuperset(words_of(text))


def corrected(text: str, typos: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: typos.get(word[0].lower(), word[0]), text)


def _shortened(message: str) -> str:
    """Around a pasted log, the question comes first or last."""
    if len(message) <= _MAX_CHARACTERS:
        return message
    return f"{message[: _MAX_CHARACTERS // 2]}\n{message[-_MAX_CHARACTERS // 2 :]}"


def _last_exchange(history: Sequence[Said], language: str) -> tuple[str, str]:
    """Looks past "thanks" and "why is that?", which do not say what the talk is about."""
    reply = ""
    for said in reversed(history):
        if said.role == "assistant":
            reply = without_addresses(said.text[: _REPLY_CHARACTERS * 4])[:_REPLY_CHARACTERS]
        elif has_subject(earlier := said.text[:_EARLIER_CHARACTERS], language):
            return earlier, reply
    return "", reply
