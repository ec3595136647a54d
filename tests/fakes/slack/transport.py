"""How events reach the app: by Socket Mode, or by signed HTTP."""

import asyncio
import hashlib
import hmac
import json
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode

import aiohttp
from aiohttp import WSMsgType, web


@dataclass(eq=False, kw_only=True)
class Delivery:
    kind: str
    payload: dict = field(repr=False)
    attempts: int = 0
    acknowledged: bool = False
    """Within the time allowed."""
    ack_seconds: float | None = None
    """From the sending of the try that was acknowledged."""
    failed: bool = False
    """Slack has given up on it."""
    timer: asyncio.TimerHandle | None = field(default=None, repr=False)


@dataclass(eq=False)
class _Socket:
    ws: web.WebSocketResponse
    request: web.Request
    app_token: str
    silent: bool = False


class Transport:
    def __init__(self, slack):
        self._slack = slack
        self.deliveries = []
        self.connections = 0
        """How many sockets have been opened so far."""
        self.tickets = {}
        self._sockets = []
        self._waiting = asyncio.Queue()
        self._held = []
        self._in_flight = {}
        self._tasks = {asyncio.create_task(self._pump())}

    @property
    def connected(self):
        return any(not socket.silent for socket in self._sockets)

    def send(self, kind, payload):
        delivery = Delivery(kind=kind, payload=payload)
        self.deliveries.append(delivery)
        self._waiting.put_nowait(delivery)
        return delivery

    def drop(self):
        """Cut every socket, with no goodbye."""
        for socket in self._sockets:
            if socket.request.transport:
                socket.request.transport.abort()
        self._sockets.clear()

    def silence(self):
        """The open sockets stay open, but carry nothing more, not even pongs."""
        for socket in self._sockets:
            socket.silent = True

    async def refresh(self):
        """Ask the app to move to a new socket, as Slack does every few hours."""
        for socket in list(self._sockets):
            await socket.ws.send_json({"type": "disconnect", "reason": "refresh_requested"})

    async def close(self):
        self.drop()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for delivery in self.deliveries:
            if delivery.timer:
                delivery.timer.cancel()

    async def accept(self, request):
        if request.match_info["ticket"] not in self.tickets:
            return web.Response(status=401)
        app_token = self.tickets.pop(request.match_info["ticket"])
        ws = web.WebSocketResponse(autoping=False)
        await ws.prepare(request)
        await ws.send_json({"type": "hello"})
        socket = _Socket(ws, request, app_token)
        self._sockets.append(socket)
        self.connections += 1
        self._resend()
        self._slack.changed()
        try:
            async for frame in ws:
                if not socket.silent:
                    await self._take(ws, frame)
        finally:
            if socket in self._sockets:
                self._sockets.remove(socket)
            self._slack.changed()
        return ws

    async def _take(self, ws, frame):
        if frame.type == WSMsgType.PING:
            self._slack.pings += 1
            self._slack.changed()
            with suppress(ConnectionError):
                await ws.pong(frame.data)
        elif frame.type == WSMsgType.TEXT:
            self._acknowledge(json.loads(frame.data)["envelope_id"])

    def _resend(self):
        """What went unacknowledged on a socket that is gone, and what came while there was none."""
        for envelope, (delivery, _, socket) in list(self._in_flight.items()):
            if delivery.kind == "events_api" and (socket not in self._sockets or socket.silent):
                del self._in_flight[envelope]
                delivery.timer.cancel()
                self._held.append(delivery)
        while not self._waiting.empty():
            self._held.append(self._waiting.get_nowait())
        for delivery in sorted(self._held, key=self.deliveries.index):
            self._waiting.put_nowait(delivery)
        self._held.clear()

    async def _pump(self):
        while True:
            delivery = await self._waiting.get()
            if self._slack.request_url:
                task = asyncio.create_task(self._post(delivery, self._begin(delivery, None)))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
            elif sockets := [
                one for one in self._sockets if one.app_token == self._secret(delivery, "app_token")
            ]:
                await self._write(delivery, sockets[-1])
            elif delivery.kind == "events_api" and self._slack.holds_events:
                self._held.append(delivery)
            else:
                delivery.failed = True
                self._slack.changed()

    def _secret(self, delivery, name):
        """That of the workspace's own app, if it has one."""
        payload = delivery.payload
        team = (payload.get("authorizations") or [payload])[0].get("team_id") or payload.get("team", {}).get(
            "id"
        )
        own = (getattr(one, name) for one in self._slack.workspaces if one.id == team)
        return next(own, None) or getattr(self._slack, name)

    def _begin(self, delivery, socket):
        envelope = self._slack.next_id("envelope")
        delivery.attempts += 1
        self._in_flight[envelope] = (delivery, time.monotonic(), socket)
        delivery.timer = asyncio.get_running_loop().call_later(self._slack.ack_seconds, self._miss, envelope)
        self._slack.changed()
        return envelope

    async def _write(self, delivery, socket):
        frame = {
            "envelope_id": self._begin(delivery, socket),
            "type": delivery.kind,
            "payload": delivery.payload,
            "accepts_response_payload": delivery.kind != "events_api",
            "retry_attempt": delivery.attempts - 1,
        }
        if not socket.silent:
            with suppress(ConnectionError):
                await socket.ws.send_json(frame)

    async def _post(self, delivery, envelope):
        body, media_type = json.dumps(delivery.payload), "application/json"
        if delivery.kind != "events_api":
            form = delivery.payload if delivery.kind == "slash_commands" else {"payload": body}
            body, media_type = urlencode(form), "application/x-www-form-urlencoded"
        now = str(int(time.time()))
        digest = hmac.new(
            self._secret(delivery, "signing_secret").encode(), f"v0:{now}:{body}".encode(), hashlib.sha256
        )
        headers = {
            "Content-Type": media_type,
            "X-Slack-Request-Timestamp": now,
            "X-Slack-Signature": f"v0={digest.hexdigest()}",
        }
        with suppress(aiohttp.ClientError):
            async with aiohttp.request("POST", self._slack.request_url, data=body, headers=headers) as answer:
                if answer.ok:
                    self._acknowledge(envelope)
        self._miss(envelope)

    def _acknowledge(self, envelope):
        if envelope in self._in_flight:
            delivery, sent, _ = self._in_flight.pop(envelope)
            delivery.timer.cancel()
            delivery.acknowledged, delivery.ack_seconds = True, time.monotonic() - sent
            self._slack.changed()

    def _miss(self, envelope):
        if envelope not in self._in_flight:
            return
        delivery, _, _ = self._in_flight.pop(envelope)
        delivery.timer.cancel()
        delays = self._slack.retry_seconds
        if delivery.kind == "events_api" and delivery.attempts <= len(delays):
            delay = delays[delivery.attempts - 1]
            delivery.timer = asyncio.get_running_loop().call_later(delay, self._waiting.put_nowait, delivery)
        else:
            delivery.failed = True
        self._slack.changed()
