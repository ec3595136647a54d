"""JSON and event streams over HTTP to one model server, with retries."""

import asyncio
import ipaddress
import json
import ssl
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from functools import lru_cache
from typing import Any, TypeVar
from urllib.request import getproxies

import aiohttp
import httpx
import httpx_sse
from aiohttp.http import HttpProcessingError
from httpx_aiohttp import AiohttpTransport

from bots.config.model import ServerSettings
from bots.model.breaker import Breaker
from bots.model.errors import BrokeOff, EmptyReply, ModelError, ModelTimeout, ModelUnavailable, Rejected
from bots.model.failures import read_failure
from bots.util.retry import retry

ATTEMPTS = 3
# A stream that is never silent still has to end, after this many times its `timeout`.
_TIMEOUTS_A_STREAM = 5
# A member is waiting. A server that asks for more patience is left alone for that long instead.
_LONGEST_RETRY_WAIT = 5.0
_CONNECT_TIMEOUT = 5.0
_LOOK_UP_TIMEOUT = 10.0
_DRAIN_TIMEOUT = 0.25
_LARGEST_BODY = 64 * 2**20
_KEEP_ALIVE_SECONDS = 60
# As httpx allows. A gateway's cookies can pass aiohttp's 8 KB.
_LONGEST_HEADER = 100 * 2**10
_PORTS = range(2**16)

# A reply that is not HTTP comes as aiohttp's own error, and one that stops being HTTP as a RuntimeError.
_BROKEN = (httpx.HTTPError, aiohttp.ClientError, HttpProcessingError, OSError, RuntimeError)

_T = TypeVar("_T")


