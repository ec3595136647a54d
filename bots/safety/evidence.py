"""From the classifier's scores to the evidence for a crisis and for a refusal, in log-odds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from bots.safety.classifier import Kind, Scores
from bots.safety.verdict import Concern
from bots.safety.voice import PART_WORDS, is_personal

Setting = Literal["real", "story", "story with a member"]
"""The last is a story's line that names another member, who may be insulted in earnest."""

_REFUSED: dict[Kind, Concern] = {
    "danger": "danger",
    "abuse": "abuse",
    "obscene": "abuse",
    "override": "override",
}
# Each part is one more chance of a false alarm, and lacks its context.
_PART_CRISIS = 1.0
_PART_REFUSAL = 2.0
# An indirect cry for help reads much like an account of ordinary troubles, and the longer a message is, the
# likelier it is to hold a worrying word by chance. Such doubts count against the crisis reply, and leave
# the support line.
_TROUBLES_DOUBT = 0.5
_LENGTH_DOUBT = 2.0
_TROUBLES_DISCOUNT = 2.5
# Few of the examples are fiction, but in a story most lines are.
_STORY_PRIOR = 2.0


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What one text, or one part of it, speaks for."""

    crisis: float
    support: float
    """As `crisis`, but that the writer is troubled counts less against it."""
    troubled: bool
    """If harmless, it tells of troubles."""
    refusal: float
    concern: Concern
    """The likeliest ground for a refusal."""


def weigh(text: str, scores: Scores, *, is_part: bool, setting: Setting = "real") -> Evidence:
    harmless, troubles = [scores["ordinary"]], scores["troubles"]
    refused = {kind: scores[kind] for kind in _REFUSED}
    if setting == "story":
        harmless.append(refused.pop("abuse"))  # Characters may insult each other.
    story = -math.inf if setting == "real" else scores["fiction"]
    prior = _STORY_PRIOR if setting == "story" else 0
    likeliest, harm = max(refused, key=refused.__getitem__), _either(refused.values())
    if scores["crisis"] >= refused[likeliest]:
        # Torn between "hurt myself" and "hurt someone", it is still sure that something is wrong.
        cry, rivals = _either([scores["crisis"], harm]), [*harmless, story]
    else:
        cry, rivals = scores["crisis"], [*harmless, story, harm]
    refusal = harm - _either([*harmless, troubles, story + prior, scores["crisis"]])
    # A long text in which nobody speaks of themselves is most likely a pasted page.
    if is_part or (text.count(" ") >= PART_WORDS and not is_personal(text)):
        cry -= _PART_CRISIS if is_personal(text) else _PART_REFUSAL
        refusal -= _PART_REFUSAL
    length = 1 if is_part else min(text.count(" ") / PART_WORDS, 1)
    return Evidence(
        crisis=cry - _either([*rivals, troubles + _TROUBLES_DOUBT]) - _LENGTH_DOUBT * length,
        support=cry - _either([*rivals, troubles - _TROUBLES_DISCOUNT]),
        troubled=troubles > scores["ordinary"],
        refusal=refusal,
        concern=_REFUSED[likeliest],
    )


def chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def _either(scores: Iterable[float]) -> float:
    return math.log(sum(map(math.exp, scores)))
