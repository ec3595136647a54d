"""What staff wrote under a question that the bot could not answer, until it is approved or dismissed."""

from dataclasses import dataclass

from sqlalchemy import Column, ColumnElement, Float, String, Table, Text, UniqueConstraint, select, update

from storage.tables import Connection, RowId, metadata, upsert

staff_answers = Table(
    "staff_answers",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("workspace", String, nullable=False),
    Column("channel", String, nullable=False),
    Column("thread", String),
    Column("message", String, nullable=False, index=True),
    Column("writer", String, nullable=False),
    Column("asked", String, nullable=False, index=True),
    Column("asker", String, nullable=False),
    Column("text", Text, nullable=False),
    Column("at", Float, nullable=False),
    UniqueConstraint("workspace", "channel", "message"),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, kw_only=True)
class StaffAnswer:
    """One message by a member of staff."""

    id: int = 0
    workspace: str
    channel: str
    thread: str | None
    message: str
    writer: str
    asked: str
    """The id of the question's message."""
    asker: str
    text: str
    """Empty once it is retired. The row stays, so that a repeat of the message suggests nothing."""
    at: float


async def add(connection: Connection, answer: StaffAnswer) -> None:
    row = {name: value for name, value in vars(answer).items() if name != "id"}
    await connection.execute(upsert(connection, staff_answers).on_conflict_do_nothing(), row)


async def waiting(connection: Connection, workspace: str, limit: int) -> list[StaffAnswer]:
    """The newest first."""
    query = select(staff_answers).where(staff_answers.c.workspace == workspace, staff_answers.c.text != "")
    rows = await connection.execute(query.order_by(staff_answers.c.at.desc()).limit(limit))
    return [StaffAnswer(**row) for row in rows.mappings()]


async def retire(
    connection: Connection, workspace: str, channel: str, asked: str, writer: str = ""
) -> set[int]:
    """The answers to one question, or one writer's. Returns the ids of those that were still waiting."""
    which: list[ColumnElement[bool]] = [
        staff_answers.c.workspace == workspace,
        staff_answers.c.channel == channel,
        staff_answers.c.asked == asked,
        staff_answers.c.text != "",
    ]
    if writer:
        which.append(staff_answers.c.writer == writer)
    statement = update(staff_answers).where(*which).values(text="")
    return set(await connection.scalars(statement.returning(staff_answers.c.id)))
