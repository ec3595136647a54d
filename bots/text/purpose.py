"""What a message is for, by a small model of its words. `python -m bots.text.purpose_training` fits it."""

import re
import unicodedata
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray

from bots.text.sentences import typed_sentences

Intent = Literal["nudge", "person", "wrong", "documents"]
"""A message about the conversation itself, for which no document is searched."""
Kind = Literal["question", "problem", "keywords", "chatter"]
Purpose = Intent | Kind

INTENTS: tuple[Intent, ...] = get_args(Intent)
KINDS: tuple[Kind, ...] = get_args(Kind)
PURPOSES: tuple[Purpose, ...] = (*INTENTS, *KINDS)
MODEL_FILE = Path(__file__).with_name("purpose.npz")

_NOISE = re.compile(r"<[@#!:a][^\s<>]{1,80}>|https?://\S+|(?<!\w)@\w+|['’`\ufe0f\U0001f3fb-\U0001f3ff]")
_TOKEN = re.compile(r"\+1\b|\w{1,40}|[?^👆☝⬆👎]")
_REPEATED = re.compile(r"([^\W\d])\1{2,}|([?^])\2+")
_CLAUSE_END = re.compile(r"(?<=[.!?,;])\s+|\n+")
# Of a longer text, this much is read at each end.
_READ_CHARACTERS = 1000
_INTENT_CHARACTERS = 300
_RUN_LETTERS = 4
_RUN_WEIGHT = 0.3
_SENSE_WEIGHT = 0.8
_NEGATIONS = frozenset(
    ("not", "never", "aint", "cant", "didnt", "doesnt", "dont", "havent", "isnt", "wasnt", "wont")
)
# A question that is taken for an intent goes unanswered, while a missed intent is merely searched for.
_SURE = 0.6
# Chatter is passed over in silence, so a doubtful message is taken for a request.
_SURELY_CHATTER = 0.65
_SURELY_ASKS = 0.8
_MISSPELT_LETTERS = 5
_MISSPELT_LIKENESS = 0.82


def words_of(text: str) -> list[str]:
    """In lower case and without apostrophes. Question marks and signs that point are words too."""
    text = _NOISE.sub("", unicodedata.normalize("NFKC", text).casefold()).replace("¿", "?")
    return _TOKEN.findall(_REPEATED.sub(r"\1\2", text))


def features_of(words: Sequence[str], common: Container[str]) -> dict[str, float]:
    """A rare word stands as a blank, so that "my _ is down" is learnt for every subject."""
    shapes = [
        word if word in common else "_0" if any(map(str.isdigit, word)) else "_"
        for word in words
        if word != "?"
    ]
    features = dict.fromkeys([*shapes, *map(" ".join, pairwise(["<", *shapes, ">"]))], 1.0)
    features[f"< {' '.join(shapes[:2])} …"] = 1.0
    # A sum of words cannot tell that "wrong" and "not right" agree, and "right" and "not wrong" do.
    sense = "-" if _NEGATIONS.intersection(words) else "+"
    features |= {sense + shape: _SENSE_WEIGHT for shape in shapes}
    for word in words:
        padded = f"<{word}>"
        for start in range(len(padded) - _RUN_LETTERS + 1):
            features[f"#{padded[start : start + _RUN_LETTERS]}"] = _RUN_WEIGHT
    length = sum(weight**2 for weight in features.values()) ** 0.5
    overall = {f"=words {len(shapes).bit_length()}": 0.3, "=asks" if "?" in words else "=tells": 0.4}
    return {name: weight / length for name, weight in features.items()} | overall


