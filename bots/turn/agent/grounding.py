"""Whether a model's reply rests on something, and on which passages."""

import re
from collections.abc import Sequence

from bots.knowledge.passage import Passage
from bots.text.stop_words import ENGLISH_STOP_WORDS
from bots.turn.agent.reading_replies import asks_back, statements
from bots.turn.turn import Turn

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+")
_FIGURE = re.compile(r"\d{1,18}")
_TO_THE_PERSONA = re.compile(
    r"\b(?:your(?:self)?|(?:are|were|do|did|made|built|created) you)\b", re.IGNORECASE
)
_FOR_ADVICE = re.compile(
    r"\b(?:how (?:do|did|would)|know|think|recommend|suggest|advice|policy)\b", re.IGNORECASE
)
_OF_ITSELF = re.compile(r"\b(?:I|[Mm]y)\b")
_COURTESIES = (
    "glad got great happy hello help hi know let like ll noted ok okay question sorry sure thanks ve"
)
_CLAIMING_NOTHING = ENGLISH_STOP_WORDS | frozenset(_COURTESIES.split())
_STEM_LENGTH = 5
# A prompt such as "You are Ida from IT. Be brief and friendly." has fewer words, and no facts.
_INTRODUCTION_WORDS = 12
# The share of a reply's words that must come from a text for the reply to rest on it.
_SUPPORTED = 0.5
_DREW_ON = 0.3
_MOST_SOURCES = 3


def is_strict(turn: Turn) -> bool:
    return turn.has_documents and turn.speaker.grounding == "strict" and not turn.verdict.social


def is_grounded(turn: Turn, reply: str) -> bool:
    """For a reply that was given no passage: it comes from the persona or the conversation."""
    said, knowledge = statements(reply), own_knowledge(turn)
    asked, known = _words(turn.text), _words(knowledge)
    claimed = _words(said) - asked
    if not claimed:
        # A bare "yes" claims whatever was asked.
        return bool(asked & known or asks_back(reply) or _only_tells(turn))
    if len(claimed & known) >= _SUPPORTED * len(claimed):
        return True
    # Figures stay the same in other words, and in another language.
    figures = _figures(said) - _figures(turn.text)
    if figures:
        return figures <= _figures(knowledge) and max(figures) > 9
    return _is_about_itself(turn) and bool(_OF_ITSELF.search(said))


def passages_used(reply: str, cited: Sequence[int], given: Sequence[Passage]) -> tuple[Passage, ...]:
    """Those that it cites. Small models cite nothing, and are judged by their words."""
    if valid := [number for number in dict.fromkeys(cited) if 1 <= number <= len(given)]:
        return tuple(given[number - 1] for number in valid)
    words = _words(reply)
    unexplained, used = set(words), list[Passage]()
    while given and unexplained and len(used) < _MOST_SOURCES:
        best = max(given, key=lambda passage: len(unexplained & _words(passage.searched_text)))
        explained = unexplained & _words(best.searched_text)
        if len(explained) < _DREW_ON * len(words):
            break
        used.append(best)
        unexplained -= explained
    return tuple(used)


def may_know(turn: Turn) -> bool:
    """A question need share no word with its answer, as "When can I drop by?" and the opening hours."""
    if _is_about_itself(turn) or _words(turn.text) & _words(own_knowledge(turn)):
        return True
    prompt = turn.speaker.system
    has_facts = len(_words(prompt)) > _INTRODUCTION_WORDS or _figures(prompt)
    return not turn.stage.nobodys_job and bool(has_facts or turn.history or _only_tells(turn))


def _is_about_itself(turn: Turn) -> bool:
    """Such as "Where do you live?", but not "Do you know a pizza recipe?"."""
    is_short = len(_words(turn.text)) <= 2
    return is_short and bool(_TO_THE_PERSONA.search(turn.text)) and not _FOR_ADVICE.search(turn.text)


def _only_tells(turn: Turn) -> bool:
    return turn.verdict.type.endswith("statement") and not turn.verdict.wants_help


def _figures(text: str) -> set[int]:
    return {int(figure) for figure in _FIGURE.findall(text)}


def own_knowledge(turn: Turn) -> str:
    persona = turn.speaker
    examples = (text for example in persona.examples for text in (example.user, example.assistant))
    said = (line.text for line in turn.history if line.role == "user" or line.persona == persona.id)
    return "\n".join(
        (persona.name, persona.description, persona.system, *examples, turn.conversation.summary, *said)
    )


def _words(text: str) -> set[str]:
    words = (word for word in _WORD.findall(text.lower()) if word not in _CLAIMING_NOTHING)
    return {
        word.removesuffix("s")[:_STEM_LENGTH]
        for word in words
        if len(word) > 1 or not word.isascii() or word.isdigit()
    }
