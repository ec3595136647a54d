"""Calls to the Web API under one token, within its rate limits."""

import asyncio
import logging
import time
from dataclasses import dataclass, field
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from adapters.slack.blocks import Json
from adapters.slack.errors import RateLimited, error_for, unreachable
from bots.chat.platform import Refused, Unavailable
from bots.util.proxies import proxy_for

_PATIENCE_SECONDS = 180
_READ_RETRY_SECONDS = (0.1, 0.4)
_MAX_PAGES = 25


def library_logger() -> logging.Logger:
    """Below this level, Slack's libraries log what members wrote."""
    logger = logging.getLogger("adapters.slack.library")
    logger.setLevel(logging.ERROR)
    return logger


def is_token(text: str) -> bool:
    """Anything else cannot go in a header, and would look like a network fault."""
    return text.isascii() and text.isprintable()


def listed(setting: str, value: str | None) -> dict[str, str]:
    """The tokens in a setting, by the name that an error gives each. An empty setting has one, empty too."""
    tokens = (value or "").replace(",", " ").split()
    if len(tokens) < 2:
        return {setting: "".join(tokens)}
    return {f"token {number} in {setting}": token for number, token in enumerate(tokens, start=1)}


def web_client(session: aiohttp.ClientSession, api_url: str, token: str | None) -> AsyncWebClient:
    # The default retry handler would repeat a post that may have arrived.
    client = AsyncWebClient(
        token, base_url=api_url, session=session, retry_handlers=[], logger=library_logger()
    )
    client.proxy = proxy_for(api_url)
    return client


@dataclass
class _Pause:
    """After a 429, callers go one at a time, so that they do not all run into the next one."""

    until: float = 0
    waiting: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def remaining(self) -> float:
        return max(0, self.until - time.monotonic())


class Api:
    """Slack's Web API, with its errors in the core's terms."""

    def __init__(self, session: aiohttp.ClientSession, api_url: str, token: str) -> None:
        self.session = session
        self.client = web_client(session, api_url, token)
        self.scopes: set[str] | None = None
        """As of Slack's latest answer. None: it has not said."""
        self._pauses: dict[tuple[str, str], _Pause] = {}

    def may(self, scope: str) -> bool:
        return self.scopes is None or scope in self.scopes

    async def call(self, method: str, *, wait: bool = True, **arguments: Any) -> Json:
        """Repeats only what a rate limit turned away. With `wait` off, that raises RateLimited."""
        key = (method, arguments["channel"] if method == "chat.postMessage" else "")
        deadline = time.monotonic() + (_PATIENCE_SECONDS if wait else 0)
        if key not in self._pauses:
            try:
                return await self._request(method, arguments)
            except RateLimited as limited:
                self._pauses.setdefault(key, _Pause()).until = time.monotonic() + limited.seconds
        pause = self._pauses[key]
        if not wait and (pause.remaining or pause.waiting):
            raise RateLimited(method, pause.remaining)
        pause.waiting += 1
        try:
            async with pause.turn:
                return await self._after(pause, deadline, method, arguments)
        finally:
            pause.waiting -= 1
            if not pause.waiting and not pause.remaining:
                del self._pauses[key]

    async def read(self, method: str, **arguments: Any) -> Json:
        """For a call that is safe to repeat."""
        for delay in _READ_RETRY_SECONDS:
            try:
                return await self.call(method, **arguments)
            except RateLimited:
                raise
            except Unavailable:
                await asyncio.sleep(delay)
        return await self.call(method, **arguments)

    async def read_all(self, method: str, key: str, *, whole: bool = False, **arguments: Any) -> list[Any]:
        """A very long list is cut short or, with `whole`, refused."""
        items, cursor = [], None
        for _ in range(_MAX_PAGES):
            page = await self.read(method, limit=999, cursor=cursor, **arguments)
            items += page.get(key, [])
            cursor = page.get("response_metadata", {}).get("next_cursor")
            if not cursor:
                break
        if cursor and whole:
            raise Refused(f"{method} lists more than {len(items):,} {key}.")
        return items

    async def _after(self, pause: _Pause, deadline: float, method: str, arguments: Json) -> Json:
        while not pause.remaining or pause.until <= deadline:
            await asyncio.sleep(pause.remaining)
            try:
                return await self._request(method, arguments)
            except RateLimited as limited:
                pause.until = time.monotonic() + max(limited.seconds, 0.05)
        raise RateLimited(method, pause.remaining)

    async def _request(self, method: str, arguments: Json) -> Json:
        try:
            response = await getattr(self.client, method.replace(".", "_"))(**arguments)
        except SlackApiError as error:
            failed = error.response
            if not isinstance(failed, AsyncSlackResponse):
                raise error_for(method, failed.status, failed.headers, {}) from None
            body = failed.data if isinstance(failed.data, dict) else {}
            raise error_for(method, failed.status_code, failed.headers, body) from None
        except (SlackClientError, aiohttp.ClientError, OSError, ValueError) as error:
            raise unreachable(method, error) from None
        if not isinstance(response.data, dict):
            raise error_for(method, response.status_code, {}, {})
        if (granted := response.headers.get("x-oauth-scopes")) is not None:
            self.scopes = {scope.strip() for scope in granted.split(",")}
        return response.data
