"""The part of a summary that needs no model: the sentences most worth keeping, word for word."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bots.memory.history import Line
from bots.model.tokens import clip, estimate_tokens
from bots.text.sentences import sentences_of

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d]{3,}")
_ABOUT_SELF = re.compile(r"\b(?:i|my|me|we|our|ich|mein\w*|je|mon|mi|я|меня|мо[йяеи])\b|[我私]", re.I)
_LASTING = re.compile(
    r"\b(?:remember|forget|name is|call me|called|named|allergic|always|never|prefer|deadline|actually"
    r"|(?:my|our) (?:\S+ ){1,3}(?:is|are)|i(?: am|'m| have| live| work| use))\b",
    re.I,
)
_PARTICULAR = re.compile(r"\d+|(?<=[^.:] )[A-ZА-Я]\w+")

# People say at the start who they are and what they want. The first statements are kept whatever their words.
_OPENING_SENTENCES = 16
_FIRST_STATEMENTS = 3
_NOTE_TOKENS = 60


@dataclass(frozen=True, kw_only=True)
class Notes:
    """Kept as bullets: `*` for the opening's notes, which stay for good, and `-` for those that compete."""

    opening: tuple[str, ...] = ()
    later: tuple[str, ...] = ()

    @classmethod
    def read(cls, summary: str) -> "Notes":
        rows = summary.split("\n")
        return cls(
            opening=tuple(row[2:] for row in rows if row.startswith("* ")),
            later=tuple(row[2:] for row in rows if row.startswith("- ")),
        )

    def __str__(self) -> str:
        return "\n".join([*(f"* {note}" for note in self.opening), *(f"- {note}" for note in self.later)])

    def extended(self, lines: Sequence[Line], *, opening_tokens: int, tokens: int) -> "Notes":
        longest = min(_NOTE_TOKENS, opening_tokens - 2)
        said = {note: line.role for line in lines for note in _sentences(line, longest)}
        members = [note for note, role in said.items() if role == "user" and note not in self.opening]
        first = members[:_OPENING_SENTENCES]
        stated = [note for note in first if _is_statement(note)]
        by_weight = sorted(stated[_FIRST_STATEMENTS:], key=_weight, reverse=True)
        chosen = _fitting([*self.opening, *stated[:_FIRST_STATEMENTS], *by_weight], opening_tokens)
        opening = tuple(note for note in (*self.opening, *first) if note in chosen)
        others = [note for note in dict.fromkeys([*self.later, *said]) if note not in chosen]
        chosen = _fitting(_ranked(others, opening), tokens - sum(map(_cost, opening)))
        return Notes(opening=opening, later=tuple(note for note in others if note in chosen))


def _sentences(line: Line, longest: int) -> list[str]:
    sentences = (" ".join(sentence.split()) for sentence in sentences_of(line.text))
    worded = [sentence for sentence in sentences if len(_WORD.findall(sentence)) > 1 or _weight(sentence) > 1]
    # What a persona said can be looked up again; its first sentence is enough to recall the subject.
    kept = worded if line.role == "user" else worded[:1]
    return [clip(f"{line.speaker}: {sentence}", longest) for sentence in kept]


def _weight(note: str) -> float:
    """How likely a sentence is to state a fact that will matter later."""
    sentence = note.split(": ", 1)[-1]
    weight = 0.5 + bool(_ABOUT_SELF.search(sentence)) + 1.5 * bool(_LASTING.search(sentence))
    weight += 0.75 * min(2, len(_PARTICULAR.findall(sentence)))
    return weight / 2 if sentence.endswith(("?", "？")) else weight


def _is_statement(note: str) -> bool:
    return _weight(note) >= 1 or (len(_WORD.findall(note)) > 4 and not note.endswith(("?", "？")))


def _ranked(notes: Sequence[str], kept: Sequence[str]) -> list[str]:
    """Best first. A note loses by sharing its words with others, and gains a little by being recent."""
    words = {note: set(_WORD.findall(note.split(": ", 1)[-1].lower())) for note in (*kept, *notes)}
    uses = Counter(word for found in words.values() for word in found)

    def worth(place: int) -> float:
        found = words[notes[place]]
        rarity = sum(1 / uses[word] for word in found) / len(found) if found else 0.5
        return _weight(notes[place]) * rarity + 0.5 * place / len(notes)

    return [notes[place] for place in sorted(range(len(notes)), key=worth, reverse=True)]


def _fitting(notes: Iterable[str], tokens: int) -> set[str]:
    chosen = set()
    for note in notes:
        if (cost := _cost(note)) <= tokens:
            chosen.add(note)
            tokens -= cost
    return chosen


def _cost(note: str) -> int:
    return estimate_tokens(f"- {note}\n")
