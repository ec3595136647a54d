"""What members send, as plain values that can be stored and handed to another process."""

from collections.abc import Mapping
from dataclasses import dataclass, field

PROGRAMS = "api"
"""The platform of what other programs ask. It has no adapter, and nothing can be posted to it."""
PROGRAM_CHANNELS = ("api", "mcp")
"""Their turns are stored under a chat platform's workspace, which has no such channels."""


@dataclass(frozen=True, kw_only=True)
class Member:
    """A person in a workspace, with their roles."""

    id: str
    name: str = ""
    roles: tuple[str, ...] = ()
    """Ids of roles or user groups."""
    is_admin: bool = False
    """By the platform's own account; settings can name more admins."""
    is_guest: bool = False
    """A guest account."""
    is_outsider: bool = False
    """From another organisation than the workspace's."""


@dataclass(frozen=True, kw_only=True)
class Place:
    """A channel, a thread or a DM."""

    platform: str
    workspace: str
    """Empty for a DM that names none, until the core has settled which it belongs to."""
    channel: str
    """For a thread or a forum post, its parent."""
    thread: str | None = None
    """A thread that starts from a message has that message's id."""
    channel_name: str = ""
    is_direct: bool = False
    """A DM between one member and the bot."""
    is_shared: bool = False
    """Shared with another organisation."""


@dataclass(frozen=True, kw_only=True)
class Attachment:
    """A file on a message, not yet downloaded."""

    name: str
    url: str
    size: int
    media_type: str = ""


@dataclass(frozen=True, kw_only=True)
class Message:
    """What someone wrote, in the same form on every platform."""

    id: str
    place: Place
    author: Member
    text: str
    """Plain Markdown, without the mention of the bot or the platform's escapes."""
    quoted: str = ""
    """What it shows besides its author's words: a forwarded message, an alert's card, a link's preview."""
    sent_at: float
    edited_at: float | None = None
    """Set when it is passed on because an edit may have added the mention of the bot."""
    from_bot: bool = False
    """Written by any bot or webhook, ours included."""
    bot_ids: tuple[str, ...] = ()
    """The ids by which `allow_bots` may name that bot. Ours has none."""
    mentions_bot: bool = False
    mentions_others: bool = False
    mentioned: tuple[str, ...] = field(default=(), compare=False)
    """The names of the people whom it mentions, as they stand after the @ in its text."""
    reply_to: str | None = None
    """The id of the message that it points to, where a platform has replies."""
    replies_to_self: bool = False
    """That message is its author's own."""
    attachments: tuple[Attachment, ...] = ()
    allows_reply: bool = True
    """False where it is known that the bot may not post."""
    allows_thread: bool = True
    """False where it is known that the bot could open no thread under it."""

    @property
    def replies_to_another(self) -> bool:
        return bool(self.reply_to) and not self.replies_to_self

    @property
    def shown(self) -> str:
        """All that a member reads in it."""
        return f"{self.text}\n\n{as_quotation(self.quoted)}".strip()


def as_quotation(text: str) -> str:
    """Every line is marked, so that no part of it can pass for the words around it."""
    return "\n".join(f"> {line}" for line in text.splitlines() if line.strip())


@dataclass(frozen=True, kw_only=True)
class Command:
    """A slash command.

    Where the platform parses arguments, `line` is the name alone ("docs add") and `arguments`
    holds them. Elsewhere `line` is all that was typed after the slash command.
    """

    id: str
    place: Place
    author: Member
    admin: bool
    line: str
    arguments: Mapping[str, str] = field(default_factory=dict)
    file: Attachment | None = None


@dataclass(frozen=True, kw_only=True)
class Shortcut:
    """An action chosen from a message's menu."""

    id: str
    place: Place
    author: Member
    name: str
    target: Message


@dataclass(frozen=True, kw_only=True)
class Click:
    """A press of a button."""

    id: str
    place: Place
    author: Member
    button: str


@dataclass(frozen=True, kw_only=True)
class Submission:
    """A form, filled in."""

    id: str
    place: Place
    author: Member
    form: str
    values: Mapping[str, str]
    file: Attachment | None = None


Interaction = Command | Shortcut | Click | Submission
