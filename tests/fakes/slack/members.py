"""What a member can do. Each action returns at once; its events travel in the background."""

import html
import mimetypes
import re
from dataclasses import dataclass, field
from typing import Any

from adapters.slack.manifest import manifest
from bots.chat.menu import Menu
from tests.fakes.slack.messages import Interaction, Message

_ESCAPING_COMMANDS = {
    command["command"]
    for command in manifest(Menu(commands=()))["features"]["slash_commands"]
    if command["should_escape"]
}


@dataclass(eq=False, kw_only=True)
class Member:
    id: str
    name: str
    workspace: Any = field(repr=False)
    admin: bool = False
    guest: bool = False
    outsider: bool = False
    bot: bool = False
    workflow: bool = False
    """Posts with a bot id and no user."""
    deactivated: bool = False

    @property
    def team(self):
        return "TOUTSIDE" if self.outsider else self.workspace.id

    @property
    def direct(self):
        """The DM with the app."""
        return self.workspace.direct_with(self)

    def json(self):
        return {
            "id": self.id,
            "team_id": self.team,
            "name": self.name.lower(),
            "profile": {"display_name": self.name},
            "is_admin": self.admin,
            "is_restricted": self.guest,
            "is_bot": self.bot,
            "deleted": self.deactivated,
        }

    def say(self, channel, text, *, thread=None, files=None, markup=False, **parts):
        """`text` is as typed, or with `markup` as Slack encodes it. `files` maps names to bytes.

        `thread` is any message in the thread, or the opening post's ts.
        `parts` are `blocks`, `attachments` and `through_app`.
        """
        if isinstance(thread, Message):
            thread = thread.thread or thread.ts
        message = Message(
            ts=self.workspace.slack.next_ts(),
            channel=channel,
            thread=thread,
            author=self,
            name=self.name,
            fallback=text if markup else html.escape(text, quote=False),
            files=[self._upload(name, content) for name, content in (files or {}).items()],
            **parts,
        )
        channel.add(message)
        return message

    def mention(self, channel, text, *, markup=False, **options):
        text = text if markup else html.escape(text, quote=False)
        return self.say(channel, f"<@{self.workspace.bot}> {text}", markup=True, **options)

    def reply(self, message, text, **options):
        return self.say(message.channel, text, thread=message, **options)

    def dm(self, text, **options):
        return self.say(self.direct, text, **options)

    def edit(self, message, text):
        before, message.fallback = message.json(), text
        return message.channel.announce_edit(message, before)

    def react(self, message, name):
        """The app does not subscribe to reactions, and so gets no event."""
        message.reacted.setdefault(name, []).append(self.id)

    def delete(self, message):
        return message.channel.remove(message)

    def command(self, channel, line):
        """`line` is like "/walkon ask where is the office". @Name and #name count as picked from the list."""
        command, _, text = line.partition(" ")
        text = html.escape(text, quote=False)
        if command in _ESCAPING_COMMANDS:
            text = re.sub(r"(?<!\S)(?:[@#]|https?://)\S+", lambda word: self.workspace.picked(word[0]), text)
        interaction = self._interaction(channel)
        payload = {
            "command": command,
            "text": text,
            "team_id": self.workspace.id,
            "user_id": self.id,
            "channel_id": channel.id,
            "channel_name": channel.name,
            "trigger_id": interaction.trigger,
            "response_url": interaction.response_url,
        }
        interaction.delivery = self.workspace.slack.transport.send("slash_commands", payload)
        return interaction

    def click(self, message, label):
        assert message.only_for in (None, self), "A member cannot see another's ephemeral message."
        button = message.buttons[label]
        container = {
            "type": "message",
            "message_ts": message.ts,
            "channel_id": message.channel.id,
            "is_ephemeral": message.ephemeral,
            **({"thread_ts": message.thread} if message.thread else {}),
        }
        return self._act(
            "block_actions",
            message.channel,
            message,
            container=container,
            actions=[{"type": "button", "action_id": button, "block_id": "row", "value": button}],
        )

    def shortcut(self, message, name):
        return self._act("message_action", message.channel, message, callback_id=name)

    def submit(self, modal, values=None, *, file=None):
        """Fields left out keep what they start with. `file` is (name, bytes)."""
        typed, state = modal.fields | (values or {}), {}
        assert typed.keys() == modal.fields.keys(), "The form has no such field."
        for block in modal.view["blocks"]:
            kind, name = block["element"]["type"], block["element"]["action_id"]
            if kind == "file_input":
                entry = {"files": [self._upload(*file).json()] if file else []}
            else:
                entry = {"value": typed[name] or None}
            assert block.get("optional") or any(entry.values()), f"The field {name} is required."
            state[block["block_id"]] = {name: {"type": kind, **entry}}
        view = {**modal.view, "id": modal.id, "state": {"values": state}}
        return self._act("view_submission", self.direct, None, view=view)

    def _act(self, kind, channel, message, **details):
        interaction = self._interaction(channel, message)
        payload = {
            "type": kind,
            "team": {"id": self.workspace.id},
            "user": {"id": self.id, "team_id": self.team},
            "trigger_id": interaction.trigger,
            **details,
        }
        if message:
            payload["channel"] = {"id": channel.id, "name": channel.name}
            payload["response_url"] = interaction.response_url
            if not message.ephemeral:
                payload["message"] = message.json()
        interaction.delivery = self.workspace.slack.transport.send("interactive", payload)
        return interaction

    def _interaction(self, channel, message=None):
        slack = self.workspace.slack
        trigger = slack.next_id("trigger")
        slack.interactions[trigger] = Interaction(
            member=self,
            channel=channel,
            message=message,
            trigger=trigger,
            response_url=f"{slack.origin}/respond/{trigger}",
            seen=len(slack.shown),
        )
        return slack.interactions[trigger]

    def _upload(self, name, content):
        media_type = mimetypes.guess_type(name)[0] or "text/plain"
        return self.workspace.add_file(name, content, media_type)
