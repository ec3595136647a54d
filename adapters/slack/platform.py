"""Slack's Web API, as the core's `Platform`."""

import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import replace
from typing import Self

import aiohttp

from adapters.mentions import ids_in
from adapters.slack import SlackSettings, blocks, diagnosis, files
from adapters.slack.api import Api, listed
from adapters.slack.directory import PLATFORM
from adapters.slack.socket_mode import socket_url
from adapters.slack.workspace import Workspace
from bots.chat.inbound import Attachment, Member, Message, Place
from bots.chat.outbound import Post
from bots.chat.platform import (
    CanRead,
    Capabilities,
    Envelope,
    Finding,
    Named,
    PlatformError,
    Refused,
    Sent,
    SetupError,
)
from bots.chat.threads import Thread
from bots.wording.lines import PlatformLines

_LINK = re.compile(r"https?://[^/\s]+/archives/([A-Z0-9]+)/p(\d{10})(\d{6})\b")


class SlackPlatform:
    """Slack, by its Web API."""

    name = PLATFORM
    # chat.appendStream allows a workspace about 100 calls a minute.
    capabilities = Capabilities(edit_interval=1.0)
    # conversations.replies allows a workspace about 50 calls a minute.
    thread_interval = 2.5

    def __init__(
        self, session: aiohttp.ClientSession, workspaces: Mapping[str, Workspace], settings: SlackSettings
    ) -> None:
        self.session = session
        self.workspaces = workspaces
        self.settings = settings

    @classmethod
    async def connect(
        cls, bot_token: str, settings: SlackSettings, wording: PlatformLines | None = None
    ) -> Self:
        """`bot_token` may hold a token for each of several workspaces, with commas between them."""
        tokens = listed("SLACK_BOT_TOKEN", bot_token)
        if not all(tokens.values()):
            raise SetupError("SLACK_BOT_TOKEN is empty. Set it to the app's Bot User OAuth Token (xoxb-…).")
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=256),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=30),
        )
        workspaces = {}
        try:
            for setting, token in tokens.items():
                api = Api(session, settings.api_url, token)
                workspace = await Workspace.log_in(api, wording or PlatformLines(), setting=setting)
                workspaces[workspace.team.id] = workspace
        except BaseException:
            await session.close()
            raise
        return cls(session, workspaces, settings)

    async def close(self) -> None:
        for workspace in self.workspaces.values():
            await workspace.close()
        await self.session.close()

    async def diagnose(self, channels: Sequence[str], app_token: str | None) -> list[Finding]:
        """`channels` are ids or "#name"s from settings. Another platform's ids are skipped."""
        workspaces = list(self.workspaces.values())
        names = ", ".join(workspace.team.name for workspace in workspaces)
        findings = [Finding(subject="SLACK_BOT_TOKEN", ok=True, detail=f"Installed in {names}.")]
        if self.settings.http is None:
            findings.append(await self._check_app_tokens(listed("SLACK_APP_TOKEN", app_token)))
        for workspace in workspaces:
            findings += diagnosis.check_scopes(workspace)
        for channel in channels:
            findings += await diagnosis.check_named(workspaces, channel)
        return findings

    async def _check_app_tokens(self, tokens: Mapping[str, str]) -> Finding:
        try:
            for setting, token in tokens.items():
                await socket_url(self.session, self.settings.api_url, token, setting)
        except PlatformError as error:
            return Finding(subject="SLACK_APP_TOKEN", ok=False, detail=str(error))
        fewer = "There are more workspaces than app tokens. One with an app of its own needs its token here."
        return Finding(
            subject="SLACK_APP_TOKEN", ok=True, detail=fewer if len(tokens) < len(self.workspaces) else ""
        )

    def split(self, post: Post) -> Sequence[Post]:
        return blocks.split(post)

    async def send(self, envelope: Envelope, part: Post) -> Sent | None:
        return await self._in(envelope.place.workspace).poster.send(envelope, part)

    async def edit(self, sent: Sent, part: Post) -> None:
        await self._in(sent.place.workspace).poster.edit(sent, part)

    async def delete(self, sent: Sent) -> None:
        await self._in(sent.place.workspace).poster.delete(sent)

    async def find(self, envelope: Envelope, part: Post, since: float) -> Sent | None:
        return await self._in(envelope.place.workspace).poster.find(envelope, part, since)

    async def open_thread(self, message: Message, title: str) -> Place:
        """A Slack thread has no title, and exists once something is posted in it."""
        return replace(message.place, thread=message.place.thread or message.id)

    async def open_direct(self, workspace: str, member: str) -> Place:
        return await self._in(workspace).open_direct(member)

    def working(self, place: Place, message: Message) -> AbstractAsyncContextManager[None]:
        workspace = self.workspaces.get(place.workspace)
        return workspace.working.on(place, message) if workspace else nullcontext()

    async def read_thread(self, message: Message, limit: int) -> Sequence[Message]:
        return await self._in(message.place.workspace).reader.before(message, limit)

    async def read_since(self, place: Place, since: float, limit: int) -> Sequence[Message]:
        return await self._in(place.workspace).reader.since(place, since, limit)

    async def thread(self, place: Place, limit: int) -> Thread | None:
        return await self._in(place.workspace).threads.read(place, limit)

    async def marked_threads(self, channel: Place, since: float, limit: int) -> Sequence[Thread]:
        return await self._in(channel.workspace).threads.marked(channel, since, limit)

    async def suits(self, place: Place, channel: str) -> bool:
        return True

    async def all_can_read(self, place: Place, channel: str) -> bool:
        return await self._in(place.workspace).threads.all_can_read(place, channel)

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        # The address names the uploader's workspace, which in a shared channel may be none of ours.
        *likelier, last = sorted(self.workspaces.values(), key=lambda one: one.team.id not in attachment.url)
        for workspace in likelier:
            with suppress(files.NotShown):
                return await files.download(workspace.api, attachment, max_bytes)
        return await files.download(last.api, attachment, max_bytes)

    async def member(self, workspace: str, member: str) -> Member | None:
        known = self.workspaces.get(workspace)
        return await known.directory.member(member) if known else None

    async def channels(self, workspace: str) -> Sequence[Place]:
        return await self._in(workspace).directory.joined()

    async def can_read(self, place: Place, member: Member) -> bool:
        return await self._in(place.workspace).directory.can_read(place.channel, member)

    async def access_of(self, workspace: str, member: Member) -> CanRead:
        return await self._in(workspace).directory.access_of(member)

    async def check_channel(self, place: Place) -> Sequence[Finding]:
        return [await diagnosis.check_channel(self._in(place.workspace), place.channel)]

    async def check_notify(
        self, workspace: str, targets: Sequence[str], channel: str | None
    ) -> Sequence[Finding]:
        return ()

    def link(self, place: Place, message: str) -> str | None:
        workspace = self.workspaces.get(place.workspace)
        if workspace is None:
            return None
        link = f"{workspace.team.url.rstrip('/')}/archives/{place.channel}/p{message.replace('.', '')}"
        if place.thread in (None, message):
            return link
        return f"{link}?thread_ts={place.thread}&cid={place.channel}"

    def ids_in(self, typed: str) -> list[Named]:
        return ids_in(
            typed,
            people=r"<(?:@|!subteam\^)(\w+)(?:\|[^>]*)?>",
            channel=r"<#(\w+)(?:\|[^>]*)?>",
            person_id=r"[USW](?:[A-Z0-9]{8,}|\d+)",
        )

    def parse_link(self, link: str) -> tuple[str, str] | None:
        found = _LINK.search(link)
        return (found[1], f"{found[2]}.{found[3]}") if found else None

    def _in(self, workspace: str) -> Workspace:
        if workspace not in self.workspaces:
            raise Refused(f"SLACK_BOT_TOKEN holds no token for the workspace {workspace}.")
        return self.workspaces[workspace]
