"""Messages for the bot, from their arrival until their reply has been delivered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Executable,
    Float,
    Index,
    Integer,
    ScalarSelect,
    String,
    Table,
    UniqueConstraint,
    bindparam,
    func,
    select,
    update,
)

from storage.tables import Connection, Json, RowId, Upsert, metadata, upsert
from storage.workspaces import LOCAL

inbox = Table(
    "inbox",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("platform", String, nullable=False),
    Column("channel", String, nullable=False),
    # The message's id, or for work that a button asked for, the button's.
    Column("identity", String, nullable=False),
    Column("message", String, nullable=False, index=True),
    Column("workspace", String, nullable=False),
    Column("author", String, nullable=False),
    Column("conversation", String, nullable=False),
    Column("state", String, nullable=False),
    # A fence: only the worker that made the latest attempt may write.
    Column("attempts", Integer, nullable=False),
    # The attempts that are held against the message. Those cut short by an outage or a stop are not.
    Column("tries", Integer, nullable=False, default=0),
    # Whether it counts toward its author's rate limit.
    Column("counts", Boolean, nullable=False),
    Column("job", JSON(none_as_null=True)),
    Column("reply", JSON(none_as_null=True)),
    Column("received_at", Float, nullable=False),
    UniqueConstraint("platform", "channel", "identity"),
    Index(None, "workspace", "author", "received_at"),
    Index(None, "state", "workspace", "author"),
    sqlite_autoincrement=True,
)

Ending = Literal["done", "ignored", "failed"]


@dataclass(frozen=True, kw_only=True)
class Ticket:
    """What a queue knows of a message."""

    id: int
    platform: str
    workspace: str
    author: str
    conversation: str
    tries: int = 0


@dataclass(frozen=True, kw_only=True)
class Claim:
    """The right to answer one stored message, until another worker takes it."""

    id: int
    attempt: int
    tries: int
    """With this one."""
    job: Json
    reply: Json | None
    """Set once the turn is over and only its delivery remains."""
    received_at: float


@dataclass(frozen=True, kw_only=True)
class Load:
    """How many messages are waiting."""

    recent_by_author: int
    waiting_by_author: int
    waiting: int


@dataclass(frozen=True, kw_only=True)
class Backlog:
    """What is waiting in the inbox."""

    platform: str
    waiting: int
    oldest: float


class Superseded(Exception):
    """Another worker has taken this message over, or it was deleted meanwhile."""


def _count(*conditions: ColumnElement[bool]) -> ScalarSelect[int]:
    in_workspace = inbox.c.workspace == bindparam("workspace")
    return select(func.count()).where(in_workspace, *conditions).scalar_subquery()


_by_author = inbox.c.author == bindparam("author")
_waiting = inbox.c.state == "waiting"
_LOAD = select(
    _count(_by_author, inbox.c.counts, inbox.c.received_at > bindparam("since")),
    _count(_waiting, _by_author),
    _count(_waiting),
)
_CLAIM = (
    update(inbox)
    .where(inbox.c.id == bindparam("row"), _waiting)
    .values(attempts=inbox.c.attempts + 1, tries=inbox.c.tries + bindparam("counted"))
    .returning(inbox.c.attempts, inbox.c.tries, inbox.c.job, inbox.c.reply, inbox.c.received_at)
)
_FENCED = update(inbox).where(
    inbox.c.id == bindparam("row"), inbox.c.attempts == bindparam("fence"), _waiting
)


async def add(
    connection: Connection,
    *,
    platform: str,
    channel: str,
    identity: str,
    message: str,
    workspace: str,
    author: str,
    conversation: str,
    counts: bool,
    job: Json,
    now: float,
) -> Ticket | None:
    """None if it is there already."""
    row = {
        "platform": platform,
        "channel": channel,
        "identity": identity,
        "message": message,
        "workspace": workspace,
        "author": author,
        "conversation": conversation,
        "state": "waiting",
        "attempts": 0,
        "counts": counts,
        "job": job,
        "received_at": now,
    }
    added = await connection.scalar(_unless_there(upsert(connection, inbox)), row)
    if added is None:
        return None
    return Ticket(id=added, platform=platform, workspace=workspace, author=author, conversation=conversation)


@cache
def _unless_there(insert: Upsert) -> Executable:
    return insert.on_conflict_do_nothing().returning(inbox.c.id)


async def load(connection: Connection, workspace: str, author: str, since: float) -> Load:
    found = await connection.execute(_LOAD, {"workspace": workspace, "author": author, "since": since})
    recent, own, waiting = found.one()
    return Load(recent_by_author=recent, waiting_by_author=own, waiting=waiting)


async def places_taken(connection: Connection, workspace: str, *, share: int) -> int:
    """Waiting messages, but at most `share` of one member's: the rest are notices and cries for help."""
    query = select(func.count()).where(_waiting, inbox.c.workspace == workspace).group_by(inbox.c.author)
    return sum(min(own, share) for own in await connection.scalars(query))


