"""Reading what was said earlier."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import discord

from adapters.discord.client import Client
from adapters.discord.directory import Directory
from adapters.discord.errors import snowflake, translated
from adapters.discord.inbound import is_written, to_message
from adapters.discord.posting import target
from bots.chat.inbound import Message, Place


class History:
    """Reads a channel's earlier messages."""

    def __init__(self, client: Client, directory: Directory) -> None:
        self._client, self._directory = client, directory

    async def read_thread(self, message: Message, limit: int) -> list[Message]:
        earlier = await self._thread(message, limit)
        if not message.reply_to or any(other.id == message.reply_to for other in earlier):
            return earlier
        place = message.place
        async with translated(f"read message {message.reply_to}"):
            channel = self._client.get_partial_messageable(target(place))
            try:
                found = await channel.fetch_message(snowflake(message.reply_to))
            except discord.NotFound:
                return earlier
            # It is older than the latest, and younger than the opening post.
            return [*earlier[:1], *await self.translate([found], place), *earlier[1:]]

    async def _thread(self, message: Message, limit: int) -> list[Message]:
        place = message.place
        if not place.thread or place.thread == message.id or limit < 1:
            return []
        thread = self._client.get_partial_messageable(target(place))
        async with translated(f"read thread {thread.id}"):
            before = discord.Object(snowflake(message.id))
            found = [earlier async for earlier in thread.history(limit=limit, before=before)]
            found = list(filter(is_written, reversed(found)))
            if not (found and found[0].id == thread.id) and (opening := await self._opening(place)):
                found = [opening, *found[max(0, len(found) - limit + 1) :]]
            return await self.translate(found, place)

    async def read_since(self, place: Place, since: float, limit: int) -> list[Message]:
        channel = self._client.get_partial_messageable(target(place))
        after = datetime.fromtimestamp(max(since, discord.utils.DISCORD_EPOCH / 1000), UTC)
        async with translated(f"read channel {channel.id}"):
            found = [message async for message in channel.history(limit=limit, after=after)]
            messages = await self.translate(filter(is_written, found), place)
        if place.is_direct:
            return messages
        # History carries no roles, and they decide which documents an asker may be shown.
        askers = {message.author.id for message in messages if not message.from_bot}
        members = {id: await self._directory.member(place.workspace, id) for id in askers}
        return [replace(m, author=members.get(m.author.id) or m.author) for m in messages]

    async def _opening(self, place: Place) -> discord.Message | None:
        """It has the thread's id, and lies in the parent channel or, for a forum post, in the thread."""
        for channel in (snowflake(place.channel), target(place)):
            try:
                return await self._client.get_partial_messageable(channel).fetch_message(target(place))
            except discord.HTTPException as error:
                if error.status not in (400, 403, 404):
                    raise
        return None

    async def translate(self, found: Iterable[discord.Message], place: Place) -> list[Message]:
        found, guild = list(found), None
        # Only a forum post's opening lies in its own thread, whose name is its title.
        if found and found[0].id == found[0].channel.id:
            thread = await self._client.fetch_channel(found[0].id)
            if isinstance(thread, discord.Thread):
                found[0].channel = thread
        if not place.is_direct and any(message.raw_role_mentions for message in found):
            with suppress(discord.NotFound):
                guild = await self._directory.guild(place.workspace)
        return [to_message(message, place, self._client, guild) for message in found]
