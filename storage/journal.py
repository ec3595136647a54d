"""Tool calls that have side effects, noted before they start so that none is made twice."""

from dataclasses import dataclass

from sqlalchemy import JSON, Column, Float, Integer, String, Table, bindparam, delete, select, update

from storage.inbox import Superseded, inbox
from storage.tables import Connection, Json, RowId, metadata, upsert

journal = Table(
    "tool_journal",
    metadata,
    Column("inbox_id", RowId, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("workspace", String, nullable=False),
    Column("member", String, nullable=False),
    Column("message", String, nullable=False, index=True),
    Column("channel", String, nullable=False, server_default=""),
    Column("tool", String, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("result", JSON(none_as_null=True)),
    Column("at", Float, nullable=False),
)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A tool call with effects, recorded so that it is not repeated."""

    inbox_id: int
    number: int
    workspace: str
    member: str
    message: str
    channel: str = ""
    """That message's."""
    tool: str
    arguments: Json
    result: Json | None = None
    """None until the call has ended."""
    at: float


async def read(connection: Connection, inbox_id: int) -> list[Entry]:
    query = select(journal).where(journal.c.inbox_id == inbox_id).order_by(journal.c.number)
    return [Entry(**row) for row in (await connection.execute(query)).mappings()]


async def begin(connection: Connection, entry: Entry) -> None:
    """Raises Superseded if another worker has got there first."""
    await require_unanswered(connection, entry.inbox_id)
    statement = upsert(connection, journal).on_conflict_do_nothing().returning(journal.c.number)
    if await connection.scalar(statement, vars(entry)) is None:
        raise Superseded


async def end(connection: Connection, entry: Entry, result: Json) -> None:
    which = journal.c.inbox_id == entry.inbox_id, journal.c.number == entry.number
    await connection.execute(update(journal).where(*which).values(result=result))


async def clear(connection: Connection, inbox_id: int) -> None:
    await connection.execute(delete(journal).where(journal.c.inbox_id == inbox_id))


_STATE = select(inbox.c.state).where(inbox.c.id == bindparam("row"))


async def require_not_erased(connection: Connection, inbox_id: int | None) -> None:
    """Raises Superseded once the message has been erased. It locks nothing."""
    if await connection.scalar(_STATE, {"row": inbox_id}) == "erased":
        raise Superseded


async def require_unanswered(connection: Connection, inbox_id: int | None) -> None:
    """Raises Superseded once the message has been erased, or answered by another worker."""
    if inbox_id is None:
        return
    query = select(inbox.c.state, inbox.c.attempts, inbox.c.reply.is_not(None).label("has_reply"))
    row = (await connection.execute(query.where(inbox.c.id == inbox_id).with_for_update())).first()
    if row is None or row.state == "erased":
        raise Superseded
    # `/walkon ask` finishes its row before the turn, at the first attempt, which nobody can have taken over.
    if row.attempts > 1 and (row.has_reply or row.state != "waiting"):
        raise Superseded
