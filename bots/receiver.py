"""The core as adapters see it."""

import logging
from collections.abc import Collection, Mapping, Sequence

from bots.admission.admit import admit
from bots.admission.catching_up import CatchUp
from bots.admission.solved import note_change, take_in_threads
from bots.chat.inbound import Command, Interaction, Message, Place
from bots.chat.menu import Menu
from bots.chat.outbound import Response
from bots.commands import dispatch
from bots.conversation.job import conversation_key
from bots.queue.queue import Queue
from bots.runtime.core import Core
from bots.text.cleaning import scrubbed
from storage import erasure
from storage.errors import Outage
from storage.solved_threads import ThreadKey

log = logging.getLogger(__name__)

# A platform may be waiting for its acknowledgement. The scrub goes on without us.
_SCRUB_SECONDS = 0.5


class CoreReceiver:
    """Takes what a gateway brings."""

    def __init__(self, core: Core, queue: Queue, catch_up: CatchUp | None = None) -> None:
        self.core = core
        self.queue = queue
        self._catch_up = catch_up

    @property
    def menu(self) -> Menu:
        return dispatch.MENU

    async def connected(self, platform: str, workspaces: Mapping[str, str]) -> None:
        await self.core.directory.enrol(platform, workspaces)
        if self._catch_up:
            await self._catch_up.connected()
            log.info(
                "Connected to %s: %s.", platform, ", ".join(workspaces.values()) or "in no workspace yet"
            )

    async def only_in(self, platform: str, workspaces: Collection[str]) -> None:
        await self.core.directory.keep_present(platform, workspaces)

    async def receive(self, message: Message) -> None:
        if self._catch_up:
            await self._catch_up.before(message)
        try:
            await admit(self.core, self.queue, scrubbed(message))
        except Outage as outage:
            log.error("A message could not be stored yet. %s", outage)
            if self._catch_up:
                self._catch_up.missed(message)
            raise

    async def deleted(self, place: Place, message: str) -> None:
        async with self.core.database.write() as connection:
            await erasure.erase_message(connection, self.core.key_of(place, message))
        await self._after_erasing()

    async def emptied(self, place: Place) -> None:
        async with self.core.database.write() as connection:
            if place.thread:
                thread = ThreadKey(place.workspace, place.channel, place.thread)
                await erasure.erase_thread(connection, place.platform, thread, conversation_key(place, ""))
            else:
                await erasure.erase_channel(connection, place.workspace, place.channel)
        await self._after_erasing()

    async def changed(self, place: Place, message: str) -> None:
        await note_change(self.core, place, message)

    async def _after_erasing(self) -> None:
        await take_in_threads(self.core)
        await self.core.database.scrub(patience=_SCRUB_SECONDS)

    async def respond(self, interaction: Interaction) -> Response:
        return await dispatch.respond(self.core, self.queue, scrubbed(interaction))

    async def suggest(self, command: Command, option: str, typed: str) -> Sequence[str]:
        return await dispatch.suggest(self.core, scrubbed(command), option, scrubbed(typed))
