"""What an adapter is, and finding them: the packages here, and those that entry points name."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

import click

import adapters
from personas.fields import Section

if TYPE_CHECKING:  # The command line lists the adapters' commands, and must start quickly.
    from bots.chat.gateway import Gateway
    from bots.chat.platform import Finding, Platform
    from bots.wording.lines import PlatformLines
    from storage.database import Database

ENTRY_POINTS = "walkon.adapters"


@dataclass(frozen=True, kw_only=True)
class Shards:
    """One process's share of a platform's workspaces."""

    ids: range
    total: int

    def __str__(self) -> str:
        return f"{self.ids[0]}-{self.ids[-1]}/{self.total}"


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What an adapter connects with."""

    env: Mapping[str, str]
    settings: Any
    """Its own section of walkon.yaml, as its `settings` class."""
    lines: "PlatformLines"
    shards: Shards | None = None


@dataclass(frozen=True)
class SetupStep:
    """One thing to do at the platform, on the way to its tokens."""

    text: str
    """Markdown."""
    to_copy: str = ""


ChannelsOf = Callable[["Platform", Mapping[str, str]], Awaitable[Sequence[str]]]
"""From a platform and the workspaces that the bot is in (id to name), to the channels that are in use."""


class Adapter(ABC):
    """One platform. Import its library inside the methods, so that it loads only where it is used."""

    name: str
    """Its key in walkon.yaml, and the `platform` of its places."""
    title: str
    tokens: tuple[str, ...]
    """Names in .env. The platform is used if the first is set."""
    tokens_help: str = ""
    settings: type[Section] = Section
    needs_restart: tuple[str, ...] = ()
    """The keys of its settings that a running bot cannot apply."""
    has_shards: bool = False
    commands: Sequence[click.Command] = ()
    """For the shell, to help with setting it up."""

    @abstractmethod
    def connect(self, setup: Setup) -> "AbstractAsyncContextManager[tuple[Platform, Gateway]]":
        """Raises SetupError for a wrong token, and Unavailable if it is worth trying again."""

    async def diagnose(self, setup: Setup, channels_of: ChannelsOf) -> "Sequence[Finding]":
        from bots.chat.platform import Finding

        async with self.connect(setup):
            return [Finding(subject=self.title, ok=True, detail="It connects.")]

    def setup_steps(self) -> Sequence[SetupStep]:
        """For the console to show."""
        return ()

    def owns_channel(self, channel: str) -> bool:
        """Whether an id in walkon.yaml can be one of its channels."""
        return True

    def is_in_share(self, workspace: str, shards: Shards) -> bool:
        return True

    async def before_listening(self, database: "Database", shards: Shards | None) -> None:
        """For a platform that limits how often a bot may log in."""
        return


@cache
def installed() -> Mapping[str, Adapter]:
    packages = (each.name for each in pkgutil.iter_modules(adapters.__path__) if each.ispkg)
    own = (getattr(importlib.import_module(f"adapters.{name}"), "ADAPTER", None) for name in packages)
    others = (each.load() for each in entry_points(group=ENTRY_POINTS))
    return {adapter.name: adapter for adapter in (*own, *others) if adapter}


def tokens_needed() -> str:
    return ", or ".join(" and ".join(adapter.tokens) for adapter in installed().values())