@dataclass(frozen=True, kw_only=True, eq=False)
class PurposeModel:
    """A logistic regression over words, pairs of words and runs of letters."""

    rows: Mapping[str, int]
    """Each feature's row of the weights, which have a column for each of `PURPOSES`."""
    weights: NDArray[np.float32]
    bias: NDArray[np.float32]
    common: frozenset[str]
    """The words that stand for themselves in a feature."""
    known: frozenset[str]
    """The words of all examples, which are never taken for a misspelling."""
    wording: Mapping[Intent, frozenset[str]]
    """The words in which each intent may be put. Any other word is a subject, and makes it a question."""
    digest: str = ""
    """Of the examples that it was fitted to."""

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            return cls(
                rows={name: row for row, name in enumerate(stored["features"].tolist())},
                weights=stored["weights"].astype(np.float32),
                bias=stored["bias"],
                common=frozenset(stored["common"].tolist()),
                known=frozenset(stored["known"].tolist()),
                wording={intent: frozenset(stored[intent].tolist()) for intent in INTENTS},
                digest=str(stored["digest"]),
            )

    def save(self, path: Path) -> None:
        words = {"common": self.common, "known": self.known} | {key: self.wording[key] for key in INTENTS}
        np.savez_compressed(
            path,
            allow_pickle=False,
            features=np.array(list(self.rows)),
            weights=self.weights.astype(np.float16),
            bias=self.bias,
            digest=np.array(self.digest),
            **{name: np.array(sorted(each)) for name, each in words.items()},
        )

    def intent(self, text: str) -> Intent | None:
        if len(text) > _INTENT_CHARACTERS:
            return None
        if whole := self._intent(words_of(text)):
            return whole
        # People give their reasons for wanting a person. A word or two, as in a list, asks for nobody.
        clauses = (words for words in map(words_of, _CLAUSE_END.split(text)) if len(words) > 3)
        return "person" if any(self._intent(words) == "person" for words in clauses) else None

    def kind(self, text: str) -> Kind:
        """For a message that has no intent. One sentence that plainly asks makes a request of a story."""
        text = _ends_of(text)
        chances = self._kinds(text)
        if chances["chatter"] >= _SURELY_CHATTER:
            sentences = (self._kinds(sentence) for sentence in typed_sentences(text))
            chances = max(sentences, key=_asking)
            if _asking(chances) < _SURELY_ASKS:
                return "chatter"
        del chances["chatter"]
        return max(chances, key=chances.__getitem__)

    def surely_asks(self, text: str) -> bool:
        """Beyond the doubt of which `kind` gives a message the benefit."""
        text = _ends_of(text)
        parts = (text, *typed_sentences(text))
        return any(_asking(self._kinds(part)) >= _SURELY_ASKS for part in parts)

    def _intent(self, words: Sequence[str]) -> Intent | None:
        for intent in INTENTS if words else ():
            spelt = self._spelt_as(words, self.wording[intent])
            if spelt and self._chances(spelt)[intent] >= _SURE:
                return intent
        return None

    def _spelt_as(self, words: Sequence[str], wording: frozenset[str]) -> list[str] | None:
        """With one slip mended, or None if a word is foreign to the wording."""
        foreign = [word for word in words if word not in wording]
        if not foreign:
            return list(words)
        slip = foreign[0]
        if len(foreign) > 1 or len(words) < 3 or slip in self.known or len(slip) < _MISSPELT_LETTERS:
            return None
        meant = get_close_matches(slip, wording, 1, _MISSPELT_LIKENESS)
        return [meant[0] if word == slip else word for word in words] if meant else None

    def _kinds(self, text: str) -> dict[Kind, float]:
        chances = self._chances(words_of(text))
        total = sum(chances[kind] for kind in KINDS)
        return {kind: chances[kind] / total for kind in KINDS}

    def _chances(self, words: Sequence[str]) -> dict[Purpose, float]:
        features = {
            name: value for name, value in features_of(words, self.common).items() if name in self.rows
        }
        scores = np.array(list(features.values())) @ self.weights[[self.rows[name] for name in features]]
        odds = np.exp(scores + self.bias)
        return dict(zip(PURPOSES, (odds / odds.sum()).tolist(), strict=True))


def _ends_of(text: str) -> str:
    is_long = len(text) > 2 * _READ_CHARACTERS
    return f"{text[:_READ_CHARACTERS]}\n{text[-_READ_CHARACTERS:]}" if is_long else text


def _asking(chances: Mapping[Kind, float]) -> float:
    return chances["question"] + chances["problem"]


@cache
def shipped_model() -> PurposeModel:
    return PurposeModel.load(MODEL_FILE)


# Several stages ask about one message, and again when a guest walks on.
@lru_cache(maxsize=256)
def intent_of(text: str, *names: str) -> Intent | None:
    """`names`: of those to whom it may be addressed, as in "Ida, that's wrong"."""
    for name in map(re.escape, names if len(text) <= _INTENT_CHARACTERS else ()):
        text = re.sub(rf"^\W*(?:(?:hey|hi) )?{name}\b[,:]?|, *{name}\W*$", "", text, flags=re.IGNORECASE)
    return _intent_without_names(text)


@lru_cache(maxsize=256)
def _intent_without_names(text: str) -> Intent | None:
    return shipped_model().intent(text)


def surely_asks(text: str) -> bool:
    return shipped_model().surely_asks(text)


@lru_cache(maxsize=256)
def kind_of(text: str) -> Kind:
    return shipped_model().kind(text)