async def waiting(connection: Connection, platform: str) -> list[Ticket]:
    columns = (inbox.c.id, inbox.c.workspace, inbox.c.author, inbox.c.conversation, inbox.c.tries)
    query = select(*columns).where(_waiting, inbox.c.platform == platform).order_by(inbox.c.id)
    return [Ticket(platform=platform, **row) for row in (await connection.execute(query)).mappings()]


async def waiting_in(connection: Connection, conversation: str, *, after: int = 0, limit: int) -> list[Json]:
    """The jobs of a conversation whose turn is not over, in their order."""
    query = select(inbox.c.job).where(
        _waiting, inbox.c.conversation == conversation, inbox.c.id > after, inbox.c.reply.is_(None)
    )
    return list(await connection.scalars(query.order_by(inbox.c.id).limit(limit)))


async def backlogs(connection: Connection) -> list[Backlog]:
    query = select(inbox.c.platform, func.count(), func.min(inbox.c.received_at)).where(_waiting)
    # Nobody waits for what was left in a terminal that has been closed.
    rows = await connection.execute(query.where(inbox.c.platform != LOCAL).group_by(inbox.c.platform))
    return [Backlog(platform=platform, waiting=count, oldest=oldest) for platform, count, oldest in rows]


async def abandon(connection: Connection, before: float) -> None:
    """So that the text of a message that no process can answer is not kept for ever."""
    forsaken = update(inbox).where(_waiting, inbox.c.received_at < before)
    await connection.execute(forsaken.values(state="failed", job=None, reply=None))


async def tries(connection: Connection, row: int) -> int:
    return await connection.scalar(select(inbox.c.tries).where(inbox.c.id == row)) or 0


async def known(connection: Connection, channel: str, messages: Sequence[str]) -> set[str]:
    query = select(inbox.c.message).where(inbox.c.message.in_(messages), inbox.c.channel == channel)
    return set(await connection.scalars(query))


async def claim(connection: Connection, row: int, *, counted: bool = True) -> Claim | None:
    """Start an attempt. None if the message needs none any more."""
    found = (await connection.execute(_CLAIM, {"row": row, "counted": int(counted)})).first()
    if found is None:
        return None
    return Claim(
        id=row,
        attempt=found.attempts,
        tries=found.tries,
        job=found.job,
        reply=found.reply,
        received_at=found.received_at,
    )


async def _fenced(connection: Connection, claim: Claim, **values: object) -> None:
    changed = await connection.execute(_FENCED, {"row": claim.id, "fence": claim.attempt, **values})
    if changed.rowcount != 1:
        raise Superseded


async def hold(connection: Connection, claim: Claim) -> None:
    """Make the rest of the transaction depend on the claim still being good."""
    await _fenced(connection, claim, state="waiting")


async def excuse(connection: Connection, claim: Claim) -> None:
    await _fenced(connection, claim, tries=claim.tries - 1)


async def set_reply(connection: Connection, claim: Claim, reply: Json) -> None:
    await _fenced(connection, claim, reply=reply)


async def reply_of(connection: Connection, claim: Claim) -> Json | None:
    query = select(inbox.c.reply).where(inbox.c.id == claim.id, inbox.c.attempts == claim.attempt)
    found: Json | None = await connection.scalar(query)
    return found


async def finish(connection: Connection, claim: Claim, ending: Ending) -> None:
    """The row stays, without its text, so that a repeat of the message is still recognised."""
    uncounted = {"counts": False} if ending == "ignored" else {}
    await _fenced(connection, claim, state=ending, job=None, reply=None, **uncounted)
