"""How a stage can end a speaker's part: with an answer, or by giving way to a colleague."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

from bots.chat.outbound import Button, Source
from bots.conversation.state import Briefing
from bots.knowledge.passage import Passage
from personas.schema import Outcome


class NoAnswer(Enum):
    """Why a model's work ended with nothing to post."""

    GAVE_UP = "the documents do not answer it"
    GAVE_UP_AFTER_TOOLS = "neither the documents nor the tools answer it"
    INVENTED = "it has a figure, a flag or a command that its passages lack"


@dataclass(frozen=True, kw_only=True)
class Answer:
    """A move that ends the turn with a reply."""

    outcome: Outcome | Literal["ignored", "cued"]
    """`cued`: the reply to a button, which is no question and counts as none."""
    text: str
    passages: tuple[Passage, ...] = ()
    sources: tuple[Source, ...] = ()
    """Besides the passages."""
    by: Literal["model", "quotation"] | None = None
    suggested: tuple[Passage, ...] = ()
    """Offered as what may help, when nothing is sure to answer."""
    others: tuple[Passage, ...] = ()
    """Further sections on the subject, best first, for a member who is not satisfied."""
    notes: tuple[str, ...] = ()
    buttons: tuple[Button, ...] = ()
    asks: bool = False
    """It waits for the member's answer."""
    remembered: bool = True
    """Whether the exchange enters the history."""
    screened: bool = False
    """The outgoing filter has passed it, or it is a fixed line."""


@dataclass(frozen=True, kw_only=True)
class Handoff:
    """A move that gives the message to a colleague."""

    guest: str
    briefing: Briefing


Move = Answer | Handoff

SILENCE = Answer(outcome="ignored", text="", remembered=False, screened=True)


def notice(text: str, outcome: Outcome | Literal["cued"], *, buttons: tuple[Button, ...] = ()) -> Answer:
    """A fixed line that leaves no mark on the history."""
    return Answer(outcome=outcome, text=text, buttons=buttons, remembered=False, screened=True)
