"""An admin's list of members' words, and what the documents say instead."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from bots.knowledge.search.languages import language_of_script
from bots.knowledge.search.words import Stems

Synonyms: TypeAlias = Mapping[str, Sequence[str]]

_WORD = re.compile(r"\w+")


def with_synonyms(text: str, synonyms: Synonyms, language: str) -> str:
    """The documents' words follow the member's, in any inflection: "probations (introductory period)"."""
    if not synonyms:
        return text
    stems, words = Stems(), list(_WORD.finditer(text))
    said = [stems.of(word[0].lower(), language) for word in words]
    added: dict[int, list[str]] = {}
    for phrase, others in synonyms.items():
        wanted = [stems.of(word, language) for word in _WORD.findall(phrase.lower())]
        starts = (
            start for start in range(len(said)) if wanted and said[start : start + len(wanted)] == wanted
        )
        end = next((words[start + len(wanted) - 1].end() for start in starts), None)
        # Some scripts leave no spaces between words.
        if end is None and language_of_script(phrase) and phrase in text:
            end = text.index(phrase) + len(phrase)
        if end is not None:
            added.setdefault(end, []).extend(others)
    for end in sorted(added, reverse=True):
        text = f"{text[:end]} ({', '.join(added[end])}){text[end:]}"
    return text
