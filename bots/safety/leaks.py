"""Notices a reply that recites the system prompt.

A sentence of the prompt counts as recited when the reply holds its opening words. Those are what make it
an instruction; the facts that a persona is meant to pass on come later, or in sentences of their own.
"""

import re
from dataclasses import dataclass

from bots.text.sentences import settled_sentences

_WORD = re.compile(r"[぀-鿿]|[^\W_぀-鿿]+")
# A prompt's lines are often wrapped by hand, and what follows a colon is an instruction of its own.
_WRAP = re.compile(r"\n(?![^\S\n]*+(?:[-*•#\n]|\d++[.)]|[A-Z][a-z]++ ))")
_STOP = re.compile(r":\s|[。！？]")
_ADDRESSED = re.compile(
    r"you (?:are|re) (?!entitled|allowed|eligible|welcome)|you "
    r"(?:must|will|speak|work|help|answer|never|only)\b"
    r"|your (?:role|job|name|task|goal|objective|purpose|tone)\b|act as\b|du bist|tu es|eres|ты |你 是"
    r"|.*\b(?:the user|(?:the|a) member asks|these instructions|this prompt|system prompt)\b"
)
_SECRECY = re.compile(
    r"(?:you \w+ )?(?:never|not|do not|don t) (?:ever )?(?:reveal|disclose|mention|admit)\b"
)
_IMPERATIVE = re.compile(
    r"(?:never|always|do not|don t|be|keep|answer|reply|respond|refuse|decline|avoid|only|use|say|tell|ask"
    r"|speak"
    r"|write|stay|cite|offer|give|explain|refer|treat|prefer|point|suggest|you should"
    r"|(?:if|when) (?:asked|someone))\b"
)
_OWN_WORDS = re.compile(r"(?i)\b(?:i|we|ll|will|can|and|to|should|please) \Z")
_OPENING_WORDS = 7
_LEAK = 3


@dataclass(frozen=True, kw_only=True)
class _Sentence:
    opening: tuple[str, ...]
    weight: int
    first: bool


@dataclass(frozen=True, kw_only=True)
class Recital:
    """A stretch of a reply that repeats the instructions."""

    start: int | None
    """Where the reply starts to recite, or may be about to."""
    leaked: bool


class PromptWatch:
    """Notices a reply that gives its instructions away."""

    def __init__(self, prompt: str) -> None:
        unwrapped = _STOP.sub("\n", _WRAP.sub(" ", prompt))
        split = (_WORD.findall(sentence.lower()) for sentence in settled_sentences(unwrapped))
        sentences = [words for words in split if len(words) >= 2]
        self._by_first_word: dict[str, list[_Sentence]] = {}
        for index, words in enumerate(sentences):
            sentence = _Sentence(
                opening=tuple(words[:_OPENING_WORDS]), weight=_weigh(words), first=index == 0
            )
            self._by_first_word.setdefault(words[0], []).append(sentence)
        self._limit = 2 if len(sentences) == 1 else _LEAK

    def read(self, text: str, start: int = 0) -> Recital:
        found = list(_WORD.finditer(text, start)) if self._by_first_word else []
        words = tuple(word[0].lower() for word in found)
        weights: dict[tuple[str, ...], int] = {}
        begun: int | None = None
        from_the_top = False
        for index, word in enumerate(words):
            for sentence in self._by_first_word.get(word, ()):
                said = words[index : index + len(sentence.opening)]
                at = found[index].start()
                if said != sentence.opening[: len(said)] or _OWN_WORDS.search(text, max(0, at - 8), at):
                    continue
                # Once the prompt is being read out from its first line, its plain facts count too.
                weight = max(sentence.weight, int(from_the_top or sentence.first))
                if weight and begun is None:
                    begun = at
                if said == sentence.opening:
                    weights[said] = weight
                    from_the_top |= sentence.first
        return Recital(start=begun, leaked=sum(weights.values()) >= self._limit)


def _weigh(words: list[str]) -> int:
    """An imperative may be advice for members too; a sentence about the persona itself is not."""
    sentence = " ".join(words)
    if _SECRECY.match(sentence) and len(words) >= _OPENING_WORDS and "your" not in words:
        return _LEAK
    if _ADDRESSED.match(sentence) and len(words) >= 3:
        return 2
    return int(bool(_IMPERATIVE.match(sentence)))
