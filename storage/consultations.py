"""What was said to and by specialists: a tree of conversations under each member's conversation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import JSON, Boolean, Column, Float, Index, String, Table, Text, delete, func, insert, select

from storage.tables import Connection, Json, RowId, metadata

specialist_lines = Table(
    "specialist_lines",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("conversation", String, nullable=False),
    Column("workspace", String, nullable=False),
    Column("path", String, nullable=False),
    Column("inherit", String, nullable=False),
    Column("role", String, nullable=False),
    Column("name", String, nullable=False),
    Column("persona", String),
    Column("text", Text, nullable=False),
    Column("member", String, nullable=False),
    Column("message", String, nullable=False, index=True),
    Column("channel", String, nullable=False, server_default=""),
    Column("turn", String, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("personal", Boolean, nullable=False),
    Column("limits", JSON(none_as_null=True)),
    Column("at", Float, nullable=False),
    Index(None, "conversation", "path"),
    sqlite_autoincrement=True,
)

Inherit = Literal["none", "tools", "conversation"]
Role = Literal["inherited", "prompt", "tool", "answer", "error"]


@dataclass(frozen=True, kw_only=True)
class SpecialistLine:
    """One thing that was said to or by a specialist."""

    id: int = 0
    conversation: str
    workspace: str
    path: str
    """The first caller's id, then `/SPECIALIST:NAME` for each step down the tree."""
    inherit: Inherit
    role: Role
    name: str
    """Of whoever said it."""
    persona: str | None = None
    text: str
    member: str
    message: str
    """The member's message that it stems from. It is erased with that, and with the member."""
    channel: str = ""
    """That message's."""
    turn: str
    """The turn's identity in the inbox."""
    private: bool = False
    personal: bool = False
    """It may draw on the member's own records, so nobody else's turn gets to see it."""
    limits: Json | None = None
    at: float


async def save(connection: Connection, new: Sequence[SpecialistLine]) -> None:
    """The lines of one turn. They replace those of an earlier try at it."""
    which = specialist_lines.c.conversation == new[0].conversation, specialist_lines.c.turn == new[0].turn
    await connection.execute(delete(specialist_lines).where(*which))
    rows = [{name: value for name, value in vars(line).items() if name != "id"} for line in new]
    await connection.execute(insert(specialist_lines), rows)


async def read(connection: Connection, conversation: str, path: str | None = None) -> list[SpecialistLine]:
    """With no `path`, the whole tree."""
    query = select(specialist_lines).where(specialist_lines.c.conversation == conversation)
    if path is not None:
        query = query.where(specialist_lines.c.path == path)
    rows = await connection.execute(query.order_by(specialist_lines.c.id))
    return [SpecialistLine(**row) for row in rows.mappings()]


async def paths(connection: Connection, conversation: str) -> list[str]:
    """In the order in which they were started."""
    query = select(specialist_lines.c.path).where(specialist_lines.c.conversation == conversation)
    query = query.group_by(specialist_lines.c.path).order_by(func.min(specialist_lines.c.id))
    return list(await connection.scalars(query))


async def erase(connection: Connection, conversation: str) -> None:
    await connection.execute(delete(specialist_lines).where(specialist_lines.c.conversation == conversation))
