"""Each message that a turn posts: written before it is sent, and again once it has an id."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import JSON, Column, ColumnElement, Integer, String, Table, delete, select

from storage.inbox import inbox
from storage.tables import Connection, Json, MessageKey, RowId, metadata, replacing

outbox = Table(
    "outbox",
    metadata,
    Column("inbox_id", RowId, primary_key=True, autoincrement=False),
    Column("post", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("place", JSON, nullable=False),
    Column("shown", JSON(none_as_null=True)),
    Column("message", String, index=True),
    Column("via", String, nullable=False),
)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One part of a reply, and the message that shows it."""

    inbox_id: int
    post: int
    part: int
    place: Json
    shown: Json | None
    """None once it has been erased."""
    message: str | None = None
    """None while it is being sent: it may or may not have arrived."""
    via: str = ""


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The question behind one of our own messages."""

    inbox_id: int
    channel: str
    message: str
    conversation: str
    workspace: str
    author: str


async def put(connection: Connection, entries: Sequence[Entry]) -> None:
    if entries:
        await connection.execute(replacing(connection, outbox), [vars(entry) for entry in entries])


async def remove(connection: Connection, inbox_id: int, post: int, part: int) -> None:
    await connection.execute(
        delete(outbox).where(outbox.c.inbox_id == inbox_id, outbox.c.post == post, outbox.c.part == part)
    )


async def of(connection: Connection, inbox_id: int) -> list[Entry]:
    query = select(outbox).where(outbox.c.inbox_id == inbox_id).order_by(outbox.c.post, outbox.c.part)
    return [Entry(**row) for row in (await connection.execute(query)).mappings()]


async def entry_of(connection: Connection, message: str, channel: str) -> Entry | None:
    rows = (await connection.execute(select(outbox).where(outbox.c.message == message))).mappings()
    return next((Entry(**row) for row in rows if row["place"]["channel"] == channel), None)


async def origin(connection: Connection, ours: MessageKey) -> Origin | None:
    asked = (inbox.c.channel, inbox.c.message, inbox.c.conversation, inbox.c.workspace, inbox.c.author)
    query = (
        select(outbox.c.inbox_id, *asked)
        .join_from(outbox, inbox, inbox.c.id == outbox.c.inbox_id)
        .where(is_message(ours), inbox.c.platform == ours.platform)
    )
    row = (await connection.execute(query)).mappings().first()
    return Origin(**row) if row else None


async def is_live_draft(connection: Connection, inbox_id: int, ours: MessageKey) -> bool:
    """Whether it shows a draft of a reply whose delivery is not over."""
    query = (
        select(outbox.c.shown)
        .join_from(outbox, inbox, inbox.c.id == outbox.c.inbox_id)
        .where(outbox.c.inbox_id == inbox_id, is_message(ours), inbox.c.state == "waiting")
    )
    shown = await connection.scalar(query)
    return bool(shown and shown.get("draft"))


def is_message(ours: MessageKey) -> ColumnElement[bool]:
    same_id = outbox.c.message == ours.id
    return (
        same_id if ours.channel is None else same_id & (outbox.c.place["channel"].as_string() == ours.channel)
    )
