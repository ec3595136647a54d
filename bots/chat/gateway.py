"""The inward half of an adapter: a connection that brings events, and the core that takes them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from bots.chat.inbound import Command, Interaction, Message, Place
from bots.chat.menu import Menu
from bots.chat.outbound import Response


class Receiver(Protocol):
    """The core, as an adapter sees it."""

    @property
    def menu(self) -> Menu: ...

    async def connected(self, platform: str, workspaces: Mapping[str, str]) -> None:
        """The bot is in these workspaces (id to name): after each fresh login, and on joining one.

        Await it before passing on any message of theirs. It returns quickly.
        """

    async def only_in(self, platform: str, workspaces: Collection[str]) -> None:
        """The bot is in no other workspace of the platform. If known: at a login, and on leaving one."""

    async def receive(self, message: Message) -> None:
        """Returns once the message is stored or ignored; its turn comes later. Repeats are harmless.

        Call it in the order in which a channel's messages came. If it raises, nothing was stored.
        """

    async def deleted(self, place: Place, message: str) -> None:
        """Only the place's platform and channel need be right."""

    async def emptied(self, place: Place) -> None:
        """A whole thread or channel was deleted, on a platform that does not report each of its messages."""

    async def changed(self, place: Place, message: str) -> None:
        """A message was edited. With the id of the place's thread: that thread's tags may have changed."""

    async def respond(self, interaction: Interaction) -> Response:
        """Never raises, but may take long: acknowledge in time without waiting for it."""

    async def suggest(self, command: Command, option: str, typed: str) -> Sequence[str]: ...


class Gateway(Protocol):
    """A connection that brings a platform's events."""

    async def serve(self, receiver: Receiver) -> None:
        """Bring events until cancelled, reconnecting as needed. Raises SetupError if it never can."""

    @property
    def healthy(self) -> bool:
        """Connected, and the other side has answered lately."""
