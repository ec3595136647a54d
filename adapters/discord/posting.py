"""Sending, changing and finding our own messages, as a persona or as the bot."""

from collections import deque
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

import discord
from discord.http import MultipartParameters, handle_message_parameters

from adapters.discord import errors, rendering
from adapters.discord.client import Client
from adapters.discord.directory import Directory
from adapters.discord.errors import snowflake, translated
from adapters.discord.webhooks import Webhooks, may_be_called
from bots.chat.inbound import Place
from bots.chat.outbound import Post, Speaker
from bots.chat.platform import Envelope, Sent
from bots.wording.lines import PlatformLines

_NO_PREVIEWS = discord.MessageFlags(suppress_embeds=True)
_STALE_WEBHOOK = (errors.UNKNOWN_WEBHOOK, errors.BAD_WEBHOOK_TOKEN, errors.UNKNOWN_CHANNEL)
_CLOCK_SKEW = 2.0
"""Seconds by which this machine's clock may be ahead of Discord's."""


def target(place: Place) -> int:
    """To Discord a thread is a channel."""
    return snowflake(place.thread or place.channel)


def _thread(place: Place) -> int | None:
    return snowflake(place.thread) if place.thread else None


class Poster:
    """Sends, edits and finds the bot's messages."""

    def __init__(self, client: Client, directory: Directory, wording: PlatformLines) -> None:
        self._client, self._directory, self._wording = client, directory, wording
        self._webhooks = Webhooks(client)
        self._lately: deque[tuple[str, str]] = deque(maxlen=1000)  # message id, envelope key

    async def close(self) -> None:
        await self._webhooks.close()

    async def send(self, envelope: Envelope, part: Post) -> Sent:
        async with translated(f"post in channel {target(envelope.place)}"):
            roles = await self._roles(envelope.place, part)
            sent = None
            if part.speaker and not envelope.place.is_direct and may_be_called(part.speaker.name):
                sent = await self._send_as_persona(envelope.place, part, part.speaker, roles)
            sent = sent or await self._send_as_bot(envelope, part, roles)
        self._lately.append((sent.id, envelope.key))
        return sent

    async def edit(self, sent: Sent, part: Post) -> None:
        async with translated(f"edit a message in channel {target(sent.place)}"):
            body = self._body(part, await self._roles(sent.place, part), header=not sent.via, pings=False)
            if sent.via:
                webhook = await self._webhooks.by_id(snowflake(sent.place.channel), snowflake(sent.via))
                await self._webhooks.edit(webhook, _thread(sent.place), snowflake(sent.id), body)
            else:
                await self._client.http.edit_message(target(sent.place), snowflake(sent.id), params=body)

    async def delete(self, sent: Sent) -> None:
        async with translated(f"delete a message in channel {target(sent.place)}"):
            try:
                if sent.via:
                    webhook = await self._webhooks.by_id(snowflake(sent.place.channel), snowflake(sent.via))
                    await self._webhooks.delete(webhook, _thread(sent.place), snowflake(sent.id))
                else:
                    await self._client.http.delete_message(target(sent.place), snowflake(sent.id))
            except discord.NotFound as error:
                if error.code != errors.UNKNOWN_MESSAGE:
                    raise

    async def find(self, envelope: Envelope, part: Post, since: float) -> Sent | None:
        # A nonce is not stored with its message, so author and text must tell. The same words may
        # have gone to someone else a moment ago: leave out what is older than the question, and
        # what is known to be another part.
        after = discord.utils.time_snowflake(datetime.fromtimestamp(since - _CLOCK_SKEW, UTC))
        after = max(after, snowflake(envelope.reply_to or "0"))
        channel = self._client.get_partial_messageable(target(envelope.place))
        async with translated(f"look for a message in channel {channel.id}"):
            roles = await self._roles(envelope.place, part)
            messages = [message async for message in channel.history(limit=300, after=discord.Object(after))]
        others = {id for id, key in self._lately if key != envelope.key}
        for message in messages:
            if str(message.id) not in others and self._shows(message, part, roles):
                self._lately.append((str(message.id), envelope.key))
                return Sent(id=str(message.id), place=envelope.place, via=str(message.webhook_id or ""))
        return None

    def _shows(self, message: discord.Message, part: Post, roles: Collection[str]) -> bool:
        if message.webhook_id:
            name = part.speaker.name.split() if part.speaker else None
            ours = message.application_id == self._client.app.id and message.author.name.split() == name
        else:
            ours = message.author.id == self._client.own_id
        text = rendering.content(part, self._wording, header=not message.webhook_id, roles=roles)
        return ours and message.content.split() == text.split()

    async def _send_as_persona(
        self, place: Place, part: Post, speaker: Speaker, roles: Collection[str]
    ) -> Sent | None:
        channel = snowflake(place.channel)
        avatar = speaker.avatar or ""
        usable = avatar.startswith(("https://", "http://")) and len(avatar) <= 2048
        identity = {"username": speaker.name.strip(), "avatar_url": avatar if usable else None}
        # An admin may have deleted the webhook, or moved it to another channel: then get another.
        for _ in range(2):
            if not (webhook := await self._webhooks.for_channel(channel)):
                break
            body = self._body(part, roles, header=False, pings=True, flags=_NO_PREVIEWS, **identity)
            try:
                landed_in, id = await self._webhooks.post(webhook, _thread(place), body)
            except discord.HTTPException as error:
                if error.status == 400 and ("username" in error.text or "avatar_url" in error.text):
                    break
                if error.code not in _STALE_WEBHOOK:
                    raise
            else:
                if landed_in == target(place):
                    return Sent(id=str(id), place=place, via=str(webhook.id))
                await self._webhooks.delete(webhook, None, id)
            self._webhooks.forget(channel, webhook)
        return None

    async def _send_as_bot(self, envelope: Envelope, part: Post, roles: Collection[str]) -> Sent:
        async def post(**extra: Any) -> Sent:
            extra |= {"nonce": envelope.key, "flags": _NO_PREVIEWS}
            body = self._body(part, roles, header=True, pings=True, **extra)
            message = await self._client.http.send_message(target(envelope.place), params=body)
            sent = Sent(id=str(message["id"]), place=envelope.place)
            if message["content"] != rendering.content(part, self._wording, header=True, roles=roles):
                await self.edit(sent, part)  # The nonce brought back an earlier try, such as a draft.
            return sent

        # The question that opens a thread lies outside it, and is shown on top anyway.
        if envelope.reply_to and envelope.reply_to != envelope.place.thread:
            try:
                return await post(
                    message_reference={"message_id": envelope.reply_to, "fail_if_not_exists": False}
                )
            except discord.HTTPException as error:
                if error.code != errors.REPLY_NEEDS_HISTORY and "message_reference" not in error.text:
                    raise
        return await post()

    def _body(
        self, part: Post, roles: Collection[str], *, header: bool, pings: bool, **extra: Any
    ) -> MultipartParameters:
        mentions = rendering.allowed_mentions(part, roles) if pings else discord.AllowedMentions.none()
        return handle_message_parameters(
            rendering.content(part, self._wording, header=header, roles=roles),
            view=rendering.buttons(part) if part.buttons else None,
            attachments=rendering.files(part),
            allowed_mentions=mentions,
            **extra,
        )

    async def _roles(self, place: Place, part: Post) -> Collection[str]:
        if not part.notify or place.is_direct:
            return ()
        return {str(role.id) for role in (await self._directory.guild(place.workspace)).roles}
