"""The driver for the loopback Slack."""

import html
from typing import Any, NamedTuple

from bots.commands.catalog import MENU
from tests.drivers.chat import Chat, Seen
from tests.fakes.slack.server import FakeSlack


class Thread(NamedTuple):
    parent: Any
    ts: str


class SlackChat(Chat):
    name = "slack"

    async def __aenter__(self):
        self.fake = await FakeSlack().__aenter__()
        self.workspace = self.fake.workspace
        self._expected = set()
        self.furnish()
        return self

    async def __aexit__(self, *error):
        await self.fake.__aexit__(*error)

    @property
    def settings(self):
        return {"api_url": self.fake.api_url}

    @property
    def secrets(self):
        return {"SLACK_BOT_TOKEN": self.fake.bot_token, "SLACK_APP_TOKEN": self.fake.app_token}

    @property
    def connected(self):
        return self.fake.transport.connected

    def add_channel(self, name, workspace=None, **traits):
        return (workspace or self.workspace).add_channel(name, **traits)

    def add_private_channel(self, name, *members):
        return self.add_channel(name, private=True, members=list(members))

    def add_member(self, name, workspace=None, **traits):
        return (workspace or self.workspace).add_member(name, **traits)

    def add_workspace(self, name):
        return self.fake.add_workspace(name)

    def add_group(self, *members):
        return self.workspace.add_group(*members)

    def lock_out(self, channel):
        channel.has_bot = False

    def forbid_own_names(self):
        self.workspace.scopes.remove("chat:write.customize")

    def close_dms(self, member):
        """A Slack member cannot close them, but the app can lack the right to open one."""
        member.workspace.scopes.remove("im:write")

    def mentions(self, member, group):
        return f"<!channel> <!here> <!everyone> <@{member.id}> <!subteam^{group}> @everyone @channel"

    def mention_of(self, member):
        return f"<@{member.id}>"

    def picked(self, channel, member, group):
        return f"#{channel.name}", f"@{member.name}", "@helpers"

    def thread_of(self, message):
        return Thread(message.channel, message.thread or message.ts)

    def link(self, message):
        site = message.channel.workspace.name.lower()
        return f"https://{site}.slack.com/archives/{message.channel.id}/p{message.ts.replace('.', '')}"

    def send(self, text, where=None, *, by=None, mention=False, **how):
        by, where = by or self.ana, where or self.general
        channel, thread = where if isinstance(where, Thread) else (where, None)
        return (by.mention if mention else by.say)(channel, text, thread=thread, **how)

    def forward(self, text):
        shared = {"is_share": True, "author_name": "Olga", "text": html.escape(text, quote=False)}
        return {"attachments": [shared | {"footer": "Posted in #elsewhere", "fallback": "[today] Olga"}]}

    def card(self, title, field, value):
        return {"attachments": [{"title": title, "fields": [{"title": field, "value": value}]}]}

    def add_workflow(self, name):
        workflow = self.add_member(name, workflow=True)
        return workflow, f"B{workflow.id}"

    def rewrite_as_mention(self, message, text):
        message.author.edit(message, f"<@{self.workspace.bot}> {text}")

    def rewrite(self, message, text):
        message.author.edit(message, text)

    def press(self, post, label, *, by=None):
        return self._answered((by or self.ana).click(post.raw, label))

    def acknowledged(self, interaction):
        return interaction.delivery.acknowledged

    def look(self, message):
        speaker = message.speaker
        # A stream has no blocks until it ends, so its header is a bold first line.
        first, _, rest = message.text.partition("\n\n")
        in_text = not message.header and first.strip("*") in self.bot.persona_names and first[:2] == "**"
        return Seen(
            speaker=first.strip("*") if in_text else speaker,
            own_name=not in_text and speaker == message.name,
            text=html.unescape(rest if in_text else message.text),
            small_print=html.unescape(message.footer),
            buttons=tuple(message.buttons),
            avatar=message.icon,
            where=Thread(message.channel, message.thread) if message.thread else message.channel,
            only_for=message.only_for,
            notified=frozenset(message.notified),
            versions=tuple(message.history),
            raw=message,
        )

    def type_command(self, line, where, by, arguments):
        return self._answered(by.command(where, " ".join([line, *arguments.values()])))

    def _shortcut(self, message, label, by):
        name = next(shortcut.name for shortcut in MENU.shortcuts if shortcut.label == label)
        return self._answered(by.shortcut(message, name))

    def _submit(self, opened, values):
        files = [values.pop(name) for name, value in list(values.items()) if isinstance(value, tuple)]
        return self._answered(opened.member.submit(opened.modal, values, file=next(iter(files), None)))

    def remove(self, message):
        message.channel.remove(message)

    def _answered(self, interaction):
        self._expected.add(("answer", interaction.trigger))
        return interaction

    async def taken_in(self):
        expected, self._expected = self._expected, set()
        await self.fake.settled()
        await self.bot.until_done(expected)
