"""What a question is about, held against single headings and sentences."""

from bots.knowledge.passage import Passage, without_addresses
from bots.knowledge.search.languages import FUNCTION_WORDS
from bots.knowledge.search.query import Query
from bots.knowledge.search.sentences import sentences_of
from bots.knowledge.search.words import Stems, words_of


class Subject:
    def __init__(self, query: Query) -> None:
        self._language = query.language
        self._wants_method = query.wants_method
        self._stems = Stems()
        self._asked = self._of(query.focus or query.text)

    def is_heading_of(self, passage: Passage) -> bool:
        """As "what is a toolchain?" is of the section "Toolchains"."""
        return bool(self._asked) and self._of(" ".join(passage.headings[-1:])) == self._asked

    def is_task_of(self, passage: Passage) -> bool:
        """As "how do I install the app?" is of "Installation", but not of "Installing offline"."""
        named = self._of(" ".join(passage.headings[-1:]))
        return self._wants_method and named <= self._asked and 2 * len(named) >= len(self._asked) > 0

    def likeliest_sentences(self, passage: Passage, count: int) -> list[str]:
        """Those with most of the question's words, and rather the words that the other sentences lack."""
        # A FAQ entry's "Yes, you can." answers only together with its question.
        asked = [heading for heading in passage.headings[-1:] if heading.endswith("?")]
        sentences = asked + sentences_of(without_addresses(passage.text))
        shared = [self._of(sentence) & self._asked for sentence in sentences]
        holders = {stem: sum(stem in each for each in shared) for stem in self._asked}
        weights = [sum(1 / holders[stem] for stem in sorted(each)) for each in shared]
        order = sorted(range(len(sentences)), key=lambda place: -weights[place])
        return [sentences[place] for place in order[:count]]

    def _of(self, text: str) -> set[str]:
        words = set(words_of(text)) - FUNCTION_WORDS[self._language]
        return {self._stems.of(word, self._language) for word in words}
