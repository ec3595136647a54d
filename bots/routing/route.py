"""What the router decides."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Decision = Literal["stay", "hand_off", "choose", "nobody"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Route:
    """Whom a message is for."""

    decision: Decision
    personas: tuple[str, ...] = ()
    """The guest, or the two or three to choose from."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """The best few fits, best first. From 1 up, the message is that persona's job."""
    reason: str = ""
    """A few words for an admin."""
