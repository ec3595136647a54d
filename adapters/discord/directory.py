"""Servers, channels, members and who may do what, by REST alone."""

import time

import discord
from async_lru import alru_cache

from adapters.discord.client import Client
from adapters.discord.errors import is_snowflake, snowflake, translated
from adapters.discord.inbound import to_member, to_place
from adapters.locks import Locks
from bots.chat.inbound import Member, Place
from bots.chat.platform import CanRead

_ROLES_LAST = 15.0
"""Seconds for which a server's roles are reused: a burst of DMs asks once, and a change soon shows."""
_KNOWN_THREADS = 10_000


class Directory:
    """Discord's servers, channels and members, as far as they are needed."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._guilds: dict[str, tuple[float, discord.Guild]] = {}
        self._locks = Locks()
        # A thread never changes from public to private, or back.
        self._is_public = alru_cache(maxsize=_KNOWN_THREADS)(self._load_is_public)

    async def workspaces(self) -> dict[str, str]:
        async with translated("list the bot's servers"):
            guilds = self._client.fetch_guilds(limit=None, with_counts=False)
            return {str(guild.id): guild.name async for guild in guilds}

    async def guild(self, workspace: str, *, fresh: bool = False) -> discord.Guild:
        """With its roles, but no channels or members."""
        async with self._locks[workspace]:
            now = time.monotonic()
            self._guilds = {id: entry for id, entry in self._guilds.items() if now < entry[0]}
            if not fresh and workspace in self._guilds:
                return self._guilds[workspace][1]
            guild = await self._client.fetch_guild(snowflake(workspace), with_counts=False)
            self._guilds[workspace] = now + _ROLES_LAST, guild
            return guild

    async def member(self, workspace: str, member: str) -> Member | None:
        if not (is_snowflake(workspace) and is_snowflake(member)):
            return None
        async with translated("look up a member"):
            try:
                return to_member(await (await self.guild(workspace)).fetch_member(int(member)))
            except (discord.NotFound, discord.Forbidden):
                return None

    async def channels(self, workspace: str) -> list[Place]:
        async with translated(f"list the channels of server {workspace}"):
            guild = await self.guild(workspace, fresh=True)
            bot = await guild.fetch_member(self._client.own_id)
            return [
                to_place(channel)
                for channel in await guild.fetch_channels()
                if not isinstance(channel, discord.CategoryChannel)
                and channel.permissions_for(bot).view_channel
            ]

    async def can_read(self, place: Place, member: Member) -> bool:
        async with translated("check who can read a channel"):
            try:
                if place.is_direct:
                    direct = await self._client.fetch_channel(snowflake(place.channel))
                    recipients = direct.recipients if isinstance(direct, discord.DMChannel) else []
                    return any(str(user.id) == member.id for user in recipients)
                return await self._can_read(place, snowflake(member.id))
            except (discord.NotFound, discord.Forbidden, discord.InvalidData):
                return False

    async def access_of(self, workspace: str, member: Member) -> CanRead:
        async with translated("check which channels a member can read"):
            guild = await self.guild(workspace, fresh=True)
            try:
                who = await guild.fetch_member(snowflake(member.id))
                readable = {
                    str(each.id) for each in await guild.fetch_channels() if _reads(each.permissions_for(who))
                }
            except (discord.NotFound, discord.Forbidden):
                readable = set()

        async def can_read(place: Place) -> bool:
            if place.channel not in readable:
                return False
            return (
                not place.thread or await self._is_public(place.thread) or await self.can_read(place, member)
            )

        return can_read

    async def locate(self, workspace: str, id: str) -> tuple[discord.abc.GuildChannel, discord.Thread | None]:
        """A channel, or a thread and the parent whose permissions it shares."""
        guild = await self.guild(workspace, fresh=True)
        channel = await guild.fetch_channel(snowflake(id))
        if not isinstance(channel, discord.Thread):
            return channel, None
        parent = await guild.fetch_channel(channel.parent_id)
        assert not isinstance(parent, discord.Thread)
        return parent, channel

    async def _can_read(self, place: Place, member: int) -> bool:
        channel, thread = await self.locate(place.workspace, place.thread or place.channel)
        rights = channel.permissions_for(await channel.guild.fetch_member(member))
        if not _reads(rights):
            return False
        if thread and thread.is_private() and not rights.manage_threads:
            await self._client.http.get_thread_member(thread.id, member)  # Not found, unless they are in it.
        return True

    async def _load_is_public(self, thread: str) -> bool:
        async with translated("look up a thread"):
            try:
                found = await self._client.fetch_channel(snowflake(thread))
            except (discord.NotFound, discord.Forbidden, discord.InvalidData):
                return False
        return isinstance(found, discord.Thread) and not found.is_private()


def _reads(rights: discord.Permissions) -> bool:
    return rights.view_channel and rights.read_message_history
