"""An admin's list of members' words, and what the documents say instead."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from bots.text.languages import language_of_script
from bots.text.words import Stems

Synonyms: TypeAlias = Mapping[str, Sequence[str]]

_WORD = re.compile(r"\w+")


def with_synonyms(text: str, synonyms: Synonyms, language: str, is_used: Callable[[str], bool]) -> str:
    """The documents' words take the place of the member's, or follow them if the documents use those too."""
    for phrase, others in synonyms.items():
        if found := _find(phrase, text, language):
            start, end = found
            words = [text[start:end], *others] if is_used(phrase) else others
            text = text[:start] + " ".join(words) + text[end:]
    return text


def _find(phrase: str, text: str, language: str) -> tuple[int, int] | None:
    """Where it stands, in any inflection."""
    stems, words = Stems(), list(_WORD.finditer(text))
    said = [stems.of(word[0].lower(), language) for word in words]
    wanted = [stems.of(word, language) for word in _WORD.findall(phrase.lower())]
    for start in range(len(said) if wanted else 0):
        if said[start : start + len(wanted)] == wanted:
            return words[start].start(), words[start + len(wanted) - 1].end()
    # Some scripts leave no spaces between words.
    if language_of_script(phrase) and phrase in text:
        return text.index(phrase), text.index(phrase) + len(phrase)
    return None
