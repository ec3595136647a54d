"""A bot folder on the loopback platforms, and `walkon run` on it, in this process or in real ones."""

import asyncio
import itertools
import json
import logging
import re
from contextlib import AsyncExitStack

import aiohttp

from storage import inbox, marks
from storage.database import Database
from tests.fakes.discord.server import FakeDiscord
from tests.fakes.model import FakeModel, last_text
from tests.fakes.slack.server import FakeSlack
from tests.harness import KEYWORDS_ONLY, write_folder
from tests.processes import PATIENCE, Process, eventually
from walkon.folder.loading import load_folder
from walkon.service.serving import serve
from walkon.wiring import database_location


def question(number):
    return f"What is the state of parcel {number}?"


def answer(number):
    return f"Parcel {number} left the depot this morning. It is on its way to you. Expect it by noon."


def parcel_of(body):
    return int(re.findall(r"parcel (\d+)", last_text(body))[-1])


class Deployment:
    """Ana is in Discord's #help, and Sam in Slack's. `steps` scripts the model by parcel, for one time."""

    def __init__(self, path):
        self.path = path
        self.steps = {}
        self.asked = []
        self._stack = AsyncExitStack()
        self._numbers = itertools.count(1)

    async def __aenter__(self):
        enter = self._stack.enter_async_context
        self.discord = await enter(FakeDiscord(validate=False))
        self.slack = await enter(FakeSlack(holds_events=False, timeout=PATIENCE))
        self.model = await enter(FakeModel(answer=self._answer))
        self.guild = self.discord.add_guild()
        self.channel = self.discord.add_channel(self.guild, "help")
        self.ana = self.discord.add_member(self.guild, "Ana")
        self.room = self.slack.workspace.add_channel("help")
        self.sam = self.slack.workspace.add_member("Sam")
        self.configure()
        return self

    async def __aexit__(self, *details):
        await self._stack.__aexit__(*details)

    def configure(self, platforms=("discord", "slack"), **settings):
        self.platforms = platforms
        tokens = {
            "discord": f"DISCORD_TOKEN={self.discord.token}\n",
            "slack": f"SLACK_BOT_TOKEN={self.slack.bot_token}\nSLACK_APP_TOKEN={self.slack.app_token}\n"
            f"SLACK_SIGNING_SECRET={self.slack.signing_secret}\n",
        }
        defaults = {
            "model": {"base_url": self.model.url, "name": "fake"},
            "search": KEYWORDS_ONLY,
            "limits": {"messages_per_user_per_minute": 0},
            "discord": {"api_url": self.discord.api_url},
            "slack": {"api_url": self.slack.api_url},
            "monitor": "127.0.0.1:0",
            "web": "off",
        }
        files = {
            "walkon.yaml": {key: value for key, value in (defaults | settings).items() if value},
            "personas/post.yaml": {"name": "Post", "system": "You track parcels."},
            ".env": "".join(tokens[name] for name in platforms),
        }
        write_folder(self.path, files)

    async def serve(self, duty=None, *, ready=True):
        """In this process."""
        served = Served(load_folder(self.path), duty)
        self._stack.push_async_callback(served.stop)
        announcer = logging.getLogger("walkon.service.monitor")
        announcer.addFilter(served.note)
        self._stack.callback(announcer.removeFilter, served.note)
        if ready:
            await eventually(lambda: served.task.result() if served.task.done() else self.connected)
            await eventually(self._introduced)
        return served

    async def spawn(self, *arguments):
        """`walkon ARGUMENTS`, in a process of its own."""
        process = Process(
            ["-C", str(self.path), *arguments], self.path / f"process-{next(self._numbers)}.log"
        )
        await process.start()
        self._stack.push_async_callback(process.kill)
        return process

    async def run(self, *arguments):
        """`walkon run`, once it is connected."""
        process = await self.spawn("run", *arguments)
        for name in self.platforms:
            await process.logged(
                f"Taking turns for {name}" if "worker" in arguments else f"Connected to {name}"
            )
        await eventually(lambda: "worker" in arguments or self.connected)
        return process

    @property
    def connected(self):
        up = {"discord": self.discord.gateway.connected, "slack": self.slack.transport.connected}
        return all(up[name] for name in self.platforms)

    def database(self):
        return Database.opened(database_location(load_folder(self.path)))

    async def settled(self):
        await self.waiting(0)

    async def waiting(self, count):
        """Until that many messages wait in the inbox."""
        async with self.database() as database:

            async def reached():
                async with database.read() as connection:
                    return sum(each.waiting for each in await inbox.backlogs(connection)) == count

            await eventually(reached)

    def replies(self, asked):
        """The texts that stand in a question's thread."""
        if hasattr(asked, "ts"):
            return [reply.text for reply in self.slack.replies_to(asked) if not reply.deleted]
        thread = self.discord.thread_of(asked) or asked.channel
        return [reply.text for reply in self.discord.shown_in(thread) if int(reply.id) > int(asked.id)]

    async def answered(self, asked, text):
        await eventually(lambda: any(text in reply for reply in self.replies(asked)))

    async def _introduced(self):
        async with self.database() as database, database.read() as connection:
            return all([await marks.get(connection, f"first start on {name}") for name in self.platforms])

    def _answer(self, body):
        number = parcel_of(body)
        self.asked.append(number)
        step = self.steps.pop(number, None) or answer(number)
        return step(number) if callable(step) else step


class Served:
    def __init__(self, folder, duty):
        self._stop, self._monitor = asyncio.Event(), None
        self.task = asyncio.create_task(serve(folder, self._stop, duty))

    async def get(self, path):
        """From the monitor, whose port only the log tells."""
        async with aiohttp.request("GET", await eventually(lambda: self._monitor) + path) as response:
            return response.status, await response.text()

    async def health(self):
        status, body = await self.get("/health")
        return status, json.loads(body)

    async def healthy(self):
        async def is_healthy():
            return (await self.health())[0] == 200

        await eventually(is_healthy)

    def note(self, record):
        if found := re.search(r"(http://\S+)/health", record.getMessage()):
            self._monitor = self._monitor or found[1]
        return True

    async def stop(self):
        if not self.task.done():
            self._stop.set()
            await self.task
