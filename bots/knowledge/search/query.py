"""A message, read in the ways that a search needs."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

from bots.knowledge.passage import without_addresses
from bots.knowledge.search.fitted import Manner
from bots.text.languages import ENGLISH, FUNCTION_WORDS, detect
from bots.text.logs import condensed, own_words_and_paste, without_times
from bots.text.sentences import sentences_of
from bots.text.words import words_of

_MAX_CHARACTERS = 1000
_OWN_CHARACTERS = 600
_EARLIER_CHARACTERS = 200
_REPLY_CHARACTERS = 200
_TERSE_WORDS = 5
_WORD = re.compile(r"\w+")
_POINTS_BACK = re.compile(
    r"^\W*(and|but|also|so|then|or)\b|\b(what|how) about\b|\bI meant?\b"
    r"|\b(it|its|they|them|their|these|those|this|he|him|his|she|her|other|else|more|same|instead)\b"
    r"|\b(that|there|one|ones|too)\W*$",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\b(i|me|my|we|us|our|you|your)\b", re.IGNORECASE)
_WANTS_METHOD = re.compile(r"\bhow (do|can|should|to)\b", re.IGNORECASE)
_WANTS_NUMBER = re.compile(r"\bhow (much|many|long|old|far)\b", re.IGNORECASE)
_WANTS_LIST = re.compile(
    r"\b(what|which) (are|(\w+ )?\w{3,}s (do|does|are|can|is))\b|^\W*list\b", re.IGNORECASE
)
# Among the results of `words_of`: --flags, and letters together with three digits or more.
_CODE = re.compile(r"--[a-z].*|(?=.*\d{3})(?:[a-z]|0x)[a-z\d_-]+")


@dataclass(frozen=True, kw_only=True)
class Said:
    """A line of the conversation before the message."""

    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True, kw_only=True)
class Query:
    """A message, and what of the conversation bears on it."""

    text: str
    language: str
    focus: str
    """The question itself, where the message also tells a story. Otherwise empty."""
    earlier: str
    """The member's last message that had a subject."""
    context: str
    """That message and the start of the reply to it."""
    leans: bool
    """It seems to need the conversation: "and on a Mac?", "how long does it take?"."""
    paste: str = ""
    """The log or the code in it."""
    rambles: bool = False
    """It is a story or has a paste, rather than being one question."""
    given: tuple[str, ...] = ()
    """The replies so far, if it is a follow-up. The same question in other words gets the same answer."""

    @classmethod
    def read(cls, message: str, history: Sequence[Said], usual_language: str) -> Self:
        own, paste = own_words_and_paste(message)
        text = message
        if len(message) > _MAX_CHARACTERS:
            own = condensed(own, _OWN_CHARACTERS if paste else _MAX_CHARACTERS)
            paste = without_times(condensed(paste, _MAX_CHARACTERS - len(own)))
            text = f"{own}\n{paste}".strip()
        language = detect(words_of(own)) or usual_language
        sentences = sentences_of(own)
        asked = [sentence for sentence in sentences if sentence.endswith(("?", "？", "؟"))]
        rambles = bool(paste) or len(sentences) > 1
        # With no question mark, the need comes last.
        focus = (
            " ".join(asked or sentences[-2:])
            if paste or len(asked or sentences[-2:]) < len(sentences)
            else ""
        )
        repeats = any(said.role == "user" and words_of(said.text) == words_of(message) for said in history)
        earlier, reply = _last_exchange(history, language)
        leans = bool(earlier or reply) and _leans(text, language)
        replies = tuple(_squeezed(said.text) for said in history if said.role == "assistant")
        return cls(
            text=text,
            language=language,
            focus=focus if has_subject(focus, language) else "",
            earlier=earlier,
            context=f"{earlier}\n{reply}".strip(),
            leans=leans,
            paste=paste,
            rambles=rambles,
            given=replies if leans and not repeats else (),
        )

    def edited(self, edit: Callable[[str], str]) -> Self:
        return replace(self, text=edit(self.text), focus=edit(self.focus), context=edit(self.context))

    def texts(self) -> list[str]:
        """All that the first ranking embeds."""
        return [self.text, *filter(None, (self.focus, self.context))]

    def was_given(self, text: str) -> bool:
        return any(_squeezed(text) in reply for reply in self.given)

    @cached_property
    def personal(self) -> bool:
        return bool(_PERSONAL.search(self.text))

    @property
    def terse(self) -> bool:
        return self.language == ENGLISH and len(self.text.split()) <= _TERSE_WORDS

    @property
    def manner(self) -> Manner:
        """Both models learned from web searches, so their scores mean something else for each of these."""
        if self.context:
            return "conversation"
        return "talk" if self.rambles or self.terse or self.personal else "question"

    @cached_property
    def wants_number(self) -> bool:
        return bool(_WANTS_NUMBER.search(self.focus or self.text))

    @property
    def wants_list(self) -> bool:
        return bool(_WANTS_LIST.search(self.focus or self.text))

    @cached_property
    def wants_method(self) -> bool:
        return bool(_WANTS_METHOD.search(self.focus or self.text))

    @cached_property
    def codes(self) -> set[str]:
        """Strings that only an exact match can answer."""
        return {word for word in words_of(self.text) if _CODE.fullmatch(word)}

    def has_code_in(self, text: str) -> bool | None:
        """E-4021 looks just like E-4012 to both models. Its digits alone will do, as in "error 4021"."""
        cores = [code if code[0] == "-" else max(re.split("[-_]", code), key=len) for code in self.codes]
        return any(core in text.lower() for core in cores) if cores else None

    def readings(self) -> list[str]:
        """What a reranker is asked: the message, and one other way to take it, if there is one."""
        other = f"{self.earlier} {self.text}" if self.earlier else self.focus
        return [self.text, other] if other else [self.text]


def has_subject(text: str, language: str) -> bool:
    return not FUNCTION_WORDS[language].issuperset(words_of(text))


def corrected(text: str, typos: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: typos.get(word[0].lower(), word[0]), text)


def _leans(text: str, language: str) -> bool:
    """Pointing words are listed for English only. In other languages, a very short message has to tell."""
    if language == ENGLISH:
        return bool(_POINTS_BACK.search(text)) or not has_subject(text, language)
    return len(set(words_of(text)) - FUNCTION_WORDS[language]) <= 1


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _last_exchange(history: Sequence[Said], language: str) -> tuple[str, str]:
    """Looks past "thanks" and "why is that?", which do not say what the talk is about."""
    reply = ""
    for place, said in reversed(list(enumerate(history))):
        if said.role == "assistant":
            reply = without_addresses(said.text[: _REPLY_CHARACTERS * 4])[:_REPLY_CHARACTERS]
        elif has_subject(earlier := said.text[:_EARLIER_CHARACTERS], language):
            if not _leans(earlier, language):
                return earlier, reply
            before = [each.text for each in history[:place] if each.role == "user"]
            return " ".join([*before[-1:], ""])[:_EARLIER_CHARACTERS] + earlier, reply
    return "", reply
