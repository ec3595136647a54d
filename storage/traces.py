"""Why each message was answered as it was, or ignored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    Index,
    Select,
    String,
    Table,
    Text,
    UniqueConstraint,
    or_,
    select,
    text,
    update,
)

from storage.tables import Connection, Json, RowId, Upsert, is_about, metadata, unindexed, upsert

Review = Literal["draft", "withheld"]


def _index_of_some(name: str, *columns: str, where: str, on_sqlite: str = "") -> Index:
    """Most rows are of ignored chatter, and need not cost these indexes a write."""
    return Index(
        f"ix_traces_{name}",
        *columns,
        info={"postgresql_where": text(where)},
        sqlite_where=text(on_sqlite or where),
    )


traces = Table(
    "traces",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("workspace", String, nullable=False),
    Column("channel", String, nullable=False),
    Column("thread", String),
    Column("identity", String, nullable=False),
    Column("message", String, nullable=False, index=True),
    Column("author", String, nullable=False),
    Column("conversation", String),
    Column("reason", String, nullable=False),
    Column("persona", String),
    Column("outcome", String, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("question", Text),
    Column("gap", Boolean, nullable=False),
    Column("limits", JSON(none_as_null=True)),
    Column("steps", JSON, nullable=False),
    Column("at", Float, nullable=False),
    Column("review", String),
    UniqueConstraint("workspace", "channel", "identity"),
    Index(None, "workspace", "channel", "at"),
    _index_of_some("turns", "workspace", "at", "id", where="conversation IS NOT NULL"),
    _index_of_some("conversations", "conversation", "at", "id", where="conversation IS NOT NULL"),
    _index_of_some("gaps", "workspace", "at", where="gap", on_sqlite="gap = 1"),
    _index_of_some("reviews", "workspace", "review", "at", where="review IS NOT NULL"),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, kw_only=True)
class StoredTrace:
    """How one message was answered."""

    id: int = 0
    workspace: str
    channel: str
    thread: str | None
    identity: str
    """As in the inbox: a message has a second trace when a button takes it up again."""
    message: str
    author: str
    conversation: str | None = None
    reason: str
    """The rule that woke the bot, or did not."""
    persona: str | None = None
    outcome: str = "ignored"
    private: bool = False
    question: str | None = None
    """Kept only for a question that was taken up in the open."""
    gap: bool = False
    """Unanswered or voted down, and not yet taught."""
    limits: Json | None = None
    steps: Sequence[Json] = ()
    at: float
    review: Review | None = None
    """Its reply was not posted, and staff have yet to look at it."""


async def add(connection: Connection, trace: StoredTrace) -> None:
    row = {name: value for name, value in vars(trace).items() if name != "id"}
    await connection.execute(_unless_ignored(upsert(connection, traces)), row)


@cache
def _unless_ignored(insert: Upsert) -> Upsert:
    """A platform may send a message again, and the copy be ignored: the turn's account wins."""
    return insert.on_conflict_do_update(
        index_elements=["workspace", "channel", "identity"],
        set_={column.name: column for column in insert.excluded if column.name != "id"},
        where=insert.excluded.outcome != "ignored",
    )


async def add_step(connection: Connection, workspace: str, channel: str, identity: str, step: Json) -> None:
    which = (traces.c.workspace == workspace, traces.c.channel == channel, traces.c.identity == identity)
    steps = await connection.scalar(select(traces.c.steps).where(*which))
    await connection.execute(update(traces).where(*which).values(steps=[*(steps or ()), step]))


async def of_message(
    connection: Connection, workspace: str, channel: str | None, message: str
) -> list[StoredTrace]:
    """Its own turn first, then those that buttons asked for."""
    query = select(traces).where(
        unindexed(traces.c.workspace) == workspace, is_about(traces, channel, message)
    )
    return await read_all(connection, query.order_by(traces.c.at))


async def of_messages(connection: Connection, workspace: str, messages: Collection[str]) -> list[StoredTrace]:
    """In any channel, oldest first."""
    query = select(traces).where(unindexed(traces.c.workspace) == workspace, traces.c.message.in_(messages))
    return await read_all(connection, query.order_by(traces.c.at))


async def latest(
    connection: Connection, workspace: str, channel: str, thread: str | None
) -> StoredTrace | None:
    """In a thread, or in a channel with all its threads. What was asked out of sight is passed over."""
    query = select(traces).where(
        traces.c.workspace == workspace,
        traces.c.channel == channel,
        traces.c.identity == traces.c.message,
        or_(traces.c.conversation.is_(None), ~traces.c.conversation.contains(":ask:@")),
    )
    if thread:
        query = query.where(traces.c.thread == thread)
    return next(iter(await read_all(connection, query.order_by(traces.c.at.desc()).limit(1))), None)


async def questions_in(
    connection: Connection, workspace: str, channel: str, thread: str
) -> list[StoredTrace]:
    where = (traces.c.workspace == workspace, traces.c.channel == channel, traces.c.thread == thread)
    return await read_all(
        connection, select(traces).where(*where, traces.c.outcome != "ignored").order_by(traces.c.at)
    )


async def gaps(connection: Connection, workspace: str, limit: int) -> list[StoredTrace]:
    """The newest first."""
    query = select(traces).where(traces.c.workspace == workspace, traces.c.gap, ~traces.c.private)
    return await read_all(connection, query.order_by(traces.c.at.desc()).limit(limit))


async def set_gap(connection: Connection, workspace: str, channel: str, message: str, *, gap: bool) -> None:
    which = (
        unindexed(traces.c.workspace) == workspace,
        is_about(traces, channel or None, message),
        traces.c.question.is_not(None),
    )
    await connection.execute(update(traces).where(*which).values(gap=gap))


async def reviewed(connection: Connection, workspace: str, channel: str, message: str) -> None:
    which = (
        unindexed(traces.c.workspace) == workspace,
        is_about(traces, channel, message),
        traces.c.review.is_not(None),
    )
    await connection.execute(update(traces).where(*which).values(review=None))


async def read_all(connection: Connection, query: Select[Any]) -> list[StoredTrace]:
    return [StoredTrace(**row) for row in (await connection.execute(query)).mappings()]


async def public_questions(
    connection: Connection,
    workspace: str,
    limit: int,
    *,
    before: int | None = None,
    not_in: Sequence[str] = (),
) -> list[StoredTrace]:
    """The newest first, below the id `before`, and outside the channels `not_in`."""
    query = select(traces).where(
        traces.c.workspace == workspace,
        traces.c.question.is_not(None),
        ~traces.c.private,
        traces.c.identity == traces.c.message,
        traces.c.channel.not_in(not_in),
    )
    if before is not None:
        query = query.where(traces.c.id < before)
    return await read_all(connection, query.order_by(traces.c.id.desc()).limit(limit))
