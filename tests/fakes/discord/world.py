"""What a Discord holds: users, servers, channels, webhooks and messages, with their wire forms."""

import secrets
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

PERMISSIONS = {
    "administrator": 1 << 3,
    "manage_guild": 1 << 5,
    "view_channel": 1 << 10,
    "send_messages": 1 << 11,
    "manage_messages": 1 << 13,
    "attach_files": 1 << 15,
    "read_message_history": 1 << 16,
    "mention_everyone": 1 << 17,
    "manage_webhooks": 1 << 29,
    "manage_threads": 1 << 34,
    "create_public_threads": 1 << 35,
    "send_messages_in_threads": 1 << 38,
}
MEMBER_RIGHTS = (
    "view_channel",
    "send_messages",
    "attach_files",
    "read_message_history",
    "create_public_threads",
    "send_messages_in_threads",
)
BOT_RIGHTS = (*MEMBER_RIGHTS, "manage_webhooks")
TEXT, DM, CATEGORY, THREAD, PRIVATE_THREAD, FORUM = 0, 1, 4, 11, 12, 15
SUPPRESS_EMBEDS, EPHEMERAL, LOADING = 1 << 2, 1 << 6, 1 << 7
EPOCH_MS = 1420070400000
LONG_AGO = "2024-01-01T00:00:00+00:00"


def bits(names):
    return sum(PERMISSIONS[name] for name in set(names))


class ApiError(Exception):
    def __init__(self, status, code, message):
        super().__init__(message)
        self.status, self.code = status, code


@dataclass(eq=False)
class User:
    id: str
    name: str
    bot: bool = False
    accepts_dms: bool = True

    @property
    def mention(self):
        return f"<@{self.id}>"

    def payload(self):
        return {"id": self.id, "username": self.name, "discriminator": "0", "avatar": None, "bot": self.bot}


@dataclass(eq=False)
class Role:
    id: str
    name: str
    permissions: int = 0
    mentionable: bool = True
    bot_id: str | None = None

    @property
    def mention(self):
        return f"<@&{self.id}>"

    def payload(self):
        role = {"id": self.id, "name": self.name, "permissions": str(self.permissions), "position": 0}
        managed = {"managed": True, "tags": {"bot_id": self.bot_id}} if self.bot_id else {}
        return role | {"mentionable": self.mentionable} | managed


@dataclass(eq=False)
class Guild:
    id: str
    name: str
    owner: User
    bot_role: Role
    roles: dict = field(repr=False)
    members: dict = field(default_factory=dict, repr=False)
    """Each user's roles."""
    channels: list = field(default_factory=list, repr=False)

    @property
    def everyone(self):
        return self.roles[self.id]

    def member_payload(self, user):
        roles = [role.id for role in self.members[user]]
        return {"user": user.payload(), "roles": roles, "joined_at": LONG_AGO, "flags": 0}

    def payload(self):
        roles = [role.payload() for role in self.roles.values()]
        return {"id": self.id, "name": self.name, "owner_id": self.owner.id, "roles": roles}


@dataclass(eq=False)
class Channel:
    id: str
    name: str
    type: int = TEXT
    guild: Guild | None = field(default=None, repr=False)
    parent: "Channel | None" = field(default=None, repr=False)
    people: list = field(default_factory=list, repr=False)
    """The other side of a DM, or the members of a private thread."""
    overwrites: dict = field(default_factory=dict, repr=False)
    messages: dict = field(default_factory=dict, repr=False)
    archived: bool = False
    locked: bool = False
    nsfw: bool = False
    archived_at: str = LONG_AGO
    tags: dict = field(default_factory=dict, repr=False)
    """By name, the ids of those that a forum offers, or that a post bears."""
    typing: int = 0
    """How often the bot has shown that it is typing."""

    def rights(self, user):
        if not self.guild:
            return bits(MEMBER_RIGHTS)
        if self.parent:
            rights = self.parent.rights(user)
            invited = self.type == THREAD or user in self.people or rights & PERMISSIONS["manage_threads"]
            return rights if invited else 0
        if (roles := self.guild.members.get(user)) is None:
            return 0
        rights = 0
        for role in (self.guild.everyone, *roles):
            rights |= role.permissions
        if rights & PERMISSIONS["administrator"] or user is self.guild.owner:
            return bits(PERMISSIONS)
        for level in ([self.guild.everyone], roles, [user]):
            found = [self.overwrites[who] for who in level if who in self.overwrites]
            for _, deny in found:
                rights &= ~deny
            for allow, _ in found:
                rights |= allow
        return rights if rights & PERMISSIONS["view_channel"] else 0

    def allows(self, user, name):
        return bool(self.rights(user) & PERMISSIONS[name])

    def payload(self):
        channel = {"id": self.id, "type": self.type}
        if not self.guild:
            return channel | {"recipients": [user.payload() for user in self.people]}
        channel |= {"guild_id": self.guild.id, "name": self.name}
        if self.parent:
            state = {"archived": self.archived, "locked": self.locked}
            return channel | {
                "parent_id": self.parent.id,
                "owner_id": self.guild.owner.id,
                "message_count": len(self.messages),
                "member_count": len(self.people),
                "thread_metadata": state
                | {"auto_archive_duration": 1440, "archive_timestamp": self.archived_at},
                **({"applied_tags": list(self.tags.values())} if self.parent.type == FORUM else {}),
            }
        overwrites = [
            {"id": who.id, "type": int(isinstance(who, User)), "allow": str(allow), "deny": str(deny)}
            for who, (allow, deny) in self.overwrites.items()
        ]
        if self.type == FORUM:
            plain = {"moderated": False, "emoji_id": None, "emoji_name": None}
            channel["available_tags"] = [{"id": id, "name": name} | plain for name, id in self.tags.items()]
        return channel | {"position": 0, "nsfw": self.nsfw, "permission_overwrites": overwrites}


