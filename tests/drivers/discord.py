"""The driver for the loopback Discord."""

import re

from tests.drivers.chat import Chat, Seen
from tests.fakes.discord.server import FakeDiscord

_SUBTEXT = "-# "


class DiscordChat(Chat):
    name = "discord"

    async def __aenter__(self):
        self.fake = await FakeDiscord().__aenter__()
        self.workspace = self.fake.add_guild("Acme")
        self._expected = set()
        self.furnish()
        return self

    async def __aexit__(self, *error):
        await self.fake.__aexit__(*error)
        assert self.fake.violations == []

    @property
    def settings(self):
        return {"api_url": self.fake.api_url}

    @property
    def secrets(self):
        return {"DISCORD_TOKEN": self.fake.token}

    @property
    def connected(self):
        return self.fake.gateway.connected and self.fake.commands

    def add_channel(self, name, workspace=None, **traits):
        return self.fake.add_channel(workspace or self.workspace, name, **traits)

    def add_private_channel(self, name, *members):
        channel = self.add_channel(name)
        self.fake.overwrite(channel, self.workspace.everyone, deny=["view_channel"])
        for member in (self.fake.bot, *members):
            self.fake.overwrite(channel, member, allow=["view_channel"])
        return channel

    def add_member(self, name, workspace=None, **traits):
        return self.fake.add_member(workspace or self.workspace, name, **traits)

    def add_workspace(self, name):
        return self.fake.add_guild(name)

    def add_group(self, *members):
        role = self.fake.add_role(self.workspace, "Helpers")
        for member in members:
            self.workspace.members[member].append(role)
        return role.id

    def lock_out(self, channel):
        self.fake.overwrite(channel, self.fake.bot, deny=["send_messages"])

    def forbid_own_names(self):
        self.fake.overwrite(self.general, self.fake.bot, deny=["manage_webhooks"])

    def close_dms(self, member):
        member.accepts_dms = False

    def mentions(self, member, group):
        return f"@everyone @here {member.mention} <@!{member.id}> <@&{group}> <!channel>"

    def mention_of(self, member):
        return member.mention

    def picked(self, channel, member, group):
        """What typing # or @ and choosing from the list puts into a command."""
        return f"<#{channel.id}>", member.mention, f"<@&{group}>"

    def thread_of(self, message):
        return self.fake.thread_of(message) or message.author.open_thread(message)

    def link(self, message):
        return message.link

    def send(self, text, where=None, *, by=None, mention=False, markup=False, **how):
        by = by or self.ana
        return self._heard((by.ask if mention else by.say)(where or self.general, text, **how))

    def forward(self, text):
        """The options of a message that forwards one from another channel."""
        return {"forwarded": self.admin.say(self.add_channel("elsewhere"), text)}

    def card(self, title, field, value):
        """The options of a message that is an alert."""
        return {"embeds": [{"type": "rich", "title": title, "fields": [{"name": field, "value": value}]}]}

    def add_workflow(self, name):
        """With the id that `allow_bots` takes."""
        workflow = self.add_member(name, bot=True)
        return workflow, workflow.id

    def rewrite_as_mention(self, message, text):
        self._expected.add(("receive", message.id, text))
        message.author.edit(message, f"{self.fake.bot.mention} {text}")

    def rewrite(self, message, text):
        self._expected.add(self.bot.anew("changed", message.id))
        message.author.edit(message, text)

    async def tag(self, post, *names):
        self._expected.add(self.bot.anew("changed", post.id))
        return await self._exchange(lambda: self.fake.tag(post, *names))

    async def delete_channel(self, channel):
        """Or a thread."""
        self._expected.add(("emptied", channel.id))
        if channel.parent and channel.id in channel.messages:
            self._expected.add(("deleted", channel.id))
        return await self._exchange(lambda: self.fake.delete_channel(channel))

    async def post(self, forum, title, text, *, by=None):
        return await self._exchange(lambda: self._heard((by or self.ana).post(forum, title, text)))

    def press(self, post, label, *, by=None):
        return self._answered((by or self.ana).click(post.raw, label))

    def acknowledged(self, interaction):
        return interaction.acknowledged_after is not None

    def look(self, message):
        lines = message.text.split("\n")
        by_webhook = message.author is not self.fake.bot
        header = None if by_webhook else re.fullmatch(r"\*\*([^*]+)\*\*", lines[0])
        if header and header[1] in self.bot.persona_names:
            del lines[0]
        else:
            header = None
        return Seen(
            speaker=header[1] if header else message.name,
            own_name=not header,
            text="\n".join(line for line in lines if not line.startswith(_SUBTEXT)),
            small_print="\n".join(line[len(_SUBTEXT) :] for line in lines if line.startswith(_SUBTEXT)),
            buttons=tuple(message.buttons),
            avatar=message.avatar,
            where=message.channel,
            only_for=message.only_for,
            notified=frozenset(message.notified),
            versions=tuple(message.versions),
            raw=message,
        )

    def type_command(self, line, where, by, arguments):
        return self._answered(by.command(where, line, **arguments))

    def _shortcut(self, message, label, by):
        return self._answered(by.shortcut(message, label))

    def _submit(self, opened, values):
        return self._answered(opened.user.submit(opened, **values))

    def remove(self, message):
        self._expected.add(("deleted", message.id))
        self.fake.delete(message)

    def _heard(self, message):
        self._expected.add(("receive", message.id))
        return message

    def _answered(self, interaction):
        self._expected.add(("answer", interaction.id))
        return interaction

    async def taken_in(self):
        expected, self._expected = self._expected, set()
        await self.bot.until_done(expected)
