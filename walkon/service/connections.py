"""One platform's life in a running bot. Each goes at its own pace, so an outage holds up no other."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TypeVar

from adapters.registry import Adapter, Setup, tokens_needed
from bots.admission.catching_up import CatchUp
from bots.chat.gateway import Gateway
from bots.chat.platform import SetupError, Unavailable
from bots.receiver import CoreReceiver
from bots.runtime.core import Core
from bots.util.retry import retry
from bots.util.tasks import until_one_ends
from storage import marks
from storage.errors import Outage, StorageError
from walkon.folder.loading import BotFolder
from walkon.service.dispatching import Dispatcher
from walkon.service.duty import Duty

log = logging.getLogger(__name__)

T = TypeVar("T")


def adapters_with_tokens(folder: BotFolder, adapters: Iterable[Adapter]) -> list[Adapter]:
    used = []
    for adapter in adapters:
        if folder.env.get(adapter.tokens[0]):
            used.append(adapter)
        elif stray := next(filter(folder.env.get, adapter.tokens), None):
            log.warning("%s is left out: %s is set, but %s is not.", adapter.title, stray, adapter.tokens[0])
    if not used:
        raise SetupError(
            f"There is no platform to connect to. Put {tokens_needed()}, in .env. "
            "`walkon chat` needs no token."
        )
    return used


class Connection:
    """Connects one adapter, and keeps it connected."""

    def __init__(
        self, adapter: Adapter, folder: BotFolder, core: Core, dispatcher: Dispatcher, duty: Duty
    ) -> None:
        self.name, self._adapter = adapter.name, adapter
        self._folder, self._core, self._dispatcher, self._duty = folder, core, dispatcher, duty
        self._shards = duty.shards if adapter.has_shards else None
        self._gateway: Gateway | None = None
        self._held_up: str | None = "It is starting."

    @property
    def fault(self) -> str | None:
        if self._held_up:
            return self._held_up
        if said := self._core.bad_tokens.get(self.name):
            return said
        if self._gateway and not self._gateway.healthy:
            return "It is not connected, and is trying again."
        if self._duty.works and not self._dispatcher.is_working(self.name):
            return "It is not taking turns from the queue."
        return None

    async def run(self, platforms: AsyncExitStack) -> None:
        """Until cancelled. The platform stays open on `platforms`, for the turns that still run then."""
        try:
            gateway = await self._patiently(partial(self._connect, platforms))
            if self._duty.works:
                await self._patiently(partial(self._dispatcher.start, self.name))
            if self._duty.listens:
                await self._listen(gateway)
            else:
                self._held_up = None
                log.info("Taking turns for %s.", self.name)
                await asyncio.Event().wait()
        finally:
            self._held_up = "It is stopping."

    async def _listen(self, gateway: Gateway) -> None:
        core, queue, shards = self._core, self._dispatcher.queue, self._shards
        self._held_up = "It has restarted too often, and waits before it logs in again."
        await self._patiently(partial(self._adapter.before_listening, core.database, shards))
        catch_up = CatchUp(
            core,
            queue,
            self.name,
            share=f"{self.name} {shards}" if shards else self.name,
            is_ours=lambda workspace: shards is None or self._adapter.is_in_share(workspace, shards),
        )

        async def serve() -> None:
            self._gateway, self._held_up = gateway, None
            await gateway.serve(CoreReceiver(core, queue, catch_up))

        try:
            await until_one_ends(self._patiently(serve), catch_up.run(lambda: gateway.healthy))
        finally:
            with suppress(StorageError):
                async with core.database.write() as connection:
                    await marks.remove(connection, marks.LISTENING)

    async def _patiently(self, step: Callable[[], Awaitable[T]]) -> T:
        def may_pass(error: Exception) -> bool:
            if passes := isinstance(error, Unavailable | Outage):
                self._held_up = str(error)
                log.warning("%s Trying again.", error)
            return passes

        return await retry(step, on=may_pass, first_pause=0.5)

    async def _connect(self, platforms: AsyncExitStack) -> Gateway:
        lines = self._core.directory.snapshot.phrasebook.platform_lines
        setup = Setup(
            env=self._folder.env,
            settings=getattr(self._folder.settings, self.name),
            lines=lines,
            shards=self._shards,
        )
        self._core.platforms[self.name], gateway = await platforms.enter_async_context(
            self._adapter.connect(setup)
        )
        return gateway
