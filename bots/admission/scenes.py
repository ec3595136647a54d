"""What a message is to a scene: a line to answer, talk among members, or out of character.

Each kind gets a turn, since the filter must read them all for a cry for help.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bots.admission.listening import CALLS_PERSONA
from bots.chat.inbound import Member, Message
from bots.chat.outbound import Post
from bots.conversation.job import Job, SceneLine, scene_key
from bots.routing.names import names_of, read_address
from bots.runtime.workspace import Workspace
from bots.text.out_of_character import in_character
from bots.util import codec
from storage import history, inbox, outbox
from storage.tables import Connection

_RECENT_LINES = 50
# For this long after one member has asked another something, the next line of the other is their answer.
_ANSWER_SECONDS = 120


@dataclass(frozen=True)
class Heard:
    """How a scene takes a message."""

    line: SceneLine
    reason: str
    replies_to: str | None = None
    """The persona whose message it points to."""


@dataclass(frozen=True, kw_only=True)
class _Said:
    member: Member | None
    """None: a persona."""
    text: str
    at: float


async def hear(connection: Connection, workspace: Workspace, message: Message) -> Heard:
    text, place = in_character(message.text), message.place
    if message.text.strip() and not text:
        return Heard("out_of_character", "it is out of character")
    ours = await _our_post(connection, message, message.reply_to)
    if read_address(text, names_of(workspace.cast.around(workspace.persona_of(place)))).to:
        return Heard("spoken", CALLS_PERSONA)
    if ours:
        return _reply_to(ours)
    if message.mentions_bot:
        return Heard("spoken", "it mentions the bot")
    if message.mentions_others or message.replies_to_another:
        return Heard("among_members", "it is addressed to someone else")
    if not text:
        return Heard("among_members", "it has no text")
    recent = await _recent(connection, scene_key(place))
    others = [said.member for said in recent if said.member and said.member.id != message.author.id]
    if read_address(text, _names_of(others)).to:
        return Heard("among_members", "it calls another member by name")
    if recent and _is_asked_by(recent[-1], message):
        return Heard("among_members", "it answers another member's question")
    if place.thread not in (None, message.id) and all(said.member for said in recent):
        root = await _our_post(connection, message, place.thread)
        if root is None:
            return Heard("among_members", "it is in a thread where no persona has been called")
        return _reply_to(root)
    return Heard("spoken", "this channel is a scene")


def _reply_to(post: Post) -> Heard:
    return Heard("spoken", "it replies to the bot", post.speaker.persona if post.speaker else None)


async def _our_post(connection: Connection, message: Message, target: str | None) -> Post | None:
    entry = target and await outbox.entry_of(connection, target, message.place.channel)
    return codec.load(Post, entry.shown or {"text": ""}) if entry else None


async def _recent(connection: Connection, key: str) -> list[_Said]:
    """With the messages that still wait for their turn. A persona will answer those that are for it."""
    recent = [
        _Said(
            member=Member(id=line.member, name=line.name) if line.role == "user" else None,
            text=line.text,
            at=line.at,
        )
        for line in await history.latest(connection, key, _RECENT_LINES)
    ]
    for stored in await inbox.waiting_in(connection, key, limit=_RECENT_LINES):
        job = codec.load(Job, stored)
        if job.scene != "out_of_character":
            recent.append(_Said(member=job.message.author, text=job.message.text, at=job.message.sent_at))
        if job.scene == "spoken":
            recent.append(_Said(member=None, text="", at=job.message.sent_at))
    return recent


def _names_of(members: Sequence[Member]) -> dict[str, tuple[str, ...]]:
    return {member.id: (member.name, *member.name.split()[:1]) for member in members}


def _is_asked_by(last: _Said, message: Message) -> bool:
    if last.member in (None, message.author) or message.sent_at - last.at > _ANSWER_SECONDS:
        return False
    return "?" in last.text and bool(read_address(last.text, _names_of([message.author])).to)
