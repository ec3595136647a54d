"""Whether a model's reply rests on something, and on which passages."""

import re
from collections.abc import Sequence

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from bots.knowledge.passage import Passage
from bots.knowledge.search.findings import Findings
from bots.model.chat import ChatModel
from bots.turn.cameos import candidates
from bots.turn.reading_replies import asks_back, statements
from bots.turn.turn import Turn

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+")
_STEM_LENGTH = 5
# The share of a reply's words that must come from a text for the reply to rest on it.
_SUPPORTED = 0.5
_DREW_ON = 0.3
_MOST_SOURCES = 3


def is_strict(turn: Turn) -> bool:
    return turn.has_documents and turn.speaker.grounding == "strict" and not turn.verdict.social


def worth_asking(turn: Turn, model: ChatModel, findings: Findings) -> bool:
    """False when the only right reply is "I don't know", which needs no model."""
    if findings.plausible:
        return True
    if turn.job.overheard and (turn.has_documents or turn.nobodys_job):
        return False
    if not is_strict(turn):
        return True
    has_tools = turn.speaker.tools or turn.speaker.specialists or (candidates(turn) and not turn.nobodys_job)
    may_know = _words(turn.text) & _words(_own_knowledge(turn))
    in_the_middle = turn.was_asked or turn.part.active_item or len(turn.heard_by) > 1
    return bool((has_tools and model.takes_tools) or may_know or in_the_middle)


def is_grounded(turn: Turn, reply: str) -> bool:
    """For a reply that was given no passage: its words come from the persona or the conversation."""
    asked = _words(turn.text)
    claimed = _words(statements(reply)) - asked
    known = _words(_own_knowledge(turn))
    # A bare "yes" claims whatever was asked.
    return len(claimed & known) >= _SUPPORTED * len(claimed) and bool(
        claimed or asked & known or asks_back(reply)
    )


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


def _own_knowledge(turn: Turn) -> str:
    persona = turn.speaker
    examples = (text for example in persona.examples for text in (example.user, example.assistant))
    said = (line.text for line in turn.history if line.role == "user" or line.persona == persona.id)
    return "\n".join(
        (persona.name, persona.description, persona.system, *examples, turn.conversation.summary, *said)
    )


def _words(text: str) -> set[str]:
    words = (word for word in _WORD.findall(text.lower()) if word not in ENGLISH_STOP_WORDS)
    return {
        word.removesuffix("s")[:_STEM_LENGTH]
        for word in words
        if len(word) > 1 or not word.isascii() or word.isdigit()
    }
