"""Commands and shortcuts as adapters need to know them, in order to register them."""

from dataclasses import dataclass
from typing import Literal

MEMBER_COMMAND = "walkon"
ADMIN_COMMAND = "walkon-admin"


@dataclass(frozen=True, kw_only=True)
class Option:
    """One argument of a command."""

    name: str
    description: str
    required: bool = True
    kind: Literal["text", "file"] = "text"
    choices: tuple[str, ...] = ()
    completes: bool = False
    """The core suggests values as the member types."""


@dataclass(frozen=True, kw_only=True)
class CommandSpec:
    """A command, as a platform lists it."""

    name: str
    """One word, or two for a command in a group: "bind", "docs add"."""
    description: str
    admin: bool
    options: tuple[Option, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ShortcutSpec:
    """An entry in a message's menu."""

    name: str
    label: str
    """At most 24 characters."""
    description: str


@dataclass(frozen=True, kw_only=True)
class Menu:
    """All that an adapter registers with its platform."""

    commands: tuple[CommandSpec, ...]
    shortcuts: tuple[ShortcutSpec, ...] = ()
