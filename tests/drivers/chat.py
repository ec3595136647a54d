"""What a member can do and see, in the same words on every platform."""

from dataclasses import dataclass, field
from typing import Any

from bots.wording.lines import PlatformLines


@dataclass(frozen=True, kw_only=True)
class Seen:
    """One of the bot's messages, as it stood when it was looked at."""

    speaker: str
    text: str
    small_print: str = ""
    """Sources and notes."""
    buttons: tuple[str, ...] = ()
    own_name: bool = True
    """False: the speaker's name is only a header, in a message under the bot's."""
    avatar: str | None = None
    where: Any = None
    """A channel, a thread or a DM: a place to `say` something."""
    only_for: Any = None
    """Who sees an ephemeral message."""
    notified: frozenset = frozenset()
    versions: tuple[str, ...] = ()
    """Every text that it has shown."""
    raw: Any = field(default=None, repr=False, compare=False)
    """The fake's own message."""


class Exchange(list):
    """The posts that an action brought. `cause` is the fake's message or interaction."""

    def __init__(self, posts, cause):
        super().__init__(posts)
        self.cause = cause

    @property
    def one(self):
        assert len(self) == 1, f"Expected one post, not {list(self)}"
        return self[0]

    def at(self, where):
        return Exchange((post for post in self if post.where == where), self.cause)

    @property
    def text(self):
        return "\n".join(post.text for post in self)


class Chat:
    """A workspace with #general, the member Ana and the admin Olga. Left out, `by` is Ana.

    Awaited actions return once the bot has nothing left to do, so an empty Exchange means silence.
    `send`, `press`, `type_command` and `remove` do not wait, for tests that hold the model.
    """

    bot = None

    def furnish(self):
        self.general = self.add_channel("general")
        self.ana, self.admin = self.add_member("Ana"), self.add_member("Olga", admin=True)

    @property
    def posts(self):
        return [self.look(message) for message in self.fake.shown if not message.deleted]

    def again(self, post):
        return self.look(post.raw)

    async def say(self, text, where=None, *, by=None, mention=False, **how):
        return await self._exchange(lambda: self.send(text, where, by=by, mention=mention, **how))

    async def ask(self, text, where=None, **how):
        return await self.say(text, where, mention=True, **how)

    async def dm(self, text, *, by=None, **how):
        return await self.say(text, (by or self.ana).direct, by=by, **how)

    async def click(self, post, label, *, by=None):
        return await self._exchange(lambda: self.press(post, label, by=by))

    async def command(self, line, where=None, /, *, by=None, **arguments):
        """`/walkon-admin` is the admin's unless `by` says otherwise. Give arguments in their order."""
        by = by or (self.admin if line.startswith("/walkon-admin") else self.ana)
        return await self._exchange(lambda: self.type_command(line, where or self.general, by, arguments))

    async def shortcut(self, message, label, *, by=None):
        return await self._exchange(lambda: self._shortcut(message, label, by or self.admin))

    async def submit(self, opened, /, **values):
        """Fills in the form that an Exchange opened. A file is (name, bytes)."""
        assert opened.cause.modal, f"No form was opened: {list(opened)}"
        return await self._exchange(lambda: self._submit(opened.cause, values))

    async def edit_to_mention(self, message, text):
        return await self._exchange(lambda: self.rewrite_as_mention(message, text))

    async def edit(self, message, text):
        return await self._exchange(lambda: self.rewrite(message, text))

    async def delete(self, message):
        return await self._exchange(lambda: self.remove(message))

    async def until_shown(self, text):
        return await self.fake.until(lambda: next((post for post in self.posts if text in post.text), None))

    async def settled(self):
        await self.taken_in()
        await self.bot.idle()

    async def _exchange(self, act):
        before = set(self.fake.shown)
        cause = act()
        await self.settled()
        new = (message for message in self.fake.shown if message not in before and not message.deleted)
        exchange = Exchange(map(self.look, new), cause)
        # On a busy machine the moment for opening a form can pass, and a button is offered instead.
        if exchange.text == PlatformLines().form_ready:
            return await self.click(exchange.one, exchange.one.buttons[0], by=exchange.one.only_for)
        return exchange
