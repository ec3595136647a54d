"""A conversation's own row: whom the bot attends to there, who is on stage, and the summary."""

from dataclasses import dataclass, field

from sqlalchemy import JSON, Boolean, Column, Float, Integer, String, Table, Text, bindparam, select, update

from storage.tables import Connection, Json, RowId, metadata, replacing

SCENE = ":scene"
"""How the key of a scene ends."""
PLAYGROUND = "playground"
"""The platform of the console's playground, whose conversations are kept for a day."""

conversations = Table(
    "conversations",
    metadata,
    Column("key", String, primary_key=True),
    Column("workspace", String, nullable=False),
    Column("asker", String),
    Column("crowded", Boolean, nullable=False, default=False),
    Column("escalated", Boolean, nullable=False, default=False),
    Column("state", JSON, nullable=False, default={}),
    Column("summary", Text, nullable=False, default=""),
    Column("summarised_to", RowId, nullable=False, default=0),
    Column("erasures", Integer, nullable=False, default=0),
    Column("read_to", Float, nullable=False, default=0),
    Column("updated_at", Float, nullable=False, index=True),
)


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """A conversation's stored state."""

    key: str
    workspace: str
    asker: str | None = None
    """The member whose follow-ups need no mention."""
    crowded: bool = False
    """Another person has joined in."""
    escalated: bool = False
    """A person has been called."""
    state: Json = field(default_factory=dict)
    summary: str = ""
    summarised_to: int = 0
    """The id of the last line in the summary."""
    erasures: int = 0
    """Goes up when lines are erased, so that a summary begun before that is not stored."""
    read_to: float = 0
    """The platform's thread has been taken in up to this time."""
    updated_at: float = 0


_GET = select(conversations).where(conversations.c.key == bindparam("key"))


async def get(connection: Connection, key: str) -> Conversation | None:
    row = (await connection.execute(_GET, {"key": key})).mappings().first()
    return Conversation(**row) if row else None


async def put(connection: Connection, key: str, workspace: str, now: float, **changes: object) -> None:
    """Change the given columns alone: admission and a running turn write to one row."""
    statement = replacing(connection, conversations, "updated_at", *changes)
    await connection.execute(statement, {"key": key, "workspace": workspace, "updated_at": now, **changes})


async def set_summary(connection: Connection, before: Conversation, summary: str, last_line: int) -> None:
    await connection.execute(
        update(conversations)
        .where(
            conversations.c.key == before.key,
            conversations.c.erasures == before.erasures,
            conversations.c.summarised_to == before.summarised_to,
        )
        .values(summary=summary, summarised_to=last_line)
    )
