"""discord.py's client, set up for a bot that keeps its state elsewhere."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import Any

import discord
from discord.http import Route

from adapters.discord.errors import BAD_TOKEN, translated
from adapters.discord.pacing import Pacer
from bots.chat.platform import SetupError
from bots.util.proxies import proxy_for

SILENCE_LIMIT = 60.0
"""Seconds without a word after which a socket counts as dead. Discord's heartbeat comes every 41."""


class Client(discord.AutoShardedClient):
    """Until it is connected, only a REST client.

    The adapter calls its undocumented `http`: the public methods belong to cached channels and
    messages, and a process that only delivers has no cache.
    """

    def __init__(
        self,
        on_event: Callable[..., None] | None = None,
        shards: tuple[Sequence[int], int] | None = None,
    ) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        # Below this level the library logs whole payloads: members' text and webhook tokens.
        logging.getLogger("discord").setLevel(max(logging.WARNING, logging.root.level))
        self._on_event = on_event
        self.pacer = Pacer()
        super().__init__(
            intents=discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            proxy=proxy_for(Route.BASE),
            member_cache_flags=discord.MemberCacheFlags.none(),
            max_ratelimit_timeout=30,
            http_trace=self.pacer.trace,
            heartbeat_timeout=SILENCE_LIMIT,
            guild_ready_timeout=0.1,  # Nothing waits for "ready": the servers are listed by REST.
        )
        if shards:
            self.shard_ids, self.shard_count = list(shards[0]), shards[1]
        self._requests: set[asyncio.Task[Any]] = set()
        # The library has no public hook around a whole request, with its waits and retries.
        self._request = self.http.request
        self.http.request = self._request_to_the_end  # type: ignore[method-assign]

    @property
    def own_id(self) -> int:
        assert self.user is not None
        return self.user.id

    @property
    def app(self) -> discord.AppInfo:
        assert self.application is not None
        return self.application

    async def log_in(self, token: str) -> None:
        if not (token.isascii() and token.isprintable()):
            raise SetupError(BAD_TOKEN)
        async with translated("log in"):
            try:
                await self.login(token)
            except discord.LoginFailure:
                raise SetupError(BAD_TOKEN) from None
            except (discord.NotFound, TypeError, KeyError):
                raise SetupError("What answers at discord.api_url is not Discord's API.") from None

    def dispatch(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        # Public listeners each get a task that no one can await at the end, and log errors in full.
        if self._on_event:
            self._on_event(event, *args)

    async def close(self) -> None:
        for request in self._requests:
            request.cancel()
        if self.loop is asyncio.get_running_loop():  # Else it never began to log in.
            await super().close()

    async def _request_to_the_end(self, route: Route, **options: Any) -> Any:
        # A request that is cancelled while it waits out a global rate limit never lifts the
        # library's lock, and every later request hangs.
        request = asyncio.create_task(self._request(route, **options))
        self._requests.add(request)
        request.add_done_callback(self._forget)
        return await asyncio.shield(request)

    def _forget(self, request: asyncio.Task[Any]) -> None:
        self._requests.discard(request)
        if not request.cancelled():
            request.exception()  # Its caller may have gone.
