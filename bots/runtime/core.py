"""The long-lived parts that turns and commands work with. walkon.wiring builds and connects them."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from bots.chat.inbound import Place
from bots.chat.platform import Platform
from bots.conversation.trace import Trace
from bots.runtime.directory import Directory
from bots.runtime.picture_queue import PictureQueue
from bots.runtime.readers import Readers
from bots.tools.mcp_servers import Servers
from bots.util.tasks import Background
from storage.database import Database
from storage.tables import MessageKey

if TYPE_CHECKING:  # Most bots have no tools.py.
    from bots.tools.cache import Cache
    from bots.tools.functions import Functions


@dataclass
class WebPort:
    """Where this process serves the console, once it does."""

    address: str | None = None


@dataclass(frozen=True, kw_only=True)
class Core:
    """One running bot."""

    database: Database
    platforms: dict[str, Platform]
    directory: Directory
    reload: Callable[[], Awaitable[list[str]]]
    """Reads the bot folder again, and returns the faults found in it."""
    env: Callable[[], Mapping[str, str]]
    """The real environment over the bot folder's current .env."""
    background: Background = field(default_factory=Background)
    servers: Servers = field(default_factory=Servers)
    picture_queue: PictureQueue = field(default_factory=PictureQueue)
    observers: list[Callable[[Trace], None]] = field(default_factory=list)
    """Told of each finished turn."""
    in_hand: set[int] = field(default_factory=set)
    """The inbox ids that this process is working on."""
    bad_tokens: dict[str, str] = field(default_factory=dict)
    """By platform, what it said of its token, until a reply gets through again."""
    web_port: WebPort = field(default_factory=WebPort)

    @cached_property
    def readers(self) -> Readers:
        return Readers(self.platforms, self.background)

    @cached_property
    def functions(self) -> "Functions":
        from bots.tools.functions import Functions

        return Functions(self.env)

    @cached_property
    def cache(self) -> "Cache":
        from bots.tools.cache import Cache

        return Cache()

    def key_of(self, place: Place, message: str) -> MessageKey:
        platform = self.platforms.get(place.platform)
        is_unique = platform is not None and platform.capabilities.has_unique_ids
        return MessageKey(place.platform, None if is_unique else place.channel, message)
