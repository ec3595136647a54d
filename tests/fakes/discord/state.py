"""The changes that both members and the bot can make, and the events that they cause."""

import asyncio
import mimetypes
import re
import time

from tests.fakes.discord.gateway import Gateway
from tests.fakes.discord.world import DM, EPOCH_MS, THREAD, Channel, Message, User

EVERYONE_ALLOWED = {"parse": ["users", "roles", "everyone"], "replied_user": True}


class State:
    token = "fake-discord-token"

    def __init__(self):
        self._last_id = 0
        self._waiters = set()
        self.origin = ""
        self.bot = User(self.new_id(), "Walkon", bot=True)
        self.application_id = self.new_id()
        self.message_content_intent = True
        self.users = {self.bot.id: self.bot}
        self.guilds, self.channels, self.webhooks, self.interactions = {}, {}, {}, {}
        self.uploads, self.nonces, self._direct = {}, {}, {}
        self.commands, self.shown, self.violations, self.watchers = [], [], [], []
        self.gateway = Gateway(self)

    def new_id(self):
        self._last_id = max(self._last_id + 1, (int(time.time() * 1000) - EPOCH_MS) << 22)
        return str(self._last_id)

    def changed(self):
        for waiter in self._waiters:
            waiter.set()

    async def until(self, condition, timeout=20):
        """The first true value of `condition()`, which is asked again whenever anything changes."""
        waiter = asyncio.Event()
        self._waiters.add(waiter)
        try:
            async with asyncio.timeout(timeout):
                while not (value := condition()):
                    waiter.clear()
                    await waiter.wait()
                return value
        except TimeoutError:
            raise AssertionError(f"Timed out. Shown: {self.shown[-5:]}; faults: {self.violations}") from None
        finally:
            self._waiters.discard(waiter)

    def direct_channel(self, user):
        if user not in self._direct:
            channel = self._direct[user] = Channel(self.new_id(), "", DM, people=[user])
            self.channels[channel.id] = channel
        return self._direct[user]

    def add_thread(self, parent, name, id=None, type=THREAD, people=()):
        thread = Channel(id or self.new_id(), name, type, parent.guild, parent, list(people))
        self.channels[thread.id] = thread
        parent.guild.channels.append(thread)
        self.gateway.announce("THREAD_CREATE", thread.payload() | {"newly_created": True}, thread)
        return thread

    def upload(self, name, content):
        id = self.new_id()
        self.uploads[id] = content
        url = f"{self.origin}/attachments/{id}"
        kind = {"content_type": mimetypes.guess_type(name)[0]}
        return {"id": id, "filename": name, "size": len(content), "url": url, "proxy_url": url} | kind

    def write(self, message, text, allowed):
        """Set a message's text, and work out whom it notifies."""
        message.text = text.strip()
        message.versions.append(message.text)
        message.changed_at = time.perf_counter()
        parse, guild = allowed.get("parse") or (), message.channel.guild

        def let_through(kind, pattern):
            named = [str(id) for id in allowed.get(kind) or ()]
            return [id for id in re.findall(pattern, text) if kind in parse or id in named]

        users = [self.users[id] for id in let_through("users", r"<@!?(\d+)>") if id in self.users]
        if message.reply_to and allowed.get("replied_user"):
            users.append(message.reply_to.author)
        message.mentions = list(dict.fromkeys(users))
        message.notified |= {user.id for user in users}
        if guild:
            roles = [guild.roles.get(id) for id in let_through("roles", r"<@&(\d+)>")]
            message.notified |= {role.id for role in roles if role and role.mentionable}
        # Whatever the author's rights: a server may well grant them.
        if "everyone" in parse and re.search("@(everyone|here)", text):
            message.notified.add("everyone")

    def attach(self, message, files):
        message.files |= files
        message.attachments = message.attachments + [self.upload(*file) for file in files.items()]

    def is_bots(self, message):
        return message.author is self.bot or message.application_id == self.application_id

    def publish(self, message: Message):
        channel = message.channel
        if not message.ephemeral:
            if channel.archived:
                channel.archived = False
                self.gateway.announce("THREAD_UPDATE", channel.payload(), channel)
            channel.messages[message.id] = message
            self.gateway.announce_message("MESSAGE_CREATE", message)
        if self.is_bots(message):
            self.shown.append(message)
        self._tell_watchers(message)
        return message

    def republish(self, message):
        if not message.ephemeral:
            self.gateway.announce_message("MESSAGE_UPDATE", message)
        self._tell_watchers(message)

    def delete(self, *messages):
        """Several at once are a moderator's bulk deletion."""
        channel = messages[0].channel
        for message in messages:
            message.deleted = True
            channel.messages.pop(message.id, None)
            if message in self.shown:
                self.shown.remove(message)
        where = {"channel_id": channel.id} | ({"guild_id": channel.guild.id} if channel.guild else {})
        if len(messages) > 1:
            self.gateway.announce("MESSAGE_DELETE_BULK", where | {"ids": [m.id for m in messages]}, channel)
        elif not messages[0].ephemeral:
            self.gateway.announce("MESSAGE_DELETE", where | {"id": messages[0].id}, channel)
        self.changed()

    def readable(self, message, intent=True):
        """The message's payload, blanked where the Message Content intent is needed and missing."""
        exempt = not message.channel.guild or message.author is self.bot or self.bot in message.mentions
        if exempt or (intent and self.message_content_intent):
            return message.payload()
        return message.payload() | {"content": "", "attachments": [], "components": [], "embeds": []}

    def _tell_watchers(self, message):
        if self.is_bots(message):
            for watcher in self.watchers:
                watcher(message)
        self.changed()
