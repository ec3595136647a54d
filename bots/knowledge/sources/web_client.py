"""Requests on behalf of one website, which keep its headers to itself and other hosts to public addresses."""

import asyncio
import errno
import socket
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import aiohttp
from yarl import URL

from bots.knowledge.reading.formats import MEGABYTE
from bots.knowledge.sources.addresses import NOT_PUBLIC, is_public, resolve
from bots.knowledge.sources.origin import USER_AGENT, Bounds, SourceFailed
from bots.util.proxies import proxy_for

_REDIRECTS = 10
_TRIES = 3
_LONGEST_WAIT = 300
_SILENT_SECONDS = 30
_REQUEST_SECONDS = 300
_LOOK_SECONDS = 1
# The rest is left to `_watch`: aiohttp's timers for each request and each read add a quarter to its work.
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10)


class NoAnswer(Exception):
    """A request failed in a way that may pass. The text is a clause for an admin."""


class Declined(Exception):
    """A request was not made or not finished, and would not be next time either."""


@dataclass(slots=True)
class Answer:
    """A server's last word on a request."""

    url: URL
    status: int
    content_type: str
    headers: Mapping[str, str]
    """By their names in any case."""
    robots: Sequence[str]
    """Its X-Robots-Tag headers."""
    body: bytes
    was_redirected: bool = False


def _public_socket(found: aiohttp.AddrInfoType) -> socket.socket:
    """Sees the address that is about to be dialled, so no name can resolve its way around it."""
    family, kind, protocol, _, address = found
    if not is_public(str(address[0])):
        raise OSError(errno.EACCES, NOT_PUBLIC)
    return socket.socket(family, kind, protocol)


class WebClient:
    """Fetches for one site. Only that site's own origin may be private, and only if the operator named it."""

    def __init__(self, site: URL, headers: Mapping[str, str], bounds: Bounds) -> None:
        self.delay = 0.0
        """Seconds between requests."""
        self._origin = origin_of(site)
        self._bounds = bounds
        self._next = self._paused_until = 0.0
        self._bytes = 0
        self._deadlines: dict[asyncio.Timeout, float] = {}
        self._watching = asyncio.create_task(self._watch())
        agent = {"User-Agent": USER_AGENT}
        # It takes no proxy, which would hide the address that is dialled.
        self._own = self._guarded = aiohttp.ClientSession(
            headers=agent,
            timeout=_TIMEOUT,
            connector=aiohttp.TCPConnector(socket_factory=_public_socket),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        if not bounds.public_only:
            self._own = aiohttp.ClientSession(
                headers=agent | dict(headers), timeout=_TIMEOUT, proxy=proxy_for(str(site))
            )

    async def aclose(self) -> None:
        self._watching.cancel()
        await self._own.close()
        await self._guarded.close()

    async def get(
        self,
        url: URL,
        most_bytes: Callable[[URL, str], int],
        prepare: Callable[[URL], Awaitable[Mapping[str, str]]] | None = None,
    ) -> Answer:
        """`most_bytes` gets the content type, and `prepare` gives each hop's headers. Both may decline."""
        for hop in range(_REDIRECTS):
            answer = await self._patiently(url, await prepare(url) if prepare else {}, most_bytes)
            if answer.status not in (301, 302, 303, 307, 308):
                answer.was_redirected = hop > 0
                return answer
            target = resolve(url, answer.headers.get("Location", ""))
            if target is None:
                raise Declined("it redirects to something that is not a web address")
            url = target
        raise NoAnswer("it redirects in a circle")

    async def _patiently(
        self, url: URL, headers: Mapping[str, str], most_bytes: Callable[[URL, str], int]
    ) -> Answer:
        for attempt in range(1, _TRIES + 1):
            if self.delay or self._paused_until:
                await self._wait_for_turn()
            answer = await self._request(url, headers, most_bytes)
            if not (answer.status == 429 or (answer.status == 503 and "Retry-After" in answer.headers)):
                return answer
            wait = _seconds(answer.headers.get("Retry-After"), default=2**attempt)
            if wait > _LONGEST_WAIT:
                raise SourceFailed(f"the site asks to be left alone for {wait:,.0f} seconds", wait=wait)
            self._paused_until = max(self._paused_until, time.monotonic() + wait)
        raise SourceFailed(f"the site keeps answering {answer.status}, which asks for fewer requests")

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            for timeout, deadline in self._deadlines.items():
                if deadline < time.monotonic() and not timeout.expired():
                    timeout.reschedule(0)

    async def _wait_for_turn(self) -> None:
        while (wait := max(self._next, self._paused_until) - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)
        self._next = time.monotonic() + self.delay

    async def _request(
        self, url: URL, headers: Mapping[str, str], most_bytes: Callable[[URL, str], int]
    ) -> Answer:
        session = self._own if origin_of(url) == self._origin else self._guarded
        timeout = asyncio.timeout(None)
        self._deadlines[timeout] = time.monotonic() + _SILENT_SECONDS
        try:
            async with timeout, session.get(url, headers=headers, allow_redirects=False) as response:
                said, body = response.headers, b""
                kind = said.get("Content-Type", "").partition(";")[0].strip().lower()
                if response.status == 200:
                    body = await self._body(response, most_bytes(url, kind), timeout)
                robots = said.getall("X-Robots-Tag", ())
                return Answer(url, response.status, kind, said, robots, body)
        except TimeoutError:
            raise NoAnswer("it did not answer in time") from None
        except aiohttp.ClientSSLError:
            raise NoAnswer(
                f"no secure connection to {url.host} could be made; check its certificate"
            ) from None
        except (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError):
            raise NoAnswer("the proxy did not connect to it; check HTTPS_PROXY and NO_PROXY") from None
        except aiohttp.ClientConnectorError as error:
            # The number is kept only if each of the host's addresses failed with it.
            if error.errno == errno.EACCES and NOT_PUBLIC in str(error.os_error):
                raise Declined(f"it leads to {url.host}, which is {NOT_PUBLIC}") from None
            raise NoAnswer(f"{url.host} cannot be reached") from None
        except (aiohttp.ClientError, ValueError) as error:
            # The error's own text may quote the headers.
            raise NoAnswer(f"the request failed ({type(error).__name__})") from None
        finally:
            del self._deadlines[timeout]

    async def _body(self, response: aiohttp.ClientResponse, most: int, timeout: asyncio.Timeout) -> bytes:
        chunks, size, content = [], 0, response.content
        latest = time.monotonic() + _REQUEST_SECONDS
        while not content.at_eof():
            self._deadlines[timeout] = min(latest, time.monotonic() + _SILENT_SECONDS)
            chunks.append(chunk := await content.readany())
            size += len(chunk)
            self._bytes += len(chunk)
            if self._bytes > self._bounds.bytes:
                raise self._bounds.passed(f"it is larger than {self._bounds.megabytes:,} MB")
            if max(size, response.content_length or 0) > most:
                raise Declined(f"it is larger than {most // MEGABYTE} MB")
        return b"".join(chunks)


def origin_of(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.raw_host, url.port


def _seconds(retry_after: str | None, *, default: float) -> float:
    if retry_after is None:
        return default
    try:
        if retry_after.strip().isdecimal():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return default
