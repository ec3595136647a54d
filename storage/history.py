"""What was said in each conversation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import JSON, Boolean, Column, Float, Index, String, Table, Text, bindparam, insert, select

from storage.tables import Connection, Json, RowId, metadata

lines = Table(
    "lines",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("conversation", String, nullable=False),
    Column("workspace", String, nullable=False),
    Column("role", String, nullable=False),
    Column("member", String, nullable=False),
    Column("name", String, nullable=False),
    Column("persona", String),
    Column("text", Text, nullable=False),
    Column("message", String, nullable=False, index=True),
    Column("channel", String, nullable=False, server_default=""),
    Column("private", Boolean, nullable=False),
    Column("limits", JSON(none_as_null=True)),
    Column("at", Float, nullable=False),
    Index(None, "conversation", "id"),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, kw_only=True)
class StoredLine:
    """One line of a conversation's history."""

    id: int = 0
    conversation: str
    workspace: str
    role: Literal["user", "assistant"]
    member: str
    """Who wrote it, or for a persona's line, whom it answers: a reply may repeat their words."""
    name: str
    persona: str | None = None
    text: str
    message: str
    """The member's message that it is, or answers."""
    channel: str = ""
    """That message's."""
    private: bool = False
    limits: Json | None = None
    """Who may see the documents that it rests on."""
    at: float


_ADD = insert(lines)
_READ = (
    select(lines)
    .where(lines.c.conversation == bindparam("conversation"), lines.c.id > bindparam("after"))
    .order_by(lines.c.id)
)


async def add(connection: Connection, new: Sequence[StoredLine]) -> None:
    if new:
        rows = [{name: value for name, value in vars(line).items() if name != "id"} for line in new]
        await connection.execute(_ADD, rows)


async def read(connection: Connection, conversation: str, *, after: int = 0) -> list[StoredLine]:
    rows = await connection.execute(_READ, {"conversation": conversation, "after": after})
    return [StoredLine(**row) for row in rows.mappings()]


async def latest(connection: Connection, conversation: str, count: int) -> list[StoredLine]:
    """Oldest first."""
    query = select(lines).where(lines.c.conversation == conversation).order_by(lines.c.id.desc()).limit(count)
    return [StoredLine(**row) for row in (await connection.execute(query)).mappings()][::-1]


async def until(connection: Connection, conversation: str, at: float, count: int) -> list[StoredLine]:
    """The last ones up to that time, oldest first."""
    query = select(lines).where(lines.c.conversation == conversation, lines.c.at <= at)
    rows = await connection.execute(query.order_by(lines.c.id.desc()).limit(count))
    return [StoredLine(**row) for row in rows.mappings()][::-1]
