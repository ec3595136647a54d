"""One platform's life in a running bot. Each goes at its own pace, so an outage holds up no other."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TypeVar

from bots.admission.catching_up import CatchUp
from bots.chat.gateway import Gateway
from bots.chat.platform import SetupError, Unavailable
from bots.receiver import CoreReceiver
from bots.runtime.core import Core
from bots.util.retry import pauses
from bots.util.tasks import until_one_ends
from storage import marks
from storage.errors import Outage, StorageError
from walkon.folder.loading import BotFolder
from walkon.service.dispatching import Dispatcher
from walkon.service.duty import Duty
from walkon.service.logins import wait_for_login

log = logging.getLogger(__name__)

T = TypeVar("T")

_TOKENS = {"discord": "DISCORD_TOKEN", "slack": "SLACK_BOT_TOKEN"}


def platforms_with_tokens(folder: BotFolder) -> list[str]:
    names = [name for name, token in _TOKENS.items() if folder.env.get(token)]
    if folder.env.get("SLACK_APP_TOKEN") and "slack" not in names:
        log.warning("Slack is left out: SLACK_APP_TOKEN is set, but SLACK_BOT_TOKEN is not.")
    if not names:
        raise SetupError(
            "There is no platform to connect to. Put DISCORD_TOKEN, or SLACK_BOT_TOKEN and SLACK_APP_TOKEN, "
            "in .env. `walkon chat` needs no token."
        )
    return names


class Connection:
    def __init__(self, name: str, folder: BotFolder, core: Core, dispatcher: Dispatcher, duty: Duty) -> None:
        self.name = name
        self._folder, self._core, self._dispatcher, self._duty = folder, core, dispatcher, duty
        self._shards = duty.shards if name == "discord" else None
        self._gateway: Gateway | None = None
        self._held_up: str | None = "It is starting."

    @property
    def fault(self) -> str | None:
        if self._held_up:
            return self._held_up
        if self._gateway and not self._gateway.healthy:
            return "It is not connected, and is trying again."
        if self._duty.works and not self._dispatcher.is_working(self.name):
            return "It is not taking turns from the queue."
        return None

    async def run(self, platforms: AsyncExitStack) -> None:
        """Until cancelled. The platform stays open on `platforms`, for the turns that still run then."""
        connect = self._connect_discord if self.name == "discord" else self._connect_slack
        try:
            gateway = await self._patiently(partial(connect, platforms))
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
        if self.name == "discord":
            self._held_up = "It has restarted too often, and waits before it logs in again."
            await self._patiently(partial(wait_for_login, core.database, len(shards.ids) if shards else 1))
        catch_up = CatchUp(
            core,
            queue,
            self.name,
            share=f"{self.name} {shards}" if shards else self.name,
            is_ours=shards.covers if shards else lambda _workspace: True,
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
        waits = pauses(first=0.5)
        while True:
            try:
                return await step()
            except (Unavailable, Outage) as error:
                self._held_up = str(error)
                log.warning("%s Trying again.", error)
            await asyncio.sleep(next(waits))

    # Each library takes time and memory to load, so it is imported only if its platform is used.

    async def _connect_discord(self, platforms: AsyncExitStack) -> Gateway:
        from adapters.discord.gateway import DiscordGateway
        from adapters.discord.platform import DiscordPlatform

        folder, shards = self._folder, self._shards
        lines = self._core.directory.snapshot.phrasebook.platform_lines
        discord = await DiscordPlatform.connect(folder.env["DISCORD_TOKEN"], folder.settings.discord, lines)
        platforms.push_async_callback(discord.close)
        self._core.platforms[self.name] = discord
        if self._duty.listens:
            log.info("To add the bot to a Discord server: %s", discord.invite_url)
        return DiscordGateway(discord, shards=(shards.ids, shards.total) if shards else None)

    async def _connect_slack(self, platforms: AsyncExitStack) -> Gateway:
        from adapters.slack.gateway import SlackGateway
        from adapters.slack.platform import SlackPlatform

        env, lines = self._folder.env, self._core.directory.snapshot.phrasebook.platform_lines
        slack = await SlackPlatform.connect(env["SLACK_BOT_TOKEN"], self._folder.settings.slack, lines)
        platforms.push_async_callback(slack.close)
        self._core.platforms[self.name] = slack
        return SlackGateway(
            slack, app_token=env.get("SLACK_APP_TOKEN"), signing_secret=env.get("SLACK_SIGNING_SECRET")
        )