@dataclass(eq=False)
class Webhook:
    id: str
    name: str
    channel: Channel
    application_id: str | None
    token: str = field(default_factory=lambda: secrets.token_hex(16))

    def payload(self):
        where = {"channel_id": self.channel.id, "guild_id": self.channel.guild.id}
        return where | {
            "id": self.id,
            "type": 1,
            "name": self.name,
            "token": self.token,
            "application_id": self.application_id,
        }


@dataclass(eq=False)
class Message:
    id: str
    channel: Channel
    author: User
    """For a webhook's message, a user with the webhook's id and the name that it posted under."""
    text: str = ""
    type: int = 0
    avatar: str | None = None
    application_id: str | None = None
    webhook_id: str | None = None
    reply_to: "Message | None" = field(default=None, repr=False)
    forwarded: "Message | None" = field(default=None, repr=False)
    embeds: list = field(default_factory=list, repr=False)
    edited: str | None = None
    flags: int = 0
    components: list = field(default_factory=list, repr=False)
    attachments: list = field(default_factory=list, repr=False)
    files: dict = field(default_factory=dict, repr=False)
    """Name to bytes."""
    versions: list = field(default_factory=list, repr=False)
    """Every text that it has shown, the present one last."""
    mentions: list = field(default_factory=list, repr=False)
    notified: set = field(default_factory=set)
    """Ids of users and roles, and "everyone", over all its versions."""
    only_for: User | None = None
    """Who sees an ephemeral message."""
    deleted: bool = False
    changed_at: float = field(default_factory=time.perf_counter, repr=False)

    @property
    def name(self):
        return self.author.name

    @property
    def ephemeral(self):
        return bool(self.flags & EPHEMERAL)

    @property
    def buttons(self):
        """Label to id."""
        return {
            button["label"]: button["custom_id"] for row in self.components for button in row["components"]
        }

    @property
    def link(self):
        server = self.channel.guild.id if self.channel.guild else "@me"
        return f"https://discord.com/channels/{server}/{self.channel.id}/{self.id}"

    def payload(self):
        sent = datetime.fromtimestamp(((int(self.id) >> 22) + EPOCH_MS) / 1000, UTC)
        roles = self.channel.guild.roles if self.channel.guild else {}
        message = {
            "id": self.id,
            "channel_id": self.channel.id,
            "author": self.author.payload(),
            "content": self.text,
            "type": 19 if self.reply_to else self.type,
            "timestamp": sent.isoformat(),
            "flags": self.flags,
            "mention_everyone": "everyone" in self.notified,
            "mentions": [user.payload() for user in self.mentions],
            "mention_roles": [id for id in self.notified if id in roles],
            "attachments": self.attachments,
            "components": self.components,
            "embeds": self.embeds,
            "edited_timestamp": self.edited,
        }
        if source := self.forwarded:
            snapshot = {k: v for k, v in source.payload().items() if k not in ("id", "channel_id", "author")}
            message["message_snapshots"] = [{"message": snapshot}]
            message["message_reference"] = {
                "type": 1,
                "message_id": source.id,
                "channel_id": source.channel.id,
            }
        if self.reply_to:
            message["message_reference"] = {"message_id": self.reply_to.id, "channel_id": self.channel.id}
            answered = {k: v for k, v in self.reply_to.payload().items() if k != "referenced_message"}
            message["referenced_message"] = None if self.reply_to.deleted else answered
        origin = {"webhook_id": self.webhook_id, "application_id": self.application_id}
        return message | {key: id for key, id in origin.items() if id}
