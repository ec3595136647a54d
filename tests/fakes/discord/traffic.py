"""Between the wire and the routes: parsing, the token, rate limits and injected faults."""

import asyncio
import json
import re
import time
import zlib
from dataclasses import dataclass, field
from functools import partial

from aiohttp import web

from tests.fakes.discord import rules
from tests.fakes.discord.rest import ROUTES
from tests.fakes.discord.world import ApiError

# Errors that no state of a server excuses: the bot broke a rule that it could have known.
_VIOLATIONS = (rules.INVALID_BODY, 50006, 10062, 40060, 220001)
# Requests and seconds, as commonly reported; Discord promises no numbers.
_LIMITS = {"webhooks": (5, 2.0), "channels": (5, 5.0)}
_GLOBAL_LIMIT = (50, 1.0)
_NO_LIMIT = (10_000, 1.0)


@dataclass
class Call:
    name: str
    """The route's function in rest.py or interactions.py, such as "execute_webhook"."""
    ids: dict
    query: dict
    body: object
    files: dict
    status: int | None = None


@dataclass
class Fault:
    name: str
    status: int | None
    code: int
    after: bool
    times: int
    retry_after: float
    is_global: bool


@dataclass
class Hold:
    name: str
    after: bool
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    release: asyncio.Event = field(default_factory=asyncio.Event)


def _json(status, payload, headers=None):
    if payload is None:
        return web.Response(status=204, headers=headers)
    # discord.py takes a body for text if the content type names a charset.
    headers = {"Content-Type": "application/json", "Via": "1.1 fake"} | (headers or {})
    return web.Response(status=status, body=json.dumps(payload).encode(), headers=headers)


def _too_many(retry_after, is_global):
    body = {"message": "You are being rate limited.", "retry_after": retry_after, "global": is_global}
    return _json(429, body, {"X-RateLimit-Global": "true"} if is_global else None)


class Traffic:
    def __init__(self, state, *, rate_limits, validate):
        self._state, self._validate = state, validate
        self.rate_limits = rate_limits
        self.calls, self.faults, self.holds = [], [], []
        self._windows = {}

    def add_routes(self, app):
        # Literal paths first, or "@original" would be taken for a message's id.
        for method, path in sorted(ROUTES, key=lambda route: route[1].count("{")):
            app.router.add_route(method, f"/api/v10{path}", partial(self._handle, method, path))
        app.router.add_route("*", "/api/{rest:.*}", self._unknown)

    async def _unknown(self, request):
        self._state.violations.append(f"No route for {request.method} {request.path}")
        return _json(404, {"code": 0, "message": "404: Not Found"})

    async def _handle(self, method, path, request):
        name = ROUTES[method, path].__name__
        call = Call(name, dict(request.match_info), dict(request.query), *await _read(request))
        self.calls.append(call)
        await self._wait_if_held(call, after=False)
        fault = next((fault for fault in self.faults if fault.name == name and fault.times), None)
        if fault:
            fault.times -= 1
        if not fault or fault.after:
            response = self._answer(method, path, call, request.headers.get("Authorization"))
            self._state.changed()
            await self._wait_if_held(call, after=True)
        if fault and fault.status == 429:
            response = _too_many(fault.retry_after, fault.is_global)
        elif fault:
            response = _json(fault.status or 500, {"code": fault.code, "message": "An injected fault"})
            if fault.status is None and request.transport:
                request.transport.abort()
        call.status = response.status
        self._state.changed()
        return response

    async def _wait_if_held(self, call, after):
        for hold in self.holds:
            if (hold.name, hold.after) == (call.name, after) and not hold.reached.is_set():
                hold.reached.set()
                await hold.release.wait()
                return

    def _answer(self, method, path, call, authorization):
        by_token = "_token}" in path
        if not by_token and authorization != f"Bot {self._state.token}":
            return _json(401, {"code": 0, "message": "401: Unauthorized"})
        if self.rate_limits and not by_token:
            left, reset_after = self._spend("global", *_GLOBAL_LIMIT)
            if left < 0:
                return _too_many(reset_after, True)
        limit, period = _LIMITS.get(path.split("/")[1], _NO_LIMIT) if self.rate_limits else _NO_LIMIT
        major = [id for key, id in call.ids.items() if re.match("channel|guild|webhook", key)]
        left, reset_after = self._spend((call.name, *major), limit, period)
        if left < 0:
            return _too_many(reset_after, False)
        headers = {
            "X-RateLimit-Bucket": str(zlib.crc32(call.name.encode())),
            "X-RateLimit-Limit": str(limit),
            "X-RateLimit-Remaining": str(left),
            "X-RateLimit-Reset-After": f"{reset_after:.3f}",
        }
        try:
            if self._validate:
                rules.check_against_spec(method, path, call.body)
            return _json(200, ROUTES[method, path](self._state, call), headers)
        except ApiError as error:
            if error.code in _VIOLATIONS:
                self._state.violations.append(f"{call.name}: {error}")
            return _json(error.status, {"code": error.code, "message": str(error)}, headers)

    def _spend(self, bucket, limit, period):
        """Requests left, negative if this one is over the limit, and seconds until the window ends."""
        now = time.monotonic()
        ends, used = self._windows.get(bucket, (0, 0))
        if now >= ends:
            ends, used = now + period, 0
        self._windows[bucket] = ends, used + 1
        return limit - used - 1, ends - now + 0.001


async def _read(request):
    """The JSON body and the files."""
    if request.content_type != "multipart/form-data":
        return (await request.json() if request.body_exists else None), {}
    body, files = None, {}
    async for part in await request.multipart():
        if part.name == "payload_json":
            body = json.loads(await part.text())
        else:
            files[part.filename] = bytes(await part.read())
    return body, files
