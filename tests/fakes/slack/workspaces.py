"""Workspaces and their channels, and the events that these send."""

from dataclasses import dataclass, field
from typing import Any

from tests.fakes.slack.members import Member
from tests.fakes.slack.messages import Upload

_EVENT_TYPES = {"channels": "channel", "groups": "group", "im": "im"}


@dataclass(eq=False, kw_only=True)
class Channel:
    id: str
    name: str
    workspace: Any = field(repr=False)
    private: bool = False
    shared: bool = False
    archived: bool = False
    threads: bool = True
    streams: bool = True
    has_bot: bool = True
    members: list | None = None
    """None: everyone."""
    partner: Member | None = None
    """For a DM."""
    messages: list = field(default_factory=list, repr=False)
    """Without the ephemeral and the deleted ones."""
    statuses: dict = field(default_factory=dict)
    """By thread: what the app is shown to be doing."""

    @property
    def kind(self):
        return "im" if self.partner else "groups" if self.private else "channels"

    @property
    def member_ids(self):
        everyone = self.workspace.members.values()
        return [member.id for member in (everyone if self.members is None else self.members)]

    def json(self):
        if self.partner:
            return {"id": self.id, "is_im": True, "user": self.partner.id}
        return {
            "id": self.id,
            "name": self.name,
            "is_private": self.private,
            "is_ext_shared": self.shared,
            "is_archived": self.archived,
            "is_member": self.has_bot,
        }

    def add(self, message):
        self.messages.append(message)
        events = [message.json()]
        if self._mentions_bot(message):
            undocumented = ("subtype", "files", "attachments")
            copy = {key: value for key, value in events[0].items() if key not in undocumented}
            events.insert(0 if self.workspace.slack.mention_first else 1, {**copy, "type": "app_mention"})
        message.deliveries = self._announce(events)

    def announce_edit(self, message, before=None):
        edited = {**message.json(), "edited": {"ts": self.workspace.slack.next_ts()}}
        again = [{**edited, "type": "app_mention"}] if self._mentions_bot(message) else []
        return self._announce(
            [self._change("message_changed", message=edited, previous_message=before), *again]
        )

    def remove(self, message):
        message.deleted = True
        self.messages.remove(message)
        if any(other.thread == message.ts for other in self.messages):
            tombstone = {"type": "message", "subtype": "tombstone", "ts": message.ts, "hidden": True}
            return self._announce([self._change("message_changed", message=tombstone)])
        return self._announce([self._change("message_deleted", deleted_ts=message.ts)])

    def _change(self, subtype, **details):
        ts = self.workspace.slack.next_ts()
        return {"type": "message", "subtype": subtype, "hidden": True, "ts": ts, **details}

    def _mentions_bot(self, message):
        return self.partner is None and f"<@{self.workspace.bot}>" in message.fallback

    def _announce(self, events):
        workspace, deliveries = self.workspace, []
        for event in events if self.has_bot else ():
            is_message = event["type"] == "message"
            if (f"{self.kind}:history" if is_message else "app_mentions:read") not in workspace.scopes:
                continue
            event = {**event, "channel": self.id}
            if is_message:
                event["channel_type"] = _EVENT_TYPES[self.kind]
            payload = {
                "type": "event_callback",
                "team_id": event.get("team", workspace.id),
                "event_id": workspace.slack.next_id("Ev"),
                "authorizations": [{"team_id": workspace.id, "user_id": workspace.bot, "is_bot": True}],
                "is_ext_shared_channel": self.shared,
                "event": event,
            }
            deliveries.append(workspace.slack.transport.send("events_api", payload))
        return deliveries


class Workspace:
    def __init__(self, slack, name, scopes):
        self.slack = slack
        self.name = name
        self.scopes = set(scopes)
        self.id, self.bot, self.bot_id = slack.next_id("T"), slack.next_id("U"), slack.next_id("B")
        self.token = f"xoxb-{self.id}"
        self.app_token = self.signing_secret = None
        """Set them for an app of its own."""
        self.members, self.channels, self.groups = {}, {}, {}
        self._handles = {}

    def add_member(self, name, **traits):
        """Traits, which can be changed later: admin, guest, outsider, bot, workflow, deactivated."""
        member = Member(id=self.slack.next_id("U"), name=name, workspace=self, **traits)
        self.members[member.id] = member
        return member

    def add_channel(self, name, **traits):
        """Traits, which can be changed: private, shared, archived, threads, streams, has_bot, members."""
        channel = Channel(id=self.slack.next_id("C"), name=name, workspace=self, **traits)
        self.channels[channel.id] = channel
        return channel

    def add_group(self, *members, handle="helpers"):
        """Returns the user group's id."""
        group = self._handles[handle] = self.slack.next_id("S")
        self.groups[group] = [member.id for member in members]
        return group

    def picked(self, word):
        """An @name, a #name or an address, as Slack encodes it."""
        known = {f"@{one.name}": f"<@{one.id}|{one.name.lower()}>" for one in self.members.values()}
        known |= {f"#{one.name}": f"<#{one.id}|{one.name}>" for one in self.channels.values()}
        known |= {f"@{handle}": f"<!subteam^{group}|@{handle}>" for handle, group in self._handles.items()}
        return known.get(word, word if word[0] in "@#" else f"<{word}>")

    def add_file(self, name, content, media_type):
        key = self.slack.next_id("F")
        url = f"{self.slack.origin}/files-pri/{self.id}-{key}/download"
        file = Upload(id=key, name=name, content=content, media_type=media_type, url=url, workspace=self)
        self.slack.files[key] = file
        return file

    def direct_with(self, member):
        key = f"D{member.id[1:]}"
        if key not in self.channels:
            self.channels[key] = Channel(
                id=key, name="directmessage", workspace=self, partner=member, members=[member]
            )
        return self.channels[key]
