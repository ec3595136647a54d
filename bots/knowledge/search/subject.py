"""What a question is about, held against single headings and sentences."""

from functools import lru_cache

from bots.knowledge.passage import Passage
from bots.knowledge.search.query import Query
from bots.text.languages import FUNCTION_WORDS
from bots.text.words import Stems, words_of

_NAMED = 0.75


class Subject:
    """The words of a question that say what it is about."""

    def __init__(self, query: Query) -> None:
        self._language = query.language
        self._wants_method = query.wants_method
        self._asked = self.stems(query.focus or query.text)

    def is_heading_of(self, passage: Passage) -> bool:
        """As "what is a toolchain?" is of the section "Toolchains"."""
        return bool(self._asked) and self.stems(" ".join(passage.headings[-1:])) == self._asked

    def is_task_of(self, passage: Passage) -> bool:
        """As "how do I install the app?" is of "Installation", but not of "Installing offline"."""
        named = self.stems(" ".join(passage.headings[-1:]))
        return self._wants_method and named <= self._asked and 2 * len(named) >= len(self._asked) > 0

    def is_named_by(self, passage: Passage) -> bool:
        """Its headings have most of the question's words, so the section as a whole is what is asked for."""
        named = self.stems(" ".join(passage.headings)) & self._asked
        return bool(named) and len(named) >= _NAMED * len(self._asked)

    def stems(self, text: str) -> frozenset[str]:
        return _stems(text, self._language)


# The message is held against each passage in turn, and a heading against several tests.
@lru_cache(maxsize=256)
def _stems(text: str, language: str) -> frozenset[str]:
    stems = Stems()
    return frozenset(stems.of(word, language) for word in set(words_of(text)) - FUNCTION_WORDS[language])
