"""What a command, a shortcut, a button and a form are: a name, who may use it, and what it does."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Flag, auto

from bots.chat.inbound import Message
from bots.chat.menu import ADMIN_COMMAND, MEMBER_COMMAND, CommandSpec, Option, ShortcutSpec
from bots.chat.outbound import Post, Response
from bots.commands.call import Call
from bots.runtime.workspace import Workspace
from storage.buttons import StoredButton

Outcome = Awaitable[Response | Post | str]
Values = Mapping[str, str]


class Rights(Flag):
    """Who may use an action."""

    MEMBER = auto()
    ASKER = auto()
    """The member for whom a button was made."""
    STAFF = auto()
    """Admins are staff too."""
    ADMIN = auto()


@dataclass(frozen=True)
class CommandAction:
    """A slash command and its handler."""

    name: str
    description: str
    rights: Rights
    run: Callable[[Call, Values], Outcome]
    options: tuple[Option, ...] = ()
    completions: Mapping[str, Callable[[Workspace], Iterable[str]]] = field(default_factory=dict)

    @property
    def admin(self) -> bool:
        return Rights.MEMBER not in self.rights

    @property
    def spec(self) -> CommandSpec:
        return CommandSpec(
            name=self.name, description=self.description, admin=self.admin, options=self.options
        )

    @property
    def usage(self) -> str:
        words = [f"/{ADMIN_COMMAND if self.admin else MEMBER_COMMAND}", self.name]
        for option in self.options:
            if option.kind == "text":
                shown = "|".join(option.choices) if 0 < len(option.choices) <= 4 else option.name.upper()
                words.append(shown if option.required else f"[{shown}]")
        return " ".join(words)


@dataclass(frozen=True)
class ShortcutAction:
    """An entry in a message's menu and its handler."""

    name: str
    label: str
    description: str
    rights: Rights
    run: Callable[[Call, Message], Outcome]

    @property
    def spec(self) -> ShortcutSpec:
        return ShortcutSpec(name=self.name, label=self.label, description=self.description)


@dataclass(frozen=True)
class ButtonAction:
    """The handler of one kind of button."""

    kind: str
    rights: Rights
    """A button whose row says that it is private is for the asker alone, whatever stands here."""
    run: Callable[[Call, StoredButton], Outcome]


@dataclass(frozen=True)
class FormAction:
    """The handler of one kind of form."""

    kind: str
    rights: Rights
    run: Callable[[Call, StoredButton, Values], Outcome]
    masks: bool = True
    """Secrets in what was typed are masked. A persona's text is saved as it is."""


Action = CommandAction | ShortcutAction | ButtonAction | FormAction
