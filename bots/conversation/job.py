"""A message as it waits in the inbox, with all that admission decided about it."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from bots.chat.inbound import Member, Message, Place
from storage.conversations import SCENE
from storage.tables import Json
from storage.traces import StoredTrace

Refusal = Literal["rate_limited", "busy", "not_served", "which_workspace", "ask_in_workspace"]
SceneLine = Literal["spoken", "mid_burst", "among_members", "out_of_character"]
"""What a message is to a scene. A spoken line becomes `mid_burst` when another follows before its turn."""


@dataclass(frozen=True, kw_only=True)
class Cue:
    """What a button asks of a conversation. It queues like a message, so that it keeps its order."""

    kind: str
    button: str
    by: Member
    data: Json = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Job:
    """An admitted message, as it waits in the inbox."""

    message: Message
    """With its secrets masked."""
    conversation: str
    reason: str
    """The rule that woke the bot."""
    masked: tuple[str, ...] = ()
    """The kinds of secret that were masked."""
    opens_thread: bool = False
    overheard: bool = False
    """Not addressed to the bot, so it speaks only if it can help."""
    trial: bool = False
    alone: bool = False
    """Nobody but the asker will see the reply."""
    confidential: bool = False
    """Nobody but the asker has seen the question."""
    refusal: Refusal | None = None
    """Such a message still gets a turn, since a cry for help comes before any limit."""
    workspaces: tuple[tuple[str, str], ...] = ()
    """The ids and names to choose from, for `which_workspace`."""
    persona: str | None = None
    """Named by a script. It becomes the conversation's primary."""
    revision: int = 0
    """Of the workspace, so that a worker elsewhere is not behind the gateway."""
    cue: Cue | None = None
    scene: SceneLine | None = None
    """Set in a channel that listens as a scene."""
    replies_to: str | None = None
    """In a scene, the persona whose message it points to."""

    @property
    def identity(self) -> str:
        return f"button:{self.cue.button}" if self.cue else self.message.id

    @property
    def reply_place(self) -> Place:
        place = self.message.place
        return replace(place, thread=self.message.id) if self.opens_thread else place

    def trace(self, **findings: Any) -> StoredTrace:
        place = self.reply_place
        bare = StoredTrace(
            workspace=place.workspace,
            channel=place.channel,
            thread=place.thread,
            identity=self.identity,
            message=self.message.id,
            author=self.message.author.id,
            conversation=self.conversation,
            reason=self.reason,
            private=self.confidential,
            at=time.time(),
        )
        return replace(bare, **findings)


def conversation_key(place: Place, member: str) -> str:
    """A member's DMs are one conversation whose key needs no channel id, so any turn can reach it."""
    if place.is_direct and not place.thread:
        return direct_key(place, member)
    return channel_prefix(place) + (place.thread or f"@{member}")


def scene_key(place: Place) -> str:
    """One for the channel, and one for each of its threads."""
    return f"{channel_prefix(place)}{place.thread or ''}{SCENE}"


def direct_key(place: Place, member: str) -> str:
    return f"{place.platform}:{place.workspace}:direct:@{member}"


def aside_key(place: Place, member: str) -> str:
    """For `/walkon ask`, so that nothing asked there reaches a reply in the open."""
    return f"{channel_prefix(place)}ask:@{member}"


def urgent_key(place: Place, member: str) -> str:
    """For a cry for help, so that it does not wait for the turns before it."""
    return f"{channel_prefix(place)}urgent:@{member}"


def channel_prefix(place: Place) -> str:
    return f"{place.platform}:{place.workspace}:{place.channel}:"
