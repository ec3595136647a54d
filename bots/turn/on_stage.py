"""Who has the message, and what they make of it."""

from dataclasses import dataclass, field
from typing import Literal

from bots.safety.verdict import Verdict
from personas.schema import Persona


@dataclass(kw_only=True)
class OnStage:
    """The personas of one turn. It changes when a colleague walks on."""

    host: Persona
    speaker: Persona
    heard_by: list[str] = field(default_factory=list)
    """Nobody gets the message twice, so handoffs cannot bounce."""
    entrance: Literal["first", "again"] | None = None
    """How the guest came on in this turn, if one did."""
    verdict: Verdict = field(default_factory=Verdict)
    """Of the speaker's own filter."""
    nobodys_job: bool = False
    runner_up: str | None = None
    """The colleague whom the router liked best, though not enough."""