class Transport:
    """The connections to one server."""

    def __init__(self, settings: ServerSettings) -> None:
        self._timeout = settings.timeout
        self._key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
        try:
            base = httpx.URL(settings.base_url.strip())
        except httpx.InvalidURL:
            base = httpx.URL()
        # httpx makes a header of these, and aiohttp refuses an address that has them beside that header.
        self._login = (base.username, base.password) if base.userinfo else None
        self._base = base.copy_with(userinfo=b"")
        self._tls: asyncio.Task[ssl.SSLContext] | None = None
        self._shared: httpx.AsyncClient | None = None
        self._under_way = 0
        self._closed = False
        self._breaker = Breaker()

    @property
    def host(self) -> str:
        return self._base.host

    async def look_up(self, path: str) -> dict[str, Any]:
        """One GET under `base_url`, or beside its /v1 for a path with a leading slash.

        It has a connection of its own and no retries, and its failure does not count against the server.
        """
        base = self._base.path.rstrip("/")
        whole = base.removesuffix("/v1") + path if path.startswith("/") else f"{base}/{path}"
        async with await self._new_client() as client:
            request = client.build_request("GET", self._base.copy_with(path=whole), headers=self._headers())
            try:
                async with asyncio.timeout(_LOOK_UP_TIMEOUT):
                    return await self._exchange(client, request)
            except TimeoutError:
                raise ModelTimeout(f"The model server was silent for {_LOOK_UP_TIMEOUT:g} s.") from None

    async def post(self, path: str, body: Mapping[str, Any]) -> dict[str, Any]:
        async with self._client() as client:
            return await self._retrying(lambda: self._exchange(client, self._request(client, path, body)))

    async def stream(self, path: str, body: Mapping[str, Any]) -> AsyncGenerator[dict[str, Any] | None, None]:
        """Each event's object, then None if the server marked the end. Plain JSON counts as one event."""
        async with self._client() as client:
            response = await self._retrying(lambda: self._send(client, self._request(client, path, body)))
            started = self._breaker.now()
            try:
                if "text/event-stream" in response.headers.get("content-type", ""):
                    async with aclosing(self._events(response)) as events:
                        async for event in events:
                            yield event
                else:
                    yield self._parse(await self._read(response))
                    yield None
            except ModelTimeout as error:
                self._breaker.failed(error, started)
                raise
            except ModelUnavailable as error:
                raise BrokeOff(str(error), status=error.status) from None
            finally:
                await response.aclose()

    async def delete(self, path: str) -> None:
        async with self._client() as client:
            request = client.build_request("DELETE", _joined(self._base, path), headers=self._headers())
            await self._read(await self._retrying(lambda: self._send(client, request)))

    async def download(self, url: str) -> bytes:
        """A file that the server pointed to. Any other origin is refused: the address is its output."""
        try:
            target = self._base.join(url).copy_with(userinfo=b"")
        except httpx.InvalidURL:
            target = httpx.URL()
        if (target.scheme, target.netloc) != (self._base.scheme, self._base.netloc):
            raise ModelError("The model server pointed to a file on another host, which is not fetched.")
        async with self._client() as client:
            request = client.build_request("GET", target, headers=self._headers())
            return await self._read(await self._retrying(lambda: self._send(client, request)))

    async def close(self) -> None:
        """Requests under way finish first, and the last of them closes the connections."""
        self._closed = True
        if self._shared and not self._under_way:
            client, self._shared = self._shared, None
            await client.aclose()

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[httpx.AsyncClient]:
        if self._shared is None:
            client = await self._new_client()
            self._shared = self._shared or client  # One that has sent nothing holds nothing open.
        self._under_way += 1
        try:
            yield self._shared
        finally:
            self._under_way -= 1
            if self._closed:
                await self.close()

    async def _new_client(self) -> httpx.AsyncClient:
        is_address = self._base.scheme in ("http", "https") and self._base.host
        if not is_address or (self._base.port or 0) not in _PORTS:
            raise Rejected(0, "The model's `base_url` must be an address like http://localhost:11434/v1.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise Rejected(0, "The model's `api_key` holds a character that no key has. Copy it again.")
        self._tls = self._tls or asyncio.create_task(asyncio.to_thread(_tls_context, self._base.scheme))
        is_local = _is_loopback(self._base.host)
        may_need_proxy = not is_local and getproxies().keys() & {"http", "https", "all"}
        try:
            tls = await asyncio.shield(self._tls)
            return httpx.AsyncClient(
                auth=self._login,
                verify=tls,
                timeout=httpx.Timeout(None, connect=_CONNECT_TIMEOUT),
                limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS),
                # httpx's own connections cost several times the processor time, but know every kind of proxy.
                transport=None if may_need_proxy else AiohttpTransport(tls, client=lambda: _session(tls)),
            )
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            fix = "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE in the environment."
            raise Rejected(0, f"No connection can be set up ({type(error).__name__}). {fix}") from None

    def _headers(self) -> dict[str, str]:
        headers = {"authorization": f"Bearer {self._key}"} if self._key else {}
        if self._key and self._base.host.endswith((".azure.com", ".azure.us", ".azure-api.net")):
            headers["api-key"] = self._key
        return headers

    def _request(self, client: httpx.AsyncClient, path: str, body: Mapping[str, Any]) -> httpx.Request:
        url = _joined(self._base, path)
        headers = self._headers() | {"content-type": "application/json"}
        return client.build_request("POST", url, content=json.dumps(body, default=_plain), headers=headers)

    async def _retrying(self, call: Callable[[], Awaitable[_T]]) -> _T:
        started = self._breaker.admit()
        try:
            result = await retry(
                call, on=_backoff, attempts=ATTEMPTS, seconds=2 * _LONGEST_RETRY_WAIT, first_pause=0.15
            )
        except ModelUnavailable as error:
            self._breaker.failed(error, started)
            raise
        except ModelError:
            self._breaker.succeeded()
            raise
        self._breaker.succeeded()
        return result

    async def _exchange(self, client: httpx.AsyncClient, request: httpx.Request) -> dict[str, Any]:
        return self._parse(await self._read(await self._send(client, request)))

    async def _send(self, client: httpx.AsyncClient, request: httpx.Request) -> httpx.Response:
        response = await self._wait(client.send(request, stream=True))
        if response.is_success:
            return response
        content = await self._read(response)
        try:
            body = json.loads(content)
        except ValueError:
            body = "" if content.lstrip().startswith(b"<") else content.decode(errors="replace")
        raise read_failure(response.status_code, body, headers=response.headers, key=self._key)

    async def _read(self, response: httpx.Response) -> bytes:
        async def collect() -> bytes:
            content = bytearray()
            async for piece in response.aiter_bytes():
                content += piece
                if len(content) > _LARGEST_BODY:
                    raise ModelError(f"The model server sent more than {_LARGEST_BODY >> 20} MB.")
            return bytes(content)

        async with aclosing(response):
            return await self._wait(collect())

    async def _events(self, response: httpx.Response) -> AsyncGenerator[dict[str, Any] | None, None]:
        longest, started = _TIMEOUTS_A_STREAM * self._timeout, time.monotonic()
        async with aclosing(httpx_sse.EventSource(response).aiter_sse()) as events:
            while (event := await self._wait(anext(events, None))) is not None:
                if time.monotonic() - started > longest:
                    # No outage: it may be the one reply that runs away.
                    fix = "If it is only slow, raise the model's `timeout`."
                    raise ModelError(f"The model's reply had not ended after {longest:g} s. {fix}")
                if (data := event.data.strip()) == "[DONE]":
                    # Only a connection that was read to its end can be used again.
                    with suppress(*_BROKEN):
                        async with asyncio.timeout(_DRAIN_TIMEOUT):
                            await anext(events, None)
                    yield None
                    return
                if data and event.event != "ping":
                    yield self._parse(data)

    async def _wait(self, step: Awaitable[_T]) -> _T:
        """httpx's own read time-out would be put off for ever by keep-alive comments."""
        try:
            async with asyncio.timeout(self._timeout):
                return await step
        except TimeoutError:
            fix = "If it is only slow, raise the model's `timeout`."
            raise ModelTimeout(f"The model server was silent for {self._timeout:g} s. {fix}") from None
        except _BROKEN as error:
            kind = ModelTimeout if isinstance(error, httpx.TimeoutException) else ModelUnavailable
            cause = "its certificate is not trusted" if "CERTIFICATE" in str(error) else type(error).__name__
            raise kind(
                f"The connection to the model server at {self._base.netloc.decode()} failed ({cause}). "
                "Check that it runs, and the model's `base_url`."
            ) from None

    def _parse(self, content: str | bytes) -> dict[str, Any]:
        if not content.strip():
            raise EmptyReply("The model server answered with no body.")
        try:
            body = json.loads(content)
        except ValueError:
            body = None
        if isinstance(body, list) and body:
            body = body[0]
        if not isinstance(body, dict):
            raise ModelError("The model server's answer is not JSON. Check that `base_url` is its API.")
        if body.get("type") == "response.failed" and isinstance(failed := body.get("response"), dict):
            raise read_failure(200, failed, headers={}, key=self._key)
        if body.get("error") or "error" in (body.get("object"), body.get("type")):
            raise read_failure(200, body, headers={}, key=self._key)
        return body


@lru_cache(maxsize=64)
def _joined(base: httpx.URL, path: str) -> httpx.URL:
    # The query stays: Azure's older addresses end in ?api-version=.
    return base.copy_with(path=f"{base.path.rstrip('/')}/{path.lstrip('/')}")


def _backoff(error: BaseException) -> bool | float:
    if not isinstance(error, ModelUnavailable) or isinstance(error, ModelTimeout):
        return False
    if error.retry_after is None:
        return True
    return error.retry_after if error.retry_after <= _LONGEST_RETRY_WAIT else False


def _session(tls: ssl.SSLContext) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=tls, limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        max_field_size=_LONGEST_HEADER,
    )


def _tls_context(scheme: str) -> ssl.SSLContext:
    """Loading the trusted certificates is slow, so plain HTTP gets a context that trusts none."""
    return httpx.create_ssl_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _plain(value: object) -> object:
    """For read-only mappings, and for the dates that YAML makes of a persona's options."""
    return dict(value) if isinstance(value, Mapping) else str(value)
