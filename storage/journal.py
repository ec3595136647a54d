"""Tool calls that have side effects, noted before they start so that none is made twice."""

from dataclasses import dataclass

from sqlalchemy import JSON, Column, Float, Integer, String, Table, delete, select, update

from storage.inbox import Superseded, inbox
from storage.tables import Connection, Json, RowId, metadata, upsert

journal = Table(
    "tool_journal",
    metadata,
    Column("occasion", String, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("inbox_id", RowId),
    Column("workspace", String, nullable=False),
    Column("member", String, nullable=False),
    Column("message", String, nullable=False, index=True),
    Column("tool", String, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("result", JSON(none_as_null=True)),
    Column("at", Float, nullable=False),
)


@dataclass(frozen=True, kw_only=True)
class Entry:
    occasion: str
    """A turn, or a call that waited for its confirmation."""
    number: int
    inbox_id: int | None
    workspace: str
    member: str
    message: str
    tool: str
    arguments: Json
    result: Json | None = None
    """None until the call has ended."""
    at: float


async def read(connection: Connection, occasion: str) -> list[Entry]:
    query = select(journal).where(journal.c.occasion == occasion).order_by(journal.c.number)
    return [Entry(**row) for row in (await connection.execute(query)).mappings()]


async def begin(connection: Connection, entry: Entry) -> bool:
    """False if its place is taken."""
    statement = upsert(connection, journal).on_conflict_do_nothing().returning(journal.c.number)
    return await connection.scalar(statement, vars(entry)) is not None


async def end(connection: Connection, entry: Entry, result: Json) -> None:
    which = journal.c.occasion == entry.occasion, journal.c.number == entry.number
    await connection.execute(update(journal).where(*which).values(result=result))


async def clear(connection: Connection, occasion: str) -> None:
    await connection.execute(delete(journal).where(journal.c.occasion == occasion))


async def require_unanswered(connection: Connection, inbox_id: int | None) -> None:
    """Raises Superseded once the message has been erased, or answered by another worker."""
    if inbox_id is None:
        return
    unanswered = inbox.c.id == inbox_id, inbox.c.state == "waiting", inbox.c.reply.is_(None)
    if await connection.scalar(select(inbox.c.id).where(*unanswered).with_for_update()) is None:
        raise Superseded
