"""The outward half of the Discord adapter. It needs no gateway, so any process can deliver."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Self

import aiohttp
import discord
from discord.http import Route

from adapters.discord import DiscordSettings, diagnosis, rendering
from adapters.discord.client import Client
from adapters.discord.directory import Directory
from adapters.discord.errors import THREAD_EXISTS, snowflake, translated
from adapters.discord.history import History
from adapters.discord.inbound import PLATFORM, direct_place
from adapters.discord.posting import Poster, target
from adapters.discord.threads import Threads
from adapters.mentions import ids_in
from bots.chat.inbound import Attachment, Member, Message, Place
from bots.chat.outbound import Post
from bots.chat.platform import CanRead, Capabilities, Envelope, Finding, Named, PlatformError, Refused, Sent
from bots.chat.threads import Thread
from bots.util.proxies import proxy_for
from bots.wording.lines import PlatformLines

log = logging.getLogger(__name__)

TYPING_AFTER = 0.5
"""A webhook's post does not clear the bot's indicator, so a quick answer is better off with none."""
_TYPING_EVERY = 8.0  # The indicator lasts 10 s.
_LINK = re.compile(r"https://(?:\w+\.)?discord(?:app)?\.com/channels/(?:\d+|@me)/(\d+)/(\d+)/?", re.ASCII)


class DiscordPlatform:
    """Discord, by REST."""

    name = PLATFORM
    # A channel takes about five edits in five seconds, and other replies there need their share.
    capabilities = Capabilities(edit_interval=1.2, has_unique_ids=True)
    # A thread takes about four requests, of the 50 a second that a bot has.
    thread_interval = 0.5

    def __init__(self, client: Client, wording: PlatformLines) -> None:
        self.client, self.wording = client, wording
        self._directory = Directory(client)
        self._poster = Poster(client, self._directory, wording)
        self._history = History(client, self._directory)
        self._threads = Threads(client, self._directory, self._history)
        self._downloads = aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())

    @classmethod
    async def connect(
        cls, token: str, settings: DiscordSettings, wording: PlatformLines | None = None
    ) -> Self:
        """Raises SetupError for a wrong token, and Unavailable if Discord cannot be reached."""
        Route.BASE = settings.api_url.rstrip("/")  # The library has no option for its address.
        client = Client()
        try:
            await client.log_in(token)
        except BaseException:
            await client.close()
            raise
        return cls(client, wording or PlatformLines())

    async def close(self) -> None:
        await self._downloads.close()
        await self._poster.close()
        await self.client.close()

    @property
    def invite_url(self) -> str:
        return diagnosis.invite_url(self.client)

    async def diagnose(self, channels: Sequence[str]) -> list[Finding]:
        return await diagnosis.diagnose(self.client, self._directory, channels)

    async def workspaces(self) -> dict[str, str]:
        """The servers that the bot is in, on any shard: id to name."""
        return await self._directory.workspaces()

    def split(self, post: Post) -> Sequence[Post]:
        return rendering.split(post, self.wording)

    async def send(self, envelope: Envelope, part: Post) -> Sent:
        return await self._poster.send(envelope, part)

    async def edit(self, sent: Sent, part: Post) -> None:
        await self._poster.edit(sent, part)

    async def delete(self, sent: Sent) -> None:
        await self._poster.delete(sent)

    async def find(self, envelope: Envelope, part: Post, since: float) -> Sent | None:
        return await self._poster.find(envelope, part, since)

    async def open_thread(self, message: Message, title: str) -> Place:
        place = message.place
        if place.thread:
            return place
        if place.is_direct:
            raise Refused("A Discord DM has no threads.")
        name = rendering.clip(title, 100) or self.wording.untitled_thread
        async with translated(f"open a thread in channel {place.channel}"):
            try:
                await self.client.http.start_thread_with_message(
                    snowflake(place.channel), snowflake(message.id), name=name, auto_archive_duration=1440
                )
            except discord.HTTPException as error:
                if error.code != THREAD_EXISTS and not (
                    error.status < 500 and await self._has_thread(message)
                ):
                    raise
        return replace(place, thread=message.id)

    async def _has_thread(self, message: Message) -> bool:
        """A forum takes no request for a thread, though each of its posts is one."""
        try:
            await self.client.http.get_channel(snowflake(message.id))
        except (discord.NotFound, discord.Forbidden):
            return False
        return True

    async def open_direct(self, workspace: str, member: str) -> Place:
        async with translated("open a DM"):
            channel = await self.client.create_dm(discord.Object(snowflake(member)))
        return direct_place(channel.id, workspace)

    @asynccontextmanager
    async def working(self, place: Place, message: Message) -> AsyncIterator[None]:
        typing = asyncio.create_task(self._keep_typing(place))
        try:
            yield
        finally:
            typing.cancel()

    async def read_thread(self, message: Message, limit: int) -> Sequence[Message]:
        return await self._history.read_thread(message, limit)

    async def read_since(self, place: Place, since: float, limit: int) -> Sequence[Message]:
        return await self._history.read_since(place, since, limit)

    async def thread(self, place: Place, limit: int) -> Thread | None:
        return await self._threads.read(place, limit)

    async def marked_threads(self, channel: Place, since: float, limit: int) -> Sequence[Thread]:
        return await self._threads.marked(channel, since, limit)

    async def suits(self, place: Place, channel: str) -> bool:
        return await self._threads.suits(place, channel)

    async def all_can_read(self, place: Place, channel: str) -> bool:
        return await self._threads.all_can_read(place, channel)

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        too_large = Refused(f"The file is larger than the limit of {max_bytes:,} bytes.")
        if attachment.size > max_bytes:
            raise too_large
        content = bytearray()
        async with (
            translated("download a file"),
            self._downloads.get(attachment.url, proxy=proxy_for(attachment.url)) as response,
        ):
            if response.status != 200:
                raise discord.HTTPException(response, "it was deleted or its link expired; attach it again")
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > max_bytes:
                    raise too_large
        return bytes(content)

    async def member(self, workspace: str, member: str) -> Member | None:
        return await self._directory.member(workspace, member)

    async def channels(self, workspace: str) -> Sequence[Place]:
        return await self._directory.channels(workspace)

    async def can_read(self, place: Place, member: Member) -> bool:
        return await self._directory.can_read(place, member)

    async def access_of(self, workspace: str, member: Member) -> CanRead:
        return await self._directory.access_of(workspace, member)

    async def check_channel(self, place: Place) -> Sequence[Finding]:
        return await diagnosis.check_channel(self.client, self._directory, place)

    async def check_notify(
        self, workspace: str, targets: Sequence[str], channel: str | None
    ) -> Sequence[Finding]:
        return await diagnosis.check_notify(self.client, self._directory, workspace, targets, channel)

    def link(self, place: Place, message: str) -> str:
        server = "@me" if place.is_direct else place.workspace
        return f"https://discord.com/channels/{server}/{place.thread or place.channel}/{message}"

    def ids_in(self, typed: str) -> list[Named]:
        return ids_in(typed, people=r"<@[&!]?(\d+)>", channel=r"<#(\d+)>", person_id=r"\d+")

    def parse_link(self, link: str) -> tuple[str, str] | None:
        found = _LINK.fullmatch(link.strip().strip("<>"))
        return (found[1], found[2]) if found else None

    async def _keep_typing(self, place: Place) -> None:
        await asyncio.sleep(TYPING_AFTER)
        try:
            while True:
                if not self.client.pacer.backlogged:  # Answers come first.
                    async with translated("show typing"):
                        await self.client.http.send_typing(target(place))
                await asyncio.sleep(_TYPING_EVERY)
        except PlatformError as error:
            log.debug("%s", error)
