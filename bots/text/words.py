"""Text to words, and words to the terms that are indexed."""

import re
import unicodedata
from itertools import pairwise

import regex
import Stemmer

from bots.text.languages import ENGLISH, SCRIPTS, language_of_script

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = regex.compile(f"[{_UNSPACED}]+")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*")
_ASCII_WORD = re.compile("[a-z0-9]+")
# Flags, and names joined by punctuation: --no-cache, -v, HTTP_PROXY, E-1042, config.toml, 1.2.3, c++.
_EXACT = re.compile(r"(?<![\w-])(?:--?[a-z][\w-]*+|[a-z0-9]++(?:[-_.:/@]{1,2}[a-z0-9]++)+|[a-z](?:\+\+|#))")
_ACCENT = re.compile("[\u0300-\u036f]")


def words_of(text: str) -> list[str]:
    """In lower case. Scripts without spaces give each character and each pair of neighbours."""
    text = unicodedata.normalize("NFKC", text).lower()
    exact = _EXACT.findall(text)
    if text.isascii():
        return _ASCII_WORD.findall(text) + exact
    grams = []
    for run in _UNSPACED_RUN.findall(text):
        characters = regex.findall(r"\X", run)
        grams += characters + [first + second for first, second in pairwise(characters)]
    return _WORD.findall(_UNSPACED_RUN.sub(" ", text)) + grams + exact


class Stems:
    """Remembers its results. For one thread only, like the stemmers in it."""

    def __init__(self) -> None:
        self._stemmers: dict[str, Stemmer.Stemmer | None] = {}
        self._known: dict[tuple[str, str], str] = {}

    def of(self, word: str, language: str) -> str:
        key = (word, language)
        if key not in self._known:
            # Latin letters in a Russian or Chinese text are mostly English.
            in_latin_letters = ENGLISH if language in SCRIPTS else language
            self._known[key] = self._stem(word, language_of_script(word) or in_latin_letters)
        return self._known[key]

    def _stem(self, word: str, language: str) -> str:
        if language not in self._stemmers:
            self._stemmers[language] = (
                Stemmer.Stemmer(language, 0) if language in Stemmer.algorithms() else None
            )
        stemmer = self._stemmers[language]
        return without_accents(stemmer.stemWord(word) if stemmer and word.isalpha() else word)


def without_accents(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word)))
