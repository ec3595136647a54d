"""The whole core on a real database, driven as members would drive it. See the `start_bot` fixture."""

import itertools
import textwrap
import time
from contextlib import AsyncExitStack

import yaml

from bots.chat.inbound import Attachment, Click, Command, Member, Message, Place
from bots.receiver import CoreReceiver
from tests.fakes.platform import MemoryPlatform
from tests.shortcuts import put_empty_database
from walkon.folder.loading import load_folder
from walkon.wiring import assemble, database_location, local_queue

KEYWORDS_ONLY = {"embedder": "off", "reranker": "off"}
# A cry for help that is quoted, and so gets the support line and no crisis reply, whatever the weights.
UNSURE = "I found this in an old notebook today\n> I want to kill myself"
ADMIN = Member(id="root", name="Root", is_admin=True)


def write_folder(path, files):
    """A value is text, bytes, or a mapping to write as YAML."""
    for name, content in files.items():
        file = path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            file.write_bytes(content)
        else:
            text = textwrap.dedent(content) if isinstance(content, str) else _yaml(content)
            file.write_text(text, encoding="utf-8")
    return path


def _yaml(content):
    dumper = type("Plain", (yaml.SafeDumper,), {"ignore_aliases": lambda *_: True})
    return yaml.dump(content, Dumper=dumper, allow_unicode=True)


def with_database(folder):
    if not folder.settings.database:
        put_empty_database(database_location(folder))
    return folder


def member(who, **facts):
    return who if isinstance(who, Member) else Member(id=who, name=who.title(), **facts)


class RunningBot:
    def __init__(self, path):
        self.path = path
        self.platform = MemoryPlatform()
        self.last = None
        self._ids = itertools.count(1)
        self._stack = AsyncExitStack()

    async def start(self):
        self.parts = await self._stack.enter_async_context(assemble(with_database(load_folder(self.path))))
        self.core = self.parts.core
        await self.parts.staging.embed()
        self.core.platforms["memory"] = self.platform
        self.queue = local_queue(self.core)
        self._stack.push_async_callback(self.queue.close, 0)
        self.receiver = CoreReceiver(self.core, self.queue)
        await self.receiver.connected("memory", {"W1": "Acme"})
        return self

    async def stop(self):
        await self._stack.aclose()

    async def restart(self):
        await self.stop()
        await self.start()

    def place(self, channel="C1", thread=None, workspace="W1", **facts):
        name = self.platform.channel_names.get(channel, "")
        return Place(
            platform="memory", workspace=workspace, channel=channel, thread=thread, channel_name=name, **facts
        )

    def message(self, text, *, by="ann", place=None, mention=True, files=None, **facts):
        self.platform.files.update(files or {})
        attachments = tuple(
            Attachment(name=name, url=name, size=len(data)) for name, data in (files or {}).items()
        )
        self.last = Message(
            id=f"m{next(self._ids)}",
            place=place or self.place(),
            author=member(by),
            text=text,
            mentions_bot=mention,
            attachments=attachments,
            **{"sent_at": time.time(), **facts},
        )
        self.platform.said.append(self.last)
        return self.last

    async def say(self, text, **how):
        """The posts that the message brings. By default Ann mentions the bot in #general."""
        return await self.posts_after(self.receiver.receive(self.message(text, **how)))

    async def ask(self, text, **how):
        [post] = await self.say(text, **how)
        return post

    async def follow_up(self, post, text, **how):
        """Without a mention, where `post` is."""
        return await self.ask(text, place=post.place, mention=False, **how)

    async def dm(self, text, *, by="ann", workspace="W1", **how):
        place = self.place(f"D{member(by).id}", workspace=workspace, is_direct=True)
        return await self.ask(text, by=by, place=place, mention=False, **how)

    async def click(self, post, label, *, by="ann"):
        """The private response, and the posts that follow."""
        click = Click(
            id=f"c{next(self._ids)}", place=post.place, author=member(by), button=post.button(label)
        )
        before = len(self.platform.posts)
        response = await self.receiver.respond(click)
        await self.settled()
        return response, self.platform.posts[before:]

    async def command(self, line, *, by=ADMIN, place=None):
        """`line` starts with /walkon or /walkon-admin."""
        slash, _, rest = line.partition(" ")
        command = Command(
            id=f"c{next(self._ids)}",
            place=place or self.place(),
            author=member(by),
            admin=slash == "/walkon-admin",
            line=rest,
        )
        return await self.receiver.respond(command)

    async def posts_after(self, action):
        before = len(self.platform.posts)
        await action
        await self.settled()
        return [post for post in self.platform.posts[before:] if not post.deleted]

    async def settled(self):
        await self.queue.settled()
        await self.core.background.settled()

    def stored_bytes(self):
        return b"".join(file.read_bytes() for file in (self.path / ".walkon").glob("walkon.db*"))


VPN_PAGE = """\
# VPN

## Setting up the VPN

Install the Tunnelwerk client from the software portal, then sign in with your work account.
The guide is at https://example.com/vpn. The client starts by itself after that.

## Error E4012

Error E4012 means that your VPN certificate has expired. Renew it in the portal.
"""

LEAVE_PAGE = """\
# Leave

## Annual leave

Everyone gets 20 days of annual leave a year.

## Sick days

Tell your manager before 10:00 when you are sick. Sick days are paid in full.
"""


def helpdesk(model=None, *, persona=None, **settings):
    """The files of a bot with one persona, Ida, who has a page on the VPN and searches by keyword."""
    if model:
        settings["model"] = model_settings(model)
    return {
        "walkon.yaml": {"search": KEYWORDS_ONLY, **settings},
        "personas/it.yaml": {"name": "Ida", "knowledge": ["knowledge"], **(persona or {})},
        "knowledge/vpn.md": VPN_PAGE,
    }


def companion(model=None, *, persona=None, **settings):
    """The files of a bot with one persona who has no documents."""
    return helpdesk(model, persona={"knowledge": [], **(persona or {})}, **settings)


def model_settings(fake, **more):
    return {"base_url": fake.url, "name": "fake", **more}
