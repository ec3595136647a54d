"""One login's events, passed to the core in order."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from functools import partial
from typing import Any

import discord

from adapters.discord import commands, inbound, interactions
from adapters.discord.client import Client
from adapters.discord.errors import translated
from adapters.discord.platform import DiscordPlatform
from adapters.locks import Locks
from bots.chat.gateway import Receiver
from bots.chat.inbound import Place
from bots.chat.platform import PlatformError, Refused

log = logging.getLogger(__name__)

RETRY_FOR = 120.0
"""Seconds to keep offering an event to a core that cannot store it. Discord never sends one again."""
_GRACE = 2.0
"""Seconds that events in hand get to finish when the gateway stops."""


class Listener:
    """Passes Discord's events to the core, each channel's in order."""

    def __init__(
        self, platform: DiscordPlatform, receiver: Receiver, shards: tuple[Sequence[int], int] | None
    ) -> None:
        self.client = Client(self._on_event, shards)
        self._platform, self._receiver = platform, receiver
        self._live: set[int] = set()
        self._introduced: set[str] | None = None
        self._introducing = asyncio.Lock()
        # Tasks start in the order of their events, and a lock serves its waiters in order.
        self._lanes = Locks()
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def healthy(self) -> bool:
        # The library closes a socket that has gone silent, so an open one has answered lately.
        wanted = self.client.shard_ids or range(self.client.shard_count or 1)
        live = {id for id, shard in self.client.shards.items() if id in self._live and not shard.is_closed()}
        return live.issuperset(wanted)

    async def close(self) -> None:
        try:
            for shard in self.client.shards.values():
                await shard.disconnect()
            if self._tasks and not self.client.is_closed():
                await asyncio.wait(self._tasks, timeout=_GRACE)
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            await self.client.close()

    def _on_event(self, event: str, subject: Any = None, *_: object) -> None:
        match event:
            case "message" if inbound.is_written(subject):
                self._start(self._in_lane(subject.channel.id, partial(self._receive, subject)))
            case "raw_message_delete" | "raw_bulk_message_delete":
                ids = [subject.message_id] if event == "raw_message_delete" else sorted(subject.message_ids)
                forget = partial(self._deleted, subject.guild_id, subject.channel_id, ids)
                self._start(self._in_lane(subject.channel_id, forget))
            case "interaction":
                introduced = partial(self._introduce, subject.guild)
                self._start(
                    interactions.answer(subject, self._receiver, self._platform.wording, introduced),
                    name=f"interaction {subject.id}",
                )
            case "shard_connect":
                self._live.add(subject)
                self._start(_persist(partial(self._introduce, None, again=True)))
                if subject == 0:  # Commands are global: of several gateways, one registers them.
                    wanted = commands.definitions(self._receiver.menu, self._platform.wording)
                    self._start(_persist(partial(commands.register, self.client, wanted)))
            case "shard_resumed":
                self._live.add(subject)
            case "shard_disconnect":
                self._live.discard(subject)
            case "guild_join" | "guild_available":
                self._start(_persist(partial(self._introduce, subject)))
            case "guild_remove" if self._introduced:
                self._introduced.discard(str(subject.id))

    def _start(self, work: Coroutine[Any, Any, None], name: str | None = None) -> None:
        task = asyncio.create_task(work, name=name)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, PlatformError):
            log.warning("%s", error)
        elif error:  # Its text is left out: a database's error may quote the message.
            log.error("Gave up on an event from Discord after a %s.", type(error).__name__)

    async def _in_lane(self, channel: int, work: Callable[[], Awaitable[None]]) -> None:
        async with self._lanes[channel]:
            await _persist(work)

    async def _introduce(self, guild: discord.Guild | None, *, again: bool = False) -> None:
        async with self._introducing:
            if again:
                self._introduced = None
            if self._introduced is not None and (guild is None or str(guild.id) in self._introduced):
                return
            workspaces = await self._platform.workspaces()
            if guild:  # The list may lag behind a join.
                workspaces.setdefault(str(guild.id), guild.name)
            await self._receiver.connected(inbound.PLATFORM, workspaces)
            self._introduced = set(workspaces)

    async def _receive(self, message: discord.Message) -> None:
        await self._introduce(message.guild)
        guild = message.guild.id if message.guild else getattr(message.channel, "guild_id", None)
        place = await self._place(guild, message.channel.id)
        await self._receiver.receive(inbound.to_message(message, place, self.client, message.guild))

    async def _deleted(self, guild: int | None, channel: int, ids: Iterable[int]) -> None:
        place = await self._place(guild, channel)
        for id in ids:
            await self._receiver.deleted(place, str(id))

    async def _place(self, guild_id: int | None, id: int) -> Place:
        if guild_id is None:
            return inbound.direct_place(id)
        guild = self.client.get_guild(guild_id)
        channel: object = guild.get_channel_or_thread(id) if guild else None
        if channel is None:  # An archived thread is in no cache.
            async with translated(f"look up channel {id}"):
                channel = await self.client.fetch_channel(id)
        assert isinstance(channel, discord.abc.GuildChannel | discord.Thread)
        return inbound.to_place(channel)


async def _persist(work: Callable[[], Awaitable[None]]) -> None:
    loop = asyncio.get_running_loop()
    deadline, pause = loop.time() + RETRY_FOR, 0.1
    while True:
        try:
            return await work()
        except Exception as error:
            if isinstance(error, Refused) or loop.time() + pause > deadline:
                raise
        await asyncio.sleep(pause)
        pause = min(pause * 2, 10)
