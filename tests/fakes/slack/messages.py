"""Messages, files and modals, as a member sees them."""

import time
from dataclasses import dataclass, field
from typing import Any

from tests.fakes.slack import rules


@dataclass(eq=False, kw_only=True)
class Upload:
    id: str
    name: str
    content: bytes
    media_type: str
    url: str
    workspace: Any
    redirect: str | None = None
    """Where its address leads."""

    def json(self):
        return {
            "id": self.id,
            "name": self.name,
            "size": len(self.content),
            "mimetype": self.media_type,
            "url_private_download": self.url,
        }


@dataclass(eq=False, kw_only=True)
class Message:
    ts: str
    channel: Any = field(repr=False)
    thread: str | None = None
    author: Any = field(default=None, repr=False)
    """None: the app."""
    fallback: str = ""
    """The `text` argument."""
    blocks: list = field(default_factory=list)
    attachments: list = field(default_factory=list)
    through_app: str | None = None
    """The bot id of the app through which a person posted it."""
    name: str = ""
    """What Slack shows as the sender."""
    icon: str | None = None
    files: list = field(default_factory=list)
    metadata: dict | None = None
    only_for: Any = field(default=None, repr=False)
    """The member to whom an ephemeral message is shown."""
    unfurls: bool = False
    streaming: bool = False
    deleted: bool = False
    reactions: set = field(default_factory=set)
    """The app's."""
    reacted: dict = field(default_factory=dict)
    """By a reaction's name, the ids of the members who chose it."""
    history: list = field(default_factory=list, repr=False)
    """Each `text` that the app's message has had."""
    notified: set = field(default_factory=set)
    """User and group ids, `here`, `channel` and `everyone`, over all its versions."""
    changed_at: float = 0
    """By time.monotonic()."""
    deliveries: list = field(default_factory=list, repr=False)
    """The events that told the app of it."""

    @property
    def text(self):
        """The body, without header, sources, notes and buttons."""
        if not self.blocks:
            return self.fallback
        bodies = [block["text"] for block in self.blocks if block["type"] in ("markdown", "section")]
        return "\n".join(body if isinstance(body, str) else body["text"] for body in bodies)

    @property
    def header(self):
        """A bold name in small print above the body."""
        if self.blocks and self.blocks[0]["type"] == "context":
            first = self.blocks[0]["elements"][0]["text"]
            if first.startswith("*") and first.endswith("*"):
                return first[1:-1]
        return None

    @property
    def speaker(self):
        """Who a member would say wrote it."""
        return self.header or self.name

    @property
    def footer(self):
        """The small print under the body."""
        contexts = [block for block in self.blocks[1 if self.header else 0 :] if block["type"] == "context"]
        return "\n".join(element["text"] for block in contexts for element in block["elements"])

    @property
    def buttons(self):
        """Label to action id."""
        rows = [block["elements"] for block in self.blocks if block["type"] == "actions"]
        return {button["text"]["text"]: button["action_id"] for row in rows for button in row}

    @property
    def ephemeral(self):
        return self.only_for is not None

    @property
    def acknowledged(self):
        return all(delivery.acknowledged for delivery in self.deliveries)

    def record(self):
        self.history.append(self.text)
        self.notified |= rules.notified_by(self.fallback, self.blocks)
        self.changed_at = time.monotonic()

    def json(self, *, metadata=False):
        workspace = self.channel.workspace
        raw = {"type": "message", "ts": self.ts, "text": self.fallback or self.text}
        if self.author is None:
            raw |= {"bot_id": workspace.bot_id, "blocks": self.blocks}
            customised = self.name != workspace.slack.app_name
            raw |= (
                {"subtype": "bot_message", "username": self.name} if customised else {"user": workspace.bot}
            )
        else:
            raw |= {"user": self.author.id, "team": self.author.team}
            if self.author.bot:
                raw |= {"bot_id": f"B{self.author.id}", "bot_profile": {"name": self.author.name}}
            if self.author.workflow:
                del raw["user"]
                raw |= {"subtype": "bot_message", "bot_id": f"B{self.author.id}", "username": self.name}
            extras = {"blocks": self.blocks, "attachments": self.attachments, "bot_id": self.through_app}
            raw |= {"text": self.fallback} | {key: value for key, value in extras.items() if value}
        if self.thread or any(other.thread == self.ts for other in self.channel.messages):
            raw["thread_ts"] = self.thread or self.ts
        if replies := sum(other.thread == self.ts for other in self.channel.messages):
            raw["reply_count"] = replies
        if self.reacted:
            raw["reactions"] = [
                {"name": name, "users": by, "count": len(by)} for name, by in self.reacted.items()
            ]
        if self.files:
            raw |= {"subtype": "file_share", "files": [file.json() for file in self.files]}
        if metadata and self.metadata:
            raw["metadata"] = self.metadata
        return raw


@dataclass(eq=False, kw_only=True)
class Modal:
    id: str
    member: Any = field(repr=False)
    view: dict

    @property
    def title(self):
        return self.view["title"]["text"]

    @property
    def fields(self):
        """Action id to the value that the field starts with."""
        elements = [block["element"] for block in self.view["blocks"]]
        return {element["action_id"]: element.get("initial_value", "") for element in elements}


@dataclass(eq=False, kw_only=True)
class Interaction:
    """A command, click, shortcut or submission, and what came of it."""

    member: Any = field(repr=False)
    channel: Any = field(repr=False)
    trigger: str
    response_url: str
    message: Message | None = None
    started: float = field(default_factory=time.monotonic)
    responses_by_url: int = 0
    delivery: Any = None
    modal: Modal | None = None
    seen: int = 0
    """How many of the app's messages came before it."""

    @property
    def responses(self):
        """The ephemeral messages for its member since then."""
        later = self.channel.workspace.slack.shown[self.seen :]
        return [message for message in later if message.only_for is self.member]

    async def response(self, number=1):
        slack = self.channel.workspace.slack
        await slack.until(lambda: len(self.responses) >= number)
        return self.responses[number - 1]

    async def form(self):
        return await self.channel.workspace.slack.until(lambda: self.modal)
