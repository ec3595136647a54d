"""The whole product, as `walkon run` or `walkon chat` starts it, with drivers for its platforms."""

import asyncio
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from functools import cache, wraps
from pathlib import Path
from unittest import mock

import yaml

from adapters.discord import interactions as discord_interactions
from adapters.slack import interactions as slack_interactions
from bots.receiver import CoreReceiver
from storage.database import Database
from tests.drivers.discord import DiscordChat
from tests.drivers.slack import SlackChat
from tests.drivers.terminal import TerminalChat
from tests.harness import KEYWORDS_ONLY, write_folder
from walkon.folder.loading import load_folder
from walkon.folder.scaffold import cast_path
from walkon.service.serving import serve

DRIVERS = {driver.name: driver for driver in (DiscordChat, SlackChat, TerminalChat)}
_PATIENCE = 60


@cache
def _empty_database():
    """Migrating takes half the time of a start, so it is done once."""

    async def migrated(file):
        await (await Database.open(file)).close()
        return file.read_bytes()

    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(migrated(Path(folder) / "walkon.db"))


class Bot:
    """Silence cannot be seen from outside, so it also watches for the end of each event's handling."""

    def __init__(self, path, *chats, model=None):
        self.path, self.chats, self.model = path, chats, model
        self._platforms = [chat for chat in chats if chat.name != "terminal"]
        self._running = None
        self._done, self._progress = set(), asyncio.Event()
        self._watching = ExitStack()
        for chat in chats:
            chat.bot = self

    async def __aenter__(self):
        self._watch(CoreReceiver, "connected", lambda _, platform, workspaces: platform)
        self._watch(CoreReceiver, "receive", lambda _, message: message.id)
        self._watch(CoreReceiver, "deleted", lambda _, place, message: message)
        self._watch(discord_interactions, "answer", lambda event, *_: str(event.id))
        self._watch(slack_interactions, "answer", lambda workspace, receiver, body: body["trigger_id"])
        create = CoreReceiver.__init__

        def remember(receiver, core, queue, *more, **options):
            self.core, self._queue = core, queue
            create(receiver, core, queue, *more, **options)

        self._watching.enter_context(mock.patch.object(CoreReceiver, "__init__", remember))
        return self

    async def __aexit__(self, kind, *_):
        with self._watching:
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
        written = {"search": KEYWORDS_ONLY, "monitor": "off"}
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
        if not (database := self.path / ".walkon" / "walkon.db").exists():
            database.parent.mkdir(mode=0o700)
            database.write_bytes(await asyncio.to_thread(_empty_database))
        await self.resume()

    async def resume(self):
        self._stop = asyncio.Event()
        self._done.clear()
        run = serve if self._platforms else self.chats[0].run
        self._running = asyncio.create_task(run(load_folder(self.path), self._stop))
        async with asyncio.timeout(_PATIENCE):
            while not all(chat.connected for chat in self.chats):
                await asyncio.wait([self._running], timeout=0.005)
                if self._running.done():
                    await self.stop()
                    raise AssertionError("The bot ended before it had connected.")
        await self.until_done({("connected", chat.name) for chat in self.chats})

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
            await self._queue.settled()

    def stored_bytes(self):
        return b"".join(file.read_bytes() for file in (self.path / ".walkon").rglob("*") if file.is_file())

    def stored_rows(self):
        """By table."""
        with closing(sqlite3.connect(self.path / ".walkon" / "walkon.db")) as database:
            database.row_factory = sqlite3.Row
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            return {name: list(map(dict, database.execute(f'SELECT * FROM "{name}"'))) for (name,) in tables}

    def _watch(self, owner, name, identify):
        handle = getattr(owner, name)

        @wraps(handle)
        async def watched(*arguments):
            await handle(*arguments)
            self._done.add((name, identify(*arguments)))
            self._progress.set()

        self._watching.enter_context(mock.patch.object(owner, name, watched))
