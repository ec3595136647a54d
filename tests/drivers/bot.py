"""The whole product, as `walkon run` or `walkon chat` starts it, with drivers for its platforms."""

import asyncio
import shutil
import sqlite3
from contextlib import asynccontextmanager, closing
from functools import partial

import yaml

from adapters.registry import installed
from storage.database import Database
from tests.drivers.discord import DiscordChat
from tests.drivers.slack import SlackChat
from tests.drivers.terminal import TerminalChat
from tests.harness import KEYWORDS_ONLY, write_folder
from tests.shortcuts import put_empty_database
from walkon.folder.loading import load_folder
from walkon.folder.scaffold import cast_path
from walkon.service.serving import serve

DRIVERS = {driver.name: driver for driver in (DiscordChat, SlackChat, TerminalChat)}
_PATIENCE = 60


class Bot:
    """Silence cannot be seen from outside, so it also watches for the end of each event's handling."""

    def __init__(self, path, *chats, model=None):
        self.path, self.chats, self.model = path, chats, model
        self._platforms = [chat for chat in chats if chat.name != "terminal"]
        self._running = None
        self._done, self._progress = set(), asyncio.Event()
        for chat in chats:
            chat.bot = self

    async def __aenter__(self):
        return self

    async def __aexit__(self, kind, *_):
        if kind and self._running:
            self._running.cancel()
            await asyncio.wait([self._running])
        else:
            await self.stop()

    @property
    def persona_names(self):
        return {persona.name for persona in self.core.directory.snapshot.cast.values()}

    def write(self, files=None, *, template=None, secrets=None, **settings):
        """A bot folder that points to the fakes. Search is by keyword unless `search` is given."""
        written = {"search": KEYWORDS_ONLY, "monitor": "off", "web": "off"}
        if template:
            shutil.copytree(cast_path(template), self.path)
            written |= yaml.safe_load((self.path / "walkon.yaml").read_text(encoding="utf-8"))
        if self.model:
            written["model"] = {"base_url": self.model.url, "name": "scripted"}
        written |= settings
        env = {}
        for chat in self._platforms:
            written[chat.name] = chat.settings | written.get(chat.name, {})
            env |= chat.secrets
        dotenv = "".join(f"{name}={value}\n" for name, value in (env | (secrets or {})).items())
        written = {key: value for key, value in written.items() if value is not None}
        write_folder(self.path, {**(files or {}), "walkon.yaml": written, ".env": dotenv})

    async def start(self, files=None, **settings):
        self.write(files, **settings)
        put_empty_database(self.path / ".walkon" / "walkon.db")
        await self.resume()

    async def resume(self):
        self._stop = asyncio.Event()
        self._done.clear()
        run = (
            partial(serve, adapters=[_Watched(self, each) for each in installed().values()])
            if self._platforms
            else self.chats[0].run
        )
        self._running = asyncio.create_task(run(load_folder(self.path), self._stop))
        async with asyncio.timeout(_PATIENCE):
            while not all(chat.connected for chat in self.chats):
                await asyncio.wait([self._running], timeout=0.005)
                if self._running.done():
                    await self.stop()
                    raise AssertionError("The bot ended before it had connected.")
        await self.until_done({("connected", chat.name) for chat in self._platforms})

    async def stop(self):
        running, self._running = self._running, None
        if running:
            self._stop.set()
            await running
            for chat in self._platforms:
                await chat.fake.until(lambda chat=chat: not chat.connected)

    async def restart(self):
        await self.stop()
        await self.resume()

    async def until_done(self, events):
        async with asyncio.timeout(_PATIENCE):
            while not events <= self._done:
                self._progress.clear()
                await self._progress.wait()

    async def idle(self):
        async with asyncio.timeout(_PATIENCE):
            await self.queue.settled()

    def database(self):
        return Database.opened(self.path / ".walkon" / "walkon.db")

    def stored_bytes(self):
        return b"".join(file.read_bytes() for file in (self.path / ".walkon").rglob("*") if file.is_file())

    def stored_rows(self):
        """By table."""
        with closing(sqlite3.connect(self.path / ".walkon" / "walkon.db")) as database:
            database.row_factory = sqlite3.Row
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            return {name: list(map(dict, database.execute(f'SELECT * FROM "{name}"'))) for (name,) in tables}

    def anew(self, *event):
        """For an event that may have happened before."""
        self._done.discard(event)
        return event

    def finished(self, *event):
        self._done.add(event)
        self._progress.set()


class _Wrapper:
    def __init__(self, bot, inner):
        self._bot, self._inner = bot, inner

    def __getattr__(self, name):
        return getattr(self._inner, name)


class _Watched(_Wrapper):
    """An adapter whose gateway talks to the core through a `_WatchedReceiver`."""

    @asynccontextmanager
    async def connect(self, setup):
        async with self._inner.connect(setup) as (platform, gateway):
            yield platform, _WatchedGateway(self._bot, gateway)


class _WatchedGateway(_Wrapper):
    async def serve(self, receiver):
        self._bot.core, self._bot.queue = receiver.core, receiver.queue
        await self._inner.serve(_WatchedReceiver(self._bot, receiver))


class _WatchedReceiver(_Wrapper):
    async def connected(self, platform, workspaces):
        await self._inner.connected(platform, workspaces)
        self._bot.finished("connected", platform)

    async def only_in(self, platform, workspaces):
        await self._inner.only_in(platform, workspaces)
        self._bot.finished("only_in", frozenset(workspaces))

    async def receive(self, message):
        await self._inner.receive(message)
        self._bot.finished("receive", message.id)
        self._bot.finished("receive", message.id, message.text)

    async def deleted(self, place, message):
        await self._inner.deleted(place, message)
        self._bot.finished("deleted", message)

    async def emptied(self, place):
        await self._inner.emptied(place)
        self._bot.finished("emptied", place.thread or place.channel)

    async def changed(self, place, message):
        await self._inner.changed(place, message)
        self._bot.finished("changed", message)

    async def respond(self, interaction):
        self._follow_interactions()
        return await self._inner.respond(interaction)

    async def suggest(self, *asked):
        self._follow_interactions()
        return await self._inner.suggest(*asked)

    def _follow_interactions(self):
        """The adapter's task ends once it has shown the response."""
        for task in asyncio.all_tasks():
            kind, _, key = task.get_name().partition(" ")
            if kind == "interaction":
                task.add_done_callback(lambda _, key=key: self._bot.finished("answer", key))
