"""What a conversation remembers between turns, besides its lines."""

from dataclasses import dataclass, field

from bots.conversation.events import Retire


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """What a guest is told on walking on."""

    request: str
    reason: str
    context: str = ""
    item: str | None = None


@dataclass(kw_only=True)
class Cameo:
    """A guest's stay."""

    guest: str
    briefing: Briefing | None = None
    message: str = ""
    """The message that the briefing stems from. Deleting it withdraws the briefing."""
    host_item: str | None = None
    """Active again when the guest leaves."""
    invited: bool = False
    """The member asked for its company and not for one answer, so it stays after answering."""


@dataclass(frozen=True, kw_only=True)
class Chain:
    """The last response that a model's provider keeps of the conversation."""

    source: str
    """The server and model that have it."""
    response: str
    fingerprint: str
    """Of the history that it stands for."""
    tokens: int


@dataclass(kw_only=True)
class Part:
    """One member's part in a conversation."""

    asked: bool = False
    """A persona has just asked them something."""
    cameo: Cameo | None = None
    last_guest: str | None = None
    """Who has just left."""
    guest_buttons: list[Retire] = field(default_factory=list)
    active_item: str | None = None
    passages: list[tuple[str, int]] = field(default_factory=list)
    """The documents and positions behind the last answer, for "tell me more"."""
    quoted_whole: bool = False
    chain: Chain | None = None
    """A member's own, since it may hold what tools told them alone."""
    at: float = 0


@dataclass(frozen=True, kw_only=True)
class Unanswered:
    """A line in a scene that waits for the end of its burst."""

    message: str
    to: tuple[str, ...] = ()
    """The personas whom it calls."""
    at: float


@dataclass(kw_only=True)
class State:
    """What a conversation carries from one turn to the next."""

    primary: str | None = None
    members: dict[str, Part] = field(default_factory=dict)
    burst: list[Unanswered] = field(default_factory=list)
