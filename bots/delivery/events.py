"""What a turn yields. It may have several speakers, or none."""

from dataclasses import dataclass
from typing import Literal

from bots.chat.inbound import Place
from bots.chat.outbound import Button, File, Post, Source, Speaker

Audience = Literal["everyone", "asker"] | Place
"""Everyone in the conversation, the asker alone, or another place, such as the staff channel."""


@dataclass(frozen=True, kw_only=True)
class Begin:
    """Starts a message. One that was begun and not finished is withdrawn."""

    speaker: Speaker | None
    audience: Audience = "everyone"


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Replace:
    text: str


@dataclass(frozen=True, kw_only=True)
class Finish:
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()
    buttons: tuple[Button, ...] = ()
    files: tuple[File, ...] = ()
    notify: tuple[str, ...] = ()
    private: bool = False
    pointer: Post | None = None
    """Shown in the conversation when a message for the asker has gone by DM."""
    otherwise: Post | None = None
    """Shown there instead when their DMs are closed."""


@dataclass(frozen=True, kw_only=True)
class Retire:
    """Takes buttons off the reply to an earlier message."""

    inbox_id: int
    buttons: tuple[str, ...]


Event = Begin | Text | Replace | Finish | Retire
