"""Requests by Socket Mode, which needs no public address."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

import aiohttp
from slack_bolt.adapter.socket_mode.async_internals import run_async_bolt_app, send_async_response
from slack_bolt.async_app import AsyncApp
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from adapters.slack.api import Api, is_token, library_logger
from adapters.slack.errors import Rejected, unreachable
from bots.chat.platform import SetupError, Unavailable

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_MAX_BACKOFF_SECONDS = 30
# A socket that ends sooner counts as a failed try.
_STABLE_SECONDS = 10


async def socket_url(
    session: aiohttp.ClientSession, api_url: str, app_token: str | None, setting: str = "SLACK_APP_TOKEN"
) -> str:
    fix = (
        "Under the app's Basic Information, make an App-Level Token (xapp-…) with the scope "
        "connections:write, and see that Socket Mode is on."
    )
    token = (app_token or "").strip()
    if not token:
        raise SetupError(f"{setting} is not set. {fix}")
    if not is_token(token):
        raise SetupError(f"{setting} holds characters that no token has. {fix}")
    try:
        answer = await Api(session, api_url, token).call("apps.connections.open", app_token=token)
    except Rejected as error:
        raise SetupError(f"Slack refused {setting} ({error.code}). {fix}") from None
    return str(answer["url"])


class _Socket(SocketModeClient):
    """One connection. Left to reconnect, the library retries a spent address or a revoked token for ever."""

    def __init__(self, app: AsyncApp, url: str, ping_interval: float) -> None:
        super().__init__("", logger=library_logger(), web_client=app.client, ping_interval=ping_interval)
        self.wss_uri, self.proxy = url, app.client.proxy
        self._app = app
        self._ended = asyncio.Event()
        self.socket_mode_request_listeners.append(self._dispatch)

    @property
    def is_open(self) -> bool:
        """aiohttp closes a socket whose pings go unanswered."""
        return self.current_session is not None and not self.current_session.closed

    async def ended(self) -> None:
        # The library reports a connection that was cut only at its next ping.
        while self.is_open and not self._ended.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), 0.2)

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self._ended.set()

    async def disconnect(self) -> None:
        if self.current_session is not None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.current_session.close(), 1)

    async def _dispatch(self, client: AsyncBaseSocketModeClient, request: SocketModeRequest) -> None:
        started = time.time()
        # Bolt's public handler makes its own client, whose reconnecting is what this class replaces.
        response = await run_async_bolt_app(self._app, request)
        # If the socket is gone, Slack sends the event again on the next one.
        if self.is_open:
            await send_async_response(client, request, response, started)


class SocketMode:
    """Takes Slack's events through a WebSocket."""

    def __init__(
        self, session: aiohttp.ClientSession, app_token: str, setting: str, ping_interval: float
    ) -> None:
        self._session = session
        self._app_token, self._setting = app_token, setting
        self._ping_interval = ping_interval
        self._socket: _Socket | None = None
        self._has_connected = False

    @property
    def healthy(self) -> bool:
        return self._socket is not None and self._socket.is_open

    async def serve(self, app: AsyncApp, *, reconnected: Callable[[], None]) -> None:
        backoff = 0.0
        while True:
            started = time.monotonic()
            try:
                await self._serve_once(app, reconnected)
                log.info("The socket to Slack has ended. Reconnecting.")
            except Unavailable as error:
                log.warning("%s Trying again.", error)
            else:
                if time.monotonic() - started > _STABLE_SECONDS:
                    backoff = 0
            await asyncio.sleep(backoff)
            backoff = min(2 * backoff or 0.25, _MAX_BACKOFF_SECONDS)

    async def _serve_once(self, app: AsyncApp, reconnected: Callable[[], None]) -> None:
        url = await socket_url(self._session, app.client.base_url, self._app_token, self._setting)
        socket = self._socket = _Socket(app, url, self._ping_interval)
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await socket.connect()  # type: ignore[no-untyped-call]
            if self._has_connected:
                reconnected()
            self._has_connected = True
            await socket.ended()
        except TimeoutError as error:
            raise unreachable("a socket", error) from None
        finally:
            self._socket = None
            await socket.close()  # type: ignore[no-untyped-call]
