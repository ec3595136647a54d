"""What the `threads` source needs of a platform. An adapter that lacks it works without that source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from bots.chat.inbound import Message, Place


@dataclass(frozen=True)
class Mark:
    """A forum's tag on a thread, or a reaction to a message."""

    name: str
    by: str | None = None
    """The member who set it. None where the platform lets only the asker and moderators do so."""


@dataclass(frozen=True, kw_only=True)
class Thread:
    """A thread as it is now."""

    place: Place
    is_private: bool = False
    """Not all who read its channel can read it."""
    messages: Sequence[Message] = ()
    """Oldest first. The opening post has the thread's id, and is missing if it was deleted."""
    is_whole: bool = True
    marks: Mapping[str, Sequence[Mark]] = field(default_factory=dict)
    """By message. The thread's own are under its id."""


@runtime_checkable
class ThreadReader(Protocol):
    """A platform whose threads can be read as a whole."""

    @property
    def thread_interval(self) -> float:
        """Seconds between two threads when reading back, so that turns keep their share of the limits."""

    async def thread(self, place: Place, limit: int) -> Thread | None:
        """With its first `limit` messages. None only if it is surely gone: no access raises Refused."""

    async def marked_threads(self, channel: Place, since: float, limit: int) -> Sequence[Thread]:
        """Those that were opened after a time and bear any mark, newest first and without messages.

        At most `limit` of the channel's threads are looked at.
        """

    async def suits(self, place: Place, channel: str) -> bool:
        """False if that channel is age-restricted and `place` is not, whoever reads there."""

    async def all_can_read(self, place: Place, channel: str) -> bool:
        """Whether everyone who can read `place` can read that channel too. False when in doubt."""
