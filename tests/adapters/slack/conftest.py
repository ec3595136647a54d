import asyncio
from contextlib import AsyncExitStack

import pytest

from adapters.slack import SlackSettings
from adapters.slack.gateway import SlackGateway
from adapters.slack.platform import SlackPlatform
from bots.chat.inbound import Place
from bots.chat.menu import Menu
from bots.chat.platform import Envelope
from tests.fakes.slack.server import FakeSlack


class Recorder:
    """Stands in for the core."""

    menu = Menu(commands=())

    def __init__(self, slack):
        self._slack = slack
        self.workspaces, self.messages, self.deletions, self.interactions = {}, [], [], []
        self.response = ()
        self.failures = self.logins = 0
        self.free = asyncio.Event()
        self.free.set()

    async def only_in(self, platform, workspaces):
        """Tested with the real core, in tests/contract."""

    async def connected(self, platform, workspaces):
        self.workspaces |= workspaces
        self.logins += 1
        self._slack.changed()

    async def receive(self, message):
        if self.failures:
            self.failures -= 1
            raise OSError("The disk is full.")
        await self._note(self.messages, message)

    async def deleted(self, place, message):
        await self._note(self.deletions, (place.channel, message))

    async def changed(self, place, message):
        """Tested with the real core, in tests/contract."""

    async def respond(self, interaction):
        await self._note(self.interactions, interaction)
        return self.response

    async def _note(self, notes, value):
        notes.append(value)
        self._slack.changed()
        await self.free.wait()


@pytest.fixture
async def slack():
    async with FakeSlack() as slack:
        yield slack


@pytest.fixture
def ann(slack):
    return slack.workspace.add_member("Ann")


@pytest.fixture
def channel(slack):
    return slack.workspace.add_channel("it-help")


@pytest.fixture
async def connect(slack):
    async with AsyncExitStack() as stack:

        async def connect(**settings):
            settings = SlackSettings(api_url=slack.api_url, **settings)
            platform = await SlackPlatform.connect(slack.bot_token, settings)
            stack.push_async_callback(platform.close)
            return platform

        yield connect


@pytest.fixture
async def platform(connect):
    return await connect()


@pytest.fixture
async def serve(slack, connect):
    """Starts a gateway, and returns it with its recorder."""
    tasks = []

    async def serve(*, ping_interval=10, app_token=None, signing_secret=None, **settings):
        gateway = SlackGateway(
            await connect(**settings),
            app_token=app_token or slack.app_token,
            signing_secret=signing_secret or slack.signing_secret,
            ping_interval=ping_interval,
        )
        core = Recorder(slack)
        tasks.append(asyncio.create_task(gateway.serve(core)))
        async with asyncio.timeout(slack.timeout):
            while not gateway.healthy:
                await asyncio.wait(tasks[-1:], timeout=0.005)
                if tasks[-1].done():
                    tasks[-1].result()
        return gateway, core

    yield serve
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@pytest.fixture
async def core(serve):
    return (await serve())[1]


@pytest.fixture
def question(ann, channel):
    return ann.mention(channel, "My VPN drops")


@pytest.fixture
def envelope(slack, ann, channel, question):
    place = Place(platform="slack", workspace=slack.workspace.id, channel=channel.id, thread=question.ts)
    return Envelope(place=place, key="key-1", asker=ann.id)
