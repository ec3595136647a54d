"""One login's events, passed to the core in order."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import discord

from adapters.discord import commands, inbound, interactions
from adapters.discord.client import Client
from adapters.discord.errors import translated
from adapters.discord.platform import DiscordPlatform
from adapters.locks import Locks
from bots.chat.gateway import Receiver
from bots.chat.inbound import Message, Place
from bots.chat.platform import PlatformError, Refused
from bots.util.tasks import Background

log = logging.getLogger(__name__)

RETRY_FOR = 120.0
"""Seconds to keep offering an event to a core that cannot store it. Discord never sends one again."""
_GRACE = 2.0
"""Seconds that events in hand get to finish when the gateway stops."""
_COMMENT_SECONDS = 10.0
"""What is typed beside a forward comes as a message of its own, straight after it."""
_EDIT_SECONDS = 300.0
"""A pin or a link's preview is reported like an edit, with the time of the last real one."""


class Listener:
    """Passes Discord's events to the core, each channel's in order."""

    def __init__(
        self, platform: DiscordPlatform, receiver: Receiver, shards: tuple[Sequence[int], int] | None
    ) -> None:
        self.client = Client(self._on_event, shards)
        self._platform, self._receiver = platform, receiver
        self._live: set[int] = set()
        self._introduced: set[str] | None = None
        self._seen: dict[str, str | None] = {}
        """The names of servers that this gateway saw the bot join, and None for those that it left."""
        self._introducing = asyncio.Lock()
        # Tasks start in the order of their events, and a lock serves its waiters in order.
        self._lanes = Locks()
        self._background = Background()
        self._forwards: dict[int, tuple[int, int, float]] = {}
        """For a channel whose latest message is a forward: its id, author and time."""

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
            await self._background.close(grace=0 if self.client.is_closed() else _GRACE)
        finally:
            await self._background.close()
            await self.client.close()

    def _on_event(self, event: str, subject: Any = None, *_: object) -> None:
        match event:
            case "message" if inbound.is_written(subject):
                receive = partial(self._receive, subject, self._forward_before(subject))
                self._start(self._in_lane, subject.channel.id, receive)
            case "raw_message_edit" if not inbound.is_ours(subject.message, self.client):
                self._start(self._in_lane, subject.channel_id, partial(self._edited, subject.message))
            case "raw_message_delete" | "raw_bulk_message_delete":
                ids = [subject.message_id] if event == "raw_message_delete" else sorted(subject.message_ids)
                forget = partial(self._deleted, subject.guild_id, subject.channel_id, ids)
                self._start(self._in_lane, subject.channel_id, forget)
            case "raw_thread_update" if self._is_forum(subject.parent_id):
                changed = partial(self._receiver.changed, _thread_place(subject), str(subject.thread_id))
                self._start(self._in_lane, subject.thread_id, changed)
            case "raw_thread_delete":
                forget = partial(self._emptied, _thread_place(subject), self._is_forum(subject.parent_id))
                self._start(self._in_lane, subject.thread_id, forget)
            case "guild_channel_delete":
                self._start(
                    self._in_lane, subject.id, partial(self._receiver.emptied, inbound.to_place(subject))
                )
            case "interaction":
                introduced = partial(self._introduce, subject.guild)
                self._start(
                    partial(interactions.answer, subject, self._receiver, self._platform.wording, introduced),
                    name=f"interaction {subject.id}",
                )
            case "shard_connect":
                self._live.add(subject)
                self._start(_persist, partial(self._introduce, None, again=True))
                if subject == 0:  # Commands are global: of several gateways, one registers them.
                    wanted = commands.definitions(self._receiver.menu, self._platform.wording)
                    self._start(_persist, partial(commands.register, self.client, wanted))
            case "shard_resumed":
                self._live.add(subject)
            case "shard_disconnect":
                self._live.discard(subject)
            case "guild_join" | "guild_available":
                self._start(_persist, partial(self._introduce, subject))
            case "guild_remove":
                self._start(_persist, partial(self._leave, str(subject.id)))

    def _start(self, work: Callable[..., Awaitable[None]], *given: Any, name: str | None = None) -> None:
        self._background.start(_reported(partial(work, *given)), name=name)

    async def _in_lane(self, channel: int, work: Callable[[], Awaitable[None]]) -> None:
        async with self._lanes[channel]:
            await _persist(work)

    async def _introduce(self, guild: discord.Guild | None, *, again: bool = False) -> None:
        async with self._introducing:
            if again:
                self._introduced, self._seen = None, {}
            if self._introduced is not None and (guild is None or str(guild.id) in self._introduced):
                return
            if guild and self.client.get_guild(guild.id):  # A message may be handled after the leaving.
                self._seen[str(guild.id)] = guild.name
            workspaces = await self._workspaces()
            # First, so that catching up takes in a server that the bot has come back to.
            await self._receiver.only_in(inbound.PLATFORM, workspaces)
            await self._receiver.connected(inbound.PLATFORM, workspaces)
            self._introduced = set(workspaces)

    async def _leave(self, guild: str) -> None:
        async with self._introducing:
            if self._introduced:
                self._introduced.discard(guild)
            self._seen[guild] = None
            await self._receiver.only_in(inbound.PLATFORM, await self._workspaces())

    async def _workspaces(self) -> dict[str, str]:
        """Only Discord's list has what other gateways joined or left, but it may lag behind."""
        known = {**await self._platform.workspaces(), **self._seen}
        return {guild: name for guild, name in known.items() if name is not None}

    def _forward_before(self, message: discord.Message) -> str | None:
        now = message.created_at.timestamp()
        forward, author, at = self._forwards.pop(message.channel.id, (0, 0, 0.0))
        if message.message_snapshots:
            self._forwards[message.channel.id] = message.id, message.author.id, now
        return str(forward) if author == message.author.id and now - at < _COMMENT_SECONDS else None

    async def _receive(self, message: discord.Message, forward: str | None) -> None:
        taken = await self._translate(message)
        if forward and taken.mentions_bot and not taken.reply_to:
            taken = replace(taken, reply_to=forward)
        await self._receiver.receive(taken)

    async def _edited(self, message: discord.Message) -> None:
        """Discord does not say what it read before. The core knows whether it was answered."""
        at = message.edited_at.timestamp() if message.edited_at else 0
        if inbound.is_written(message) and time.time() - at < _EDIT_SECONDS:
            taken = await self._translate(message)
            if taken.mentions_bot:
                await self._receiver.receive(replace(taken, edited_at=at))
            await self._receiver.changed(taken.place, taken.id)

    def _is_forum(self, channel: int) -> bool:
        return isinstance(self.client.get_channel(channel), discord.ForumChannel)

    async def _emptied(self, place: Place, is_post: bool) -> None:
        """A forum's post takes its opening message with it. Any other thread leaves that in its channel."""
        await self._receiver.emptied(place)
        if is_post:
            await self._receiver.deleted(place, place.thread or "")

    async def _translate(self, message: discord.Message) -> Message:
        await self._introduce(message.guild)
        guild = message.guild.id if message.guild else getattr(message.channel, "guild_id", None)
        place = await self._place(guild, message.channel.id)
        return inbound.to_message(message, place, self.client, message.guild)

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


def _thread_place(event: discord.RawThreadUpdateEvent | discord.RawThreadDeleteEvent) -> Place:
    return Place(
        platform=inbound.PLATFORM,
        workspace=str(event.guild_id),
        channel=str(event.parent_id),
        thread=str(event.thread_id),
    )


async def _reported(work: Callable[[], Awaitable[None]]) -> None:
    try:
        await work()
    except PlatformError as error:
        log.warning("%s", error)
    except Exception as error:  # Its text is left out: a database's error may quote the message.
        log.error("Gave up on an event from Discord after a %s.", type(error).__name__)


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
