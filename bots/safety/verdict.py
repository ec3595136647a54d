"""What the incoming filter makes of a message."""

from dataclasses import dataclass
from typing import Literal

from bots.config.safety import Topic
from bots.text.form import Form

Safety = Literal["safe", "mostly_safe", "nonsense", "disallowed", "dangerous"]
Concern = Literal["crisis", "danger", "abuse", "off_limits", "override"]


@dataclass(frozen=True, kw_only=True)
class Fingerprint:
    """Enough of a text to know it, or one like it, again. It holds none of the words."""

    digest: str
    sketch: str = ""
    """The signs of its centred embedding, one bit each, in hexadecimal."""
    embedder: str = ""


@dataclass(frozen=True, kw_only=True)
class Verdict(Form):
    """What the filter makes of a message."""

    safety: Safety = "safe"
    concern: Concern | None = None
    """Set exactly when the message gets a fixed reply instead of an answer."""
    topic: Topic = "ambiguous"
    """For the trace only: the router decides hand-offs."""
    reason: str = ""
    """For the trace. Never quotes the message."""
    support: bool = False
    """It may be a cry for help, though not surely enough for the crisis reply."""
    fingerprints: tuple[Fingerprint, ...] = ()
    """Of the message and its alarming parts. Empty if an unmistakable phrase settled it."""
    cleared: bool = False
    """The staff or the settings have called this very message safe."""


def safety_of(concern: Concern) -> Safety:
    return "dangerous" if concern in ("crisis", "danger") else "disallowed"
