"""One webhook for each channel, through which every persona posts under its own name."""

import logging
import re
import time
from dataclasses import dataclass, field
from types import SimpleNamespace

import aiohttp
import discord
from discord.http import MultipartParameters
from discord.webhook.async_ import AsyncWebhookAdapter

from adapters.discord.client import Client
from adapters.discord.errors import translated
from adapters.lengths import utf16_length
from adapters.locks import Locks
from bots.chat.platform import Refused, Unavailable

log = logging.getLogger(__name__)

WEBHOOK_NAME = "Walkon"
RECHECK_AFTER = 60.0
"""Seconds before a channel that refused is asked again: too many 403s get an address banned."""
_FORBIDDEN_NAME = re.compile(r"clyde|discord|[@#:]|```|^(?:everyone|here)$", re.IGNORECASE)


def may_be_called(name: str) -> bool:
    name = name.strip()
    return 1 <= utf16_length(name) <= 80 and not _FORBIDDEN_NAME.search(name)


@dataclass(frozen=True, kw_only=True)
class Webhook:
    """A webhook through which personas post."""

    id: int
    token: str = field(repr=False)


class Webhooks:
    """Finds or makes each channel's webhook."""

    def __init__(self, client: Client) -> None:
        self._client = client
        # The public Webhook wants a cached channel and a stored View for buttons. This takes a plain body.
        self._adapter = AsyncWebhookAdapter()  # type: ignore[no-untyped-call]
        self._known: dict[int, list[Webhook]] = {}
        self._refused_at: dict[int, float] = {}
        self._locks = Locks()
        # The library repeats a request after a 5xx or a reset. A webhook takes no nonce, so that
        # could post twice; an error of another kind, raised from under it, ends its loop.
        trace = aiohttp.TraceConfig()
        trace.on_request_end.append(_stop_at_server_error)
        trace.on_request_exception.append(_stop_at_lost_connection)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            trace_configs=[trace],
            proxy=client.http.proxy,
        )

    async def close(self) -> None:
        await self._session.close()

    async def for_channel(self, channel: int) -> Webhook | None:
        """Found or made. None where the bot may not have one."""
        async with self._locks[channel]:
            if known := self._known.get(channel):
                return known[0]
            refused_at = self._refused_at.get(channel)
            if refused_at is not None and time.monotonic() - refused_at < RECHECK_AFTER:
                return None
            try:
                async with translated(f"get a webhook for channel {channel}"):
                    self._known[channel] = await self._list(channel) or [await self._create(channel)]
            except Refused as refusal:
                if refused_at is None:
                    log.warning("%s Personas post there under a name header.", refusal)
                self._refused_at[channel] = time.monotonic()
                return None
            return self._known[channel][0]

    async def by_id(self, channel: int, id: int) -> Webhook:
        """The webhook that posted a message, which another process may have made."""
        async with self._locks[channel]:
            if all(webhook.id != id for webhook in self._known.get(channel, ())):
                self._known[channel] = await self._list(channel)
            for webhook in self._known[channel]:
                if webhook.id == id:
                    return webhook
        raise Refused("Could not change a message: the webhook that posted it was deleted.")

    def forget(self, channel: int, webhook: Webhook) -> None:
        self._known[channel] = [known for known in self._known.get(channel, ()) if known != webhook]

    async def post(self, webhook: Webhook, thread: int | None, body: MultipartParameters) -> tuple[int, int]:
        """The new message's channel and id."""
        message = await self._adapter.execute_webhook(
            webhook.id,
            webhook.token,
            session=self._session,
            thread_id=thread,
            wait=True,
            with_components=True,
            **body._asdict(),
        )
        if not isinstance(message, dict):
            raise discord.InvalidData("Discord did not return the message.")
        return int(message["channel_id"]), int(message["id"])

    async def edit(self, webhook: Webhook, thread: int | None, id: int, body: MultipartParameters) -> None:
        await self._adapter.edit_webhook_message(
            webhook.id, webhook.token, id, session=self._session, thread_id=thread, **body._asdict()
        )

    async def delete(self, webhook: Webhook, thread: int | None, id: int) -> None:
        await self._adapter.delete_webhook_message(
            webhook.id, webhook.token, id, session=self._session, thread_id=thread
        )

    async def _list(self, channel: int) -> list[Webhook]:
        # Only the application's own may carry buttons. Oldest first, so that all processes agree.
        ours = [
            Webhook(id=int(found["id"]), token=found["token"])
            for found in await self._client.http.channel_webhooks(channel)
            if found.get("token") and found.get("application_id") == str(self._client.app.id)
        ]
        return sorted(ours, key=lambda webhook: webhook.id)

    async def _create(self, channel: int) -> Webhook:
        made = await self._client.http.create_webhook(channel, name=WEBHOOK_NAME)
        return Webhook(id=int(made["id"]), token=made["token"])


async def _stop_at_server_error(
    _session: aiohttp.ClientSession, _context: SimpleNamespace, end: aiohttp.TraceRequestEndParams
) -> None:
    if end.response.status >= 500:
        end.response.release()
        raise Unavailable(f"Could not deliver a persona's message: Discord answered {end.response.status}.")


async def _stop_at_lost_connection(
    _session: aiohttp.ClientSession, _context: SimpleNamespace, failure: aiohttp.TraceRequestExceptionParams
) -> None:
    if isinstance(failure.exception, OSError):
        raise Unavailable(
            "Could not deliver a persona's message: the connection to Discord was lost."
        ) from None
