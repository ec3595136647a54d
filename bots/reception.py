"""The core as adapters see it."""

from collections.abc import Mapping, Sequence

from bots.admission.admit import admit
from bots.chat.inbound import Command, Interaction, Message, Place
from bots.chat.menu import Menu
from bots.chat.outbound import Response
from bots.commands import dispatch
from bots.core import Core
from bots.queue.queue import Queue
from storage import erasure


class Reception:
    def __init__(self, core: Core, queue: Queue) -> None:
        self._core = core
        self._queue = queue

    @property
    def menu(self) -> Menu:
        return dispatch.MENU

    async def connected(self, platform: str, workspaces: Mapping[str, str]) -> None:
        await self._core.directory.enrol(platform, workspaces)

    async def receive(self, message: Message) -> None:
        await admit(self._core, self._queue, message)

    async def deleted(self, place: Place, message: str) -> None:
        async with self._core.database.write() as connection:
            await erasure.erase_message(connection, place.platform, message)

    async def respond(self, interaction: Interaction) -> Response:
        return await dispatch.respond(self._core, self._queue, interaction)

    async def suggest(self, command: Command, option: str, typed: str) -> Sequence[str]:
        return await dispatch.suggest(self._core, command, option, typed)
