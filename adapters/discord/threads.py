"""Whole threads, their forum's tags, and whether one channel's readers can all read another."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

import discord

from adapters.discord.client import Client
from adapters.discord.directory import Directory
from adapters.discord.errors import snowflake, translated
from adapters.discord.history import History
from adapters.discord.inbound import is_written
from bots.chat.inbound import Place
from bots.chat.platform import Refused
from bots.chat.threads import Mark, Thread

_PAGE = 100
_VIEW = discord.Permissions(view_channel=True).value
_READ = discord.Permissions(view_channel=True, read_message_history=True).value

Channel = discord.abc.GuildChannel


class Threads:
    """Reads threads for the `threads` source."""

    def __init__(self, client: Client, directory: Directory, history: History) -> None:
        self._client, self._directory, self._history = client, directory, history

    async def read(self, place: Place, limit: int) -> Thread | None:
        async with translated(f"read thread {place.thread}"):
            guild = await self._directory.guild(place.workspace)
            try:
                thread = await guild.fetch_channel(snowflake(place.thread or ""))
            except discord.NotFound:
                return None
            if not isinstance(thread, discord.Thread) or str(thread.parent_id) != place.channel:
                raise Refused(f"{place.thread} is no thread of channel {place.channel}.")
            if thread.is_private():
                return Thread(place=place, is_private=True)
            parent = await guild.fetch_channel(thread.parent_id)
            found = [each async for each in thread.history(limit=limit + 1, oldest_first=True)]
            written = list(filter(is_written, found[:limit]))
            if not (written and written[0].id == thread.id):
                written[:0] = await self._opening(parent, thread)
            # The library names a thread's tags only from a cached parent, and this client has none.
            marks = _tags(parent, thread._applied_tags)
            messages = await self._history.translate(written, place)
        return Thread(
            place=place, messages=messages, is_whole=len(found) <= limit, marks={str(thread.id): marks}
        )

    async def marked(self, place: Place, since: float, limit: int) -> list[Thread]:
        async with translated(f"list the threads of channel {place.channel}"):
            forum = await (await self._directory.guild(place.workspace)).fetch_channel(
                snowflake(place.channel)
            )
            if not (isinstance(forum, discord.ForumChannel) and forum.available_tags):
                return []
            active = await self._client.http.get_active_threads(forum.guild.id)
        listed = [each for each in active["threads"] if each["parent_id"] == place.channel]
        before: str | None = None
        # They come by the time of archiving, which is after their opening.
        while len(listed) < limit and (before is None or datetime.fromisoformat(before).timestamp() > since):
            async with translated(f"list the archived threads of channel {place.channel}"):
                page = await self._client.http.get_public_archived_threads(forum.id, before, _PAGE)
            listed += page["threads"]
            if not (page["threads"] and page.get("has_more")):
                break
            before = page["threads"][-1]["thread_metadata"]["archive_timestamp"]
        tags = {int(each["id"]): _tags(forum, map(int, each.get("applied_tags", ()))) for each in listed}
        return [
            Thread(place=replace(place, thread=str(id)), marks={str(id): tags[id]})
            for id in sorted(tags, reverse=True)[:limit]
            if tags[id] and discord.utils.snowflake_time(id).timestamp() > since
        ]

    async def suits(self, place: Place, channel: str) -> bool:
        channels = await self._channels_to_compare(place, channel)
        return _suits(channels.get(place.channel), channels.get(channel))

    async def all_can_read(self, place: Place, channel: str) -> bool:
        channels = await self._channels_to_compare(place, channel)
        if place.channel not in channels or channel not in channels:
            return False
        return _is_within(channels[place.channel], channels[channel], self._client.own_id)

    async def _channels_to_compare(self, place: Place, channel: str) -> dict[str, Channel]:
        async with translated(f"compare who can read channels {place.channel} and {channel}"):
            guild = await self._directory.guild(place.workspace)
            return {str(each.id): each for each in await guild.fetch_channels()}

    async def _opening(
        self, parent: Channel | discord.Thread, thread: discord.Thread
    ) -> list[discord.Message]:
        """Asked for by its id, since a history is silently empty where the bot may not read it."""
        home = thread if isinstance(parent, discord.ForumChannel) else parent
        try:
            return [await self._client.get_partial_messageable(home.id).fetch_message(thread.id)]
        except discord.NotFound:
            return []


def _tags(parent: Channel | discord.Thread, applied: Iterable[int]) -> list[Mark]:
    tags = map(parent.get_tag, applied) if isinstance(parent, discord.ForumChannel) else ()
    return [Mark(tag.name) for tag in tags if tag]


def _suits(here: object, there: object) -> bool:
    """No permission tells who is old enough."""
    return getattr(here, "nsfw", False) or not getattr(there, "nsfw", False)


def _is_within(here: Channel, there: Channel, bot: int) -> bool:
    """By permissions alone, since listing members takes a privileged intent.

    Whoever sees a channel does so by one role or by their own overwrite. They can read the other if that
    alone lets them, and nothing that bars them there leaves them in here.
    """
    if not _suits(here, there):
        return False
    guild = here.guild
    roles = [role for role in guild.roles if not role.is_bot_managed()]
    if any(here.permissions_for(role).value & _VIEW and not _reads(there, role) for role in roles):
        return False
    (allowed_here, denied_here), (allowed_there, denied_there) = _named(here, _VIEW), _named(there, _READ)
    denied_there.discard(bot)
    members = {each for each in allowed_here - {bot} if guild.get_role(each) is None}
    if not _reads(there, guild.default_role) and not members <= allowed_there:
        return False
    return not denied_there or (denied_there <= denied_here and allowed_here - {bot} <= allowed_there)


def _reads(channel: Channel, role: discord.Role) -> bool:
    return channel.permissions_for(role).value & _READ == _READ


def _named(channel: Channel, rights: int) -> tuple[set[int], set[int]]:
    """The roles and members whom an overwrite lets in, and those whom one denies any of these rights."""
    pairs = {who.id: each.pair() for who, each in channel.overwrites.items() if who.id != channel.guild.id}
    denied = {id for id, (_, deny) in pairs.items() if deny.value & rights}
    everyone = channel.overwrites_for(channel.guild.default_role).pair()[1].value
    needed = _VIEW | (everyone & rights)
    return {id for id, (allow, _) in pairs.items() if allow.value & needed == needed} - denied, denied
