import asyncio
from contextlib import asynccontextmanager, suppress

import pytest

from adapters.discord import DiscordSettings
from adapters.discord.gateway import DiscordGateway
from adapters.discord.platform import DiscordPlatform
from bots.chat.inbound import Place
from bots.chat.menu import CommandSpec, Menu, Option, ShortcutSpec
from tests.fakes.discord.server import FakeDiscord

MENU = Menu(
    commands=(
        CommandSpec(name="help", description="What the bot can do", admin=False),
        CommandSpec(
            name="ask",
            description="Ask a question. " * 10,
            admin=False,
            options=(
                Option(name="persona", description="Whom", required=False, completes=True),
                Option(name="question", description="What"),
            ),
        ),
        CommandSpec(
            name="listen",
            description="Set the mode",
            admin=True,
            options=(Option(name="mode", description="Mode", choices=("all", "off")),),
        ),
        CommandSpec(name="docs", description="List the documents", admin=True),
        CommandSpec(
            name="docs add",
            description="Add a document",
            admin=True,
            options=(Option(name="file", description="The document", kind="file"),),
        ),
    ),
    shortcuts=(ShortcutSpec(name="faq", label="Save as FAQ", description="Approve this answer"),),
)


class Recorder:
    """A core that notes what it is given, and answers as the test tells it to."""

    def __init__(self, discord):
        self._discord = discord
        self.menu = MENU
        self.events, self.messages, self.deletions, self.interactions = [], [], [], []
        self.response, self.suggestions, self.failures = (), [], 0
        self.free = asyncio.Event()
        self.free.set()

    def _note(self, kind, event):
        kind.append(event)
        self.events.append(event)
        self._discord.changed()

    async def only_in(self, platform, workspaces):
        """Tested with the real core, in tests/contract."""

    async def connected(self, platform, workspaces):
        self._note([], (platform, dict(workspaces)))

    async def receive(self, message):
        if self.failures:
            self.failures -= 1
            raise OSError("The database is away.")
        self._note(self.messages, message)

    async def deleted(self, place, message):
        self._note(self.deletions, (place.channel, message))

    async def changed(self, place, message):
        """Tested with the real core, in tests/contract."""

    async def respond(self, interaction):
        self._note(self.interactions, interaction)
        await self.free.wait()
        return self.response

    async def suggest(self, command, option, typed):
        self._note(self.interactions, (command.line, option, typed))
        await self.free.wait()
        return self.suggestions

    async def got(self, said):
        return await self._discord.until(lambda: next((m for m in self.messages if m.id == said.id), None))


@pytest.fixture
async def discord():
    async with FakeDiscord() as discord:
        yield discord
    assert discord.violations == []


@pytest.fixture
def guild(discord):
    return discord.add_guild()


@pytest.fixture
def channel(discord, guild):
    return discord.add_channel(guild, "help")


@pytest.fixture
def place(guild, channel):
    return Place(platform="discord", workspace=guild.id, channel=channel.id, channel_name="help")


@pytest.fixture
def ana(discord, guild):
    return discord.add_member(guild, "Ana")


@pytest.fixture
async def connect(discord):
    """Each call stands for another process."""
    platforms = []

    async def connect():
        platforms.append(
            await DiscordPlatform.connect(discord.token, DiscordSettings(api_url=discord.api_url))
        )
        return platforms[-1]

    yield connect
    for platform in platforms:
        await platform.close()


@pytest.fixture
async def platform(connect):
    return await connect()


@pytest.fixture
def recorder(discord):
    return Recorder(discord)


@pytest.fixture
def serving(discord, platform, recorder):
    @asynccontextmanager
    async def serving(**options):
        gateway, seen = DiscordGateway(platform, **options), len(recorder.events)
        task = asyncio.create_task(gateway.serve(recorder))
        try:
            await discord.until(lambda: len(recorder.events) > seen)
            yield gateway
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    return serving


@pytest.fixture
async def core(discord, channel, serving, recorder):
    async with serving():
        await discord.until_ready()
        yield recorder
