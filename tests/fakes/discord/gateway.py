"""The websocket: logins, intents, shards, heartbeats and resuming."""

import asyncio
import json
import secrets
from collections import deque
from contextlib import suppress

from aiohttp import WSMsgType, web

GUILDS, GUILD_MESSAGES, DIRECT_MESSAGES, MESSAGE_CONTENT = 1 << 0, 1 << 9, 1 << 12, 1 << 15
_NOT_GRANTED = 1 << 1 | 1 << 8  # The members and presences intents.
DISPATCH, HEARTBEAT, IDENTIFY, RESUME, RECONNECT, INVALID_SESSION, HELLO, ACK = 0, 1, 2, 6, 7, 9, 10, 11


class Socket:
    def __init__(self, request):
        self.ws = web.WebSocketResponse()
        self.transport = request.transport
        self.outbox = asyncio.Queue()
        self.session = None
        self.silent = False

    def send(self, op, data=None, **rest):
        if not self.silent:
            self.outbox.put_nowait(json.dumps({"op": op, "d": data, **rest}))

    async def pump(self):
        with suppress(ConnectionError):
            while True:
                await self.ws.send_str(await self.outbox.get())


class Session:
    def __init__(self, intents, shard):
        self.id = secrets.token_hex(8)
        self.intents, self.shard = intents, shard
        self.socket = None
        self.sequence = 0
        self.backlog = deque(maxlen=1000)

    def serves(self, guild):
        return (int(guild.id) >> 22 if guild else 0) % self.shard[1] == self.shard[0]

    def dispatch(self, event, data):
        self.sequence += 1
        self.backlog.append((self.sequence, event, data))
        if self.socket:
            self.socket.send(DISPATCH, data, t=event, s=self.sequence)


class Gateway:
    def __init__(self, state):
        self._state = state
        self._sockets = set()
        self._sessions = {}
        self.heartbeat_interval = 41.25
        self.logins = self.resumes = 0
        self.logins_left = 1000

    @property
    def url(self):
        return self._state.origin.replace("http", "ws", 1) + "/gateway"

    @property
    def connected(self):
        return any(session.socket for session in self._sessions.values())

    def drop(self):
        """Cut every connection without a word. The bot can resume, and gets what it missed."""
        for socket in list(self._sockets):
            self._detach(socket)
            socket.transport.abort()

    def ask_to_reconnect(self):
        for socket in self._sockets:
            socket.send(RECONNECT)

    def forget_sessions(self):
        """The next attempt to resume fails: the bot must log in afresh, and what it missed is lost."""
        self._sessions.clear()

    def go_silent(self):
        """The present connections stay open but say nothing more, not even to heartbeats."""
        for socket in self._sockets:
            socket.silent = True

    async def close_with(self, code):
        await asyncio.gather(*(socket.ws.close(code=code) for socket in list(self._sockets)))

    def announce(self, event, data, channel=None, guild=None):
        """With a channel, only if the bot can see it."""
        for session in self._audience(event, channel, guild):
            session.dispatch(event, data)

    def announce_message(self, event, message):
        guild = message.channel.guild
        extra = {"guild_id": guild.id} if guild else {}
        if guild and message.author in guild.members:
            extra["member"] = guild.member_payload(message.author)
        for session in self._audience(event, message.channel, guild):
            session.dispatch(event, self._state.readable(message, session.intents & MESSAGE_CONTENT) | extra)

    def guild_payload(self, guild):
        bot = self._state.bot
        threads = [c for c in guild.channels if c.parent and not c.archived and c.rights(bot)]
        return guild.payload() | {
            "channels": [channel.payload() for channel in guild.channels if not channel.parent],
            "threads": [thread.payload() for thread in threads],
            "members": [guild.member_payload(bot)],
            "member_count": len(guild.members),
        }

    def _audience(self, event, channel, guild):
        guild = channel.guild if channel else guild
        if channel and not channel.rights(self._state.bot):
            return []
        intent = (GUILD_MESSAGES if guild else DIRECT_MESSAGES) if event.startswith("MESSAGE") else GUILDS
        return [
            session
            for session in self._sessions.values()
            if session.serves(guild) and (event == "INTERACTION_CREATE" or session.intents & intent)
        ]

    async def handle(self, request):
        socket = Socket(request)
        await socket.ws.prepare(request)
        self._sockets.add(socket)
        pump = asyncio.create_task(socket.pump())
        socket.send(HELLO, {"heartbeat_interval": self.heartbeat_interval * 1000})
        try:
            async for frame in socket.ws:
                if frame.type is WSMsgType.TEXT and (
                    code := self._on_frame(socket, **json.loads(frame.data))
                ):
                    await socket.ws.close(code=code)
        finally:
            pump.cancel()
            self._detach(socket)
        return socket.ws

    def _detach(self, socket):
        self._sockets.discard(socket)
        if socket.session and socket.session.socket is socket:
            socket.session.socket = None
        self._state.changed()

    def _on_frame(self, socket, op, d):
        """A close code, if the frame earns one."""
        if op == HEARTBEAT:
            socket.send(ACK)
            return None
        if op not in (IDENTIFY, RESUME):
            return None if socket.session else 4003
        if d["token"] != self._state.token:
            return 4004
        code = self._identify(socket, d) if op == IDENTIFY else self._resume(socket, d)
        self._state.changed()
        return code

    def _identify(self, socket, login):
        state, shard = self._state, login.get("shard", [0, 1])
        if login["intents"] & (_NOT_GRANTED | (0 if state.message_content_intent else MESSAGE_CONTENT)):
            return 4014
        if not 0 <= shard[0] < shard[1]:
            return 4010
        self.logins += 1
        self.logins_left -= 1
        self._sessions = {id: old for id, old in self._sessions.items() if old.socket or old.shard != shard}
        session = socket.session = Session(login["intents"], shard)
        session.socket = socket
        self._sessions[session.id] = session
        guilds = [guild for guild in state.guilds.values() if session.serves(guild)]
        ready = {
            "v": 10,
            "user": state.bot.payload(),
            "guilds": [{"id": guild.id, "unavailable": True} for guild in guilds],
            "session_id": session.id,
            "resume_gateway_url": self.url,
            "application": {"id": state.application_id, "flags": 0},
            "shard": shard,
        }
        session.dispatch("READY", ready)
        for guild in guilds:
            session.dispatch("GUILD_CREATE", self.guild_payload(guild) | {"unavailable": False})
        return None

    def _resume(self, socket, request):
        if not (session := self._sessions.get(request["session_id"])):
            socket.send(INVALID_SESSION, False)
            return
        self.resumes += 1
        session.socket, socket.session = socket, session
        for sequence, event, data in session.backlog:
            if sequence > request["seq"]:
                socket.send(DISPATCH, data, t=event, s=sequence)
        session.dispatch("RESUMED", {})
