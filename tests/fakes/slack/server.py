"""A loopback Slack for the real client libraries."""

import asyncio
import itertools
import time
from dataclasses import dataclass

from aiohttp import web

from adapters.slack.manifest import manifest
from bots.chat.menu import Menu
from tests.fakes.slack.messages import Message
from tests.fakes.slack.transport import Transport
from tests.fakes.slack.web_api import Fault, WebApi
from tests.fakes.slack.workspaces import Workspace

MANIFEST_SCOPES = frozenset(manifest(Menu(commands=()))["oauth_config"]["scopes"]["bot"])


@dataclass(eq=False, kw_only=True)
class FakeSlack:
    """The Web API, Socket Mode and signed HTTP. Its state outlives any number of bots.

        async with FakeSlack() as slack:
            ann = slack.workspace.add_member("Ann", admin=True)
            channel = slack.workspace.add_channel("it-help")
            ...  # start a bot with slack.api_url, slack.bot_token and slack.app_token
            await slack.connected()

            question = ann.mention(channel, "My VPN drops")
            answer = await slack.reply_to(question)
            assert (answer.speaker, answer.notified) == ("Ida", set())

            thanks = await ann.click(answer, "Helpful").response()
            modal = await ann.command(channel, "/walkon-admin docs add it").form()
            await ann.submit(modal, file=("vpn.md", b"# VPN")).response()

    Setting up (workspaces.py): `workspace`, `add_workspace`; on a workspace `add_member`,
    `add_channel`, `add_group`, and `scopes`, at first exactly the manifest's.

    Acting (members.py): a member can `say`, `mention`, `reply`, `dm` (each with `files=`), `edit`,
    `delete`, run a `command`, `click`, use a `shortcut` and `submit` a form.

    Reading (messages.py): `shown` is all that the app has posted. Each has `text`, `speaker`,
    `name`, `icon`, `header`, `footer`, `buttons`, `files`, `history`, `notified`, `ephemeral`,
    `streaming` and `deleted`. `calls` lists the API calls, and `transport.deliveries` what was sent
    to the app, with `attempts`, `acknowledged` and `ack_seconds`.

    Waiting: `until(condition)` checks again at each change; `connected`, `reply_to`, `settled` and
    an interaction's `response` and `form` are built on it.

    Breaking things: `fail`, `hold`, and `transport.drop`, `silence` and `refresh`. The fields
    below may be changed at any time.
    """

    app_name: str = "Walkon"
    app_token: str = "xapp-loopback"
    signing_secret: str = "loopback-signing-secret"
    request_url: str | None = None
    """Deliver by signed HTTP to this address, instead of by Socket Mode."""
    ack_seconds: float = 3
    trigger_seconds: float = 3
    retry_seconds: tuple[float, ...] = (0, 60, 300)
    """Pauses before each new try at an unacknowledged event. A new socket gets those in flight at once."""
    holds_events: bool = True
    """False: an event is lost if no socket is open, as it may be on Slack."""
    mention_first: bool = False
    """Whether `app_mention` comes before its `message`."""
    update_keeps_identity: bool = False
    """Whether chat.update keeps a customised name and icon. Reports differ."""
    streaming: bool = True
    thread_status: bool = True
    rate_limits: bool = False
    minute: float = 60
    """The length of the rate limits' minute, in seconds."""
    page_size: int = 200
    timeout: float = 20
    """How long `until` waits before it fails the test."""

    async def __aenter__(self):
        self.workspaces, self.shown, self.calls = [], [], []
        self.files, self.interactions = {}, {}
        self.pings = 0
        self._numbers = itertools.count(1)
        self._last_ts = 0
        self._change = asyncio.Event()
        self._web_api = WebApi(self)
        self.transport = Transport(self)
        app = web.Application(client_max_size=64 * 2**20)
        app.add_routes([*self._web_api.routes(), web.get("/socket/{ticket}", self.transport.accept)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url = f"{self.origin}/api/"
        self.workspace = self.add_workspace("Acme")
        return self

    async def __aexit__(self, *_):
        await self.transport.close()
        await self._runner.cleanup()

    @property
    def bot_token(self):
        """Every workspace's, as SLACK_BOT_TOKEN takes them."""
        return ",".join(workspace.token for workspace in self.workspaces)

    def add_workspace(self, name, scopes=MANIFEST_SCOPES):
        self.workspaces.append(Workspace(self, name, scopes))
        return self.workspaces[-1]

    def fail(self, method, **how):
        """The next call of a method fails: `status`, `error`, `cut`, `after`, `times` (see Fault)."""
        self._web_api.faults.append(Fault(method=method, **how))

    def recover(self):
        self._web_api.faults.clear()

    def hold(self, method, **how):
        """The answer to the next call of a method waits until the returned event is set."""
        release = asyncio.Event()
        self.fail(method, hold=release, **how)
        return release

    def calls_of(self, method):
        return [call for call in self.calls if call.method == method]

    def replies_to(self, question: Message):
        """The app's later messages in the question's thread, or beside it in its channel."""
        threads = {question.thread} if question.thread else {question.ts, None}
        return [
            message
            for message in question.channel.messages
            if message.author is None and message.thread in threads and message.ts > question.ts
        ]

    async def reply_to(self, question, number=1, *, timeout=None):
        """Waits for that reply to be complete."""

        def finished():
            replies = self.replies_to(question)
            return len(replies) >= number and not replies[number - 1].streaming and replies[number - 1]

        return await self.until(finished, timeout=timeout)

    async def connected(self, *, timeout=None):
        await self.until(lambda: self.transport.connected, timeout=timeout)

    async def settled(self):
        """Waits until all that was sent to the app is acknowledged or given up."""
        await self.until(lambda: all(one.acknowledged or one.failed for one in self.transport.deliveries))

    async def until(self, condition, *, timeout=None):
        """Returns the condition's first true value. If it watches more than Slack, call `changed`."""
        try:
            async with asyncio.timeout(timeout or self.timeout):
                while not (result := condition()):
                    await self._change.wait()
        except TimeoutError:
            calls = [(call.method, call.error) for call in self.calls[-10:]]
            texts = [message.text[:80] for message in self.shown[-5:]]
            raise AssertionError(f"Waited in vain. Last calls: {calls}. Last posts: {texts}.") from None
        return result

    def changed(self):
        self._change.set()
        self._change = asyncio.Event()

    def next_id(self, prefix):
        return f"{prefix}{next(self._numbers):08d}"

    def next_ts(self):
        self._last_ts = max(self._last_ts + 1, time.time_ns() // 1_000)
        return f"{self._last_ts // 10**6}.{self._last_ts % 10**6:06d}"
