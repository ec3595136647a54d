"""What the core needs from a platform. All of it works by REST, so that any process can deliver."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from bots.chat.inbound import Attachment, Member, Message, Place
from bots.chat.outbound import Post


class PlatformError(Exception):
    """The platform did not do what was asked. The text names the cause and, if known, the fix."""


class Refused(PlatformError):
    """Trying again will not help: a missing permission, closed DMs, a deleted channel or message."""


class BadToken(Refused):
    """The platform no longer takes the token. A reply is kept, for a start with another."""


class Unavailable(PlatformError):
    """Trying again may help. A post that failed this way may have arrived all the same."""


class SetupError(PlatformError):
    """A wrong token, or a missing intent or scope. The text names the setting to change."""


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What a platform can do. The core does without the rest."""

    edit_interval: float | None
    """Seconds between two edits of a draft. None: drafts cannot be shown."""
    has_threads: bool = True
    has_audience: bool = True
    """False where nobody but the asker can read, so that a private reply needs no other place."""
    has_unique_ids: bool = False
    """No two messages have the same id, whatever their channels."""


@dataclass(frozen=True, kw_only=True)
class Envelope:
    """Where one part of a reply goes, and how to know it again."""

    place: Place
    key: str
    """At most 25 characters, and the same on every try at this part: a nonce."""
    asker: str | None = None
    reply_to: str | None = None
    """The question's id, for a platform that can point to it."""


@dataclass(frozen=True, kw_only=True)
class Sent:
    """A message that the bot has posted."""

    id: str
    place: Place
    via: str = ""
    """What the adapter needs in order to edit it later, such as a webhook's id. Never a secret."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One line of a diagnosis."""

    subject: str
    ok: bool
    detail: str = ""
    """For a fault: what is wrong, and how to fix it."""
    warning: bool = False
    """It is no fault, but something does not work as well as it could."""


@dataclass(frozen=True)
class Named:
    """An id that an admin typed, or mentioned."""

    id: str
    kind: Literal["people", "everyone", "other"]
    """`people`: a member, a role or a group."""


class Platform(Protocol):
    """The outward half of an adapter."""

    @property
    def name(self) -> str: ...

    @property
    def capabilities(self) -> Capabilities: ...

    def split(self, post: Post) -> Sequence[Post]:
        """Parts that each fit one message. Sources, notes, buttons, files and `draft` go on the last."""

    async def send(self, envelope: Envelope, part: Post) -> Sent | None:
        """Post one part. None, for a draft only: it cannot be shown now, so send it when it is final."""

    async def edit(self, sent: Sent, part: Post) -> None:
        """Make an earlier message show `part`, whichever process sent it."""

    async def delete(self, sent: Sent) -> None: ...

    async def find(self, envelope: Envelope, part: Post, since: float) -> Sent | None:
        """The message that an interrupted `send` of this part left behind, if it left one."""

    async def open_thread(self, message: Message, title: str) -> Place:
        """The thread under a message, made if need be."""

    async def open_direct(self, workspace: str, member: str) -> Place:
        """The DM with a member. That it is closed may show only when sending."""

    def working(self, place: Place, message: Message) -> AbstractAsyncContextManager[None]:
        """Show in `place` that `message` is being answered. Never raises and never delays the reply."""

    async def read_thread(self, message: Message, limit: int) -> Sequence[Message]:
        """What came before a message in its thread, oldest first: the opening post and the latest.

        The message that it replies to is among them, also outside a thread.
        """

    async def read_since(self, place: Place, since: float, limit: int) -> Sequence[Message]:
        """The messages of a channel or thread after a time, oldest first."""

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes: ...

    async def member(self, workspace: str, member: str) -> Member | None:
        """None if they are not in that workspace."""

    async def channels(self, workspace: str) -> Sequence[Place]:
        """The channels that the bot can read, with their names."""

    async def can_read(self, place: Place, member: Member) -> bool: ...

    async def check_channel(self, place: Place) -> Sequence[Finding]:
        """Whether the bot can read and post there. A fault means that it cannot answer at all."""

    async def check_notify(
        self, workspace: str, targets: Sequence[str], channel: str | None
    ) -> Sequence[Finding]:
        """A fault for each of these ids that a post in that channel would name, but not notify."""

    def link(self, place: Place, message: str) -> str | None: ...

    def parse_link(self, link: str) -> tuple[str, str] | None:
        """The channel (or thread) and the message that a link points to."""

    def ids_in(self, typed: str) -> Sequence[Named]:
        """Each mention or word of what an admin typed, with what it may name here."""


CanRead = Callable[[Place], Awaitable[bool]]


@runtime_checkable
class KnowsAccess(Protocol):
    """A platform that can tell in a few requests what a member reads, however many channels there are."""

    async def access_of(self, workspace: str, member: Member) -> CanRead:
        """`can_read` for that member, as things stand now. It is not for keeping."""
