"""The inward half of the Discord adapter: staying connected."""

import asyncio
import logging
from collections.abc import Sequence

import discord
import yarl
from discord.backoff import ExponentialBackoff
from discord.gateway import DiscordWebSocket
from discord.http import Route

from adapters.discord.client import Client
from adapters.discord.errors import BAD_TOKEN, NO_INTENT, translated
from adapters.discord.listener import Listener
from adapters.discord.platform import DiscordPlatform
from bots.chat.gateway import Receiver
from bots.chat.platform import Refused, SetupError, Unavailable

log = logging.getLogger(__name__)

_FATAL_CLOSES = {
    4004: BAD_TOKEN,
    4010: "Discord refused the shard range. Each id must be below the count, which all gateways share.",
    4011: "The bot is in too many servers for this number of shards. Raise the count, or leave it out.",
    4012: "Discord no longer serves this version of its gateway. Update Walkon.",
    4013: NO_INTENT,
    4014: NO_INTENT,
}
_SPARE_LOGINS = 20
"""Discord resets the token of a bot that logs in 1,000 times in a day, as one in a crash loop would."""


class DiscordGateway:
    """The connection to Discord's gateway."""

    def __init__(self, platform: DiscordPlatform, *, shards: tuple[Sequence[int], int] | None = None) -> None:
        """`shards`: this process's shard ids and the total. Left out, as many as Discord advises."""
        self._platform, self._shards = platform, shards
        self._listener: Listener | None = None

    @property
    def healthy(self) -> bool:
        return self._listener is not None and self._listener.healthy

    async def serve(self, receiver: Receiver) -> None:
        # The library resumes and reconnects by itself; this loop is for when it gives up.
        backoff = ExponentialBackoff()
        while True:
            # A client of its own, so that replies can still be delivered after this one has closed.
            self._listener = listener = Listener(self._platform, receiver, self._shards)
            try:
                await self._connect(listener.client)
            except Refused as refusal:
                raise SetupError(str(refusal)) from None
            except Unavailable as error:
                log.warning("%s Trying again.", error)
            finally:
                self._listener = None
                await listener.close()
            await asyncio.sleep(min(backoff.delay(), 60))

    async def _connect(self, client: Client) -> None:
        await client.log_in(self._platform.client.http.token or "")
        async with translated("ask for the gateway's address"):
            gateway = await client.http.request(Route("GET", "/gateway/bot"))
        logins = gateway["session_start_limit"]
        if logins["remaining"] < _SPARE_LOGINS:
            wait = logins["reset_after"] / 1000
            log.error("The bot has nearly used up today's Discord logins. Waiting %.0f minutes.", wait / 60)
            await asyncio.sleep(wait)
        # The library goes to this address for every fresh login, whatever Discord has advised.
        # It has no option for another.
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(gateway["url"])
        client.shard_count = client.shard_count or gateway["shards"]
        try:
            await client.connect()
        except discord.PrivilegedIntentsRequired:
            raise SetupError(NO_INTENT) from None
        except discord.ConnectionClosed as closed:
            if closed.code in _FATAL_CLOSES:
                raise SetupError(_FATAL_CLOSES[closed.code]) from None
            raise Unavailable(f"Discord closed the connection with code {closed.code}.") from None
        except Exception:
            # The library gives up on any event that it cannot parse, and on a failed reconnection.
            log.exception("The connection to Discord broke. Trying again.")
