"""What the core asks an adapter to show."""

from dataclasses import dataclass
from typing import Literal

ButtonStyle = Literal["plain", "primary", "danger"]


@dataclass(frozen=True, kw_only=True)
class Speaker:
    """The name and picture under which a persona posts."""

    persona: str
    name: str
    avatar: str | None = None


@dataclass(frozen=True, kw_only=True)
class Source:
    """A document that a reply cites."""

    document: str
    title: str
    url: str | None = None


@dataclass(frozen=True, kw_only=True)
class Button:
    """A button under a post."""

    id: str
    """The opaque id of a row: at most 40 letters, digits, - and _."""
    label: str
    style: ButtonStyle = "plain"


@dataclass(frozen=True, kw_only=True)
class File:
    """A file to attach to a post."""

    name: str
    content: bytes


@dataclass(frozen=True, kw_only=True)
class Post:
    """One message. No text in it may notify anyone; only `notify` does."""

    text: str
    """Markdown."""
    speaker: Speaker | None = None
    """None: the bot itself."""
    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()
    """Quiet lines of plain text under the message."""
    buttons: tuple[Button, ...] = ()
    files: tuple[File, ...] = ()
    notify: tuple[str, ...] = ()
    """Ids of roles, groups or users, taken from settings alone."""
    private: bool = False
    """For the asker alone. The core has already chosen a place to match; this is for display."""
    draft: bool = False
    """Still being written: edits will follow, and the last of them is no draft."""


@dataclass(frozen=True, kw_only=True)
class Field:
    """One input of a form."""

    name: str
    label: str
    kind: Literal["line", "paragraph", "file"] = "line"
    value: str = ""
    """At most 3,000 characters, which every platform takes."""
    required: bool = True


@dataclass(frozen=True, kw_only=True)
class Form:
    """A dialog for a member to fill in."""

    id: str
    """Also a button id: an adapter that is too late to open the form offers that button instead."""
    title: str
    fields: tuple[Field, ...]
    """At most five."""


Response = Form | tuple[Post, ...]
"""The answer to an interaction, shown to its author alone. No posts: just acknowledge it."""
