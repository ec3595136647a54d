"""Requests for a person, until staff mark them resolved."""

from dataclasses import dataclass

from sqlalchemy import Column, Float, String, Table, Text, delete, func, select, update

from storage.conversations import conversations
from storage.tables import Connection, metadata, replacing

escalations = Table(
    "escalations",
    metadata,
    Column("conversation", String, primary_key=True),
    Column("workspace", String, nullable=False, index=True),
    Column("channel", String, nullable=False),
    Column("message", String, nullable=False),
    Column("member", String, nullable=False),
    Column("name", String, nullable=False),
    Column("persona", String, nullable=False),
    Column("question", Text, nullable=False),
    Column("link", String, nullable=False),
    Column("at", Float, nullable=False),
)


@dataclass(frozen=True, kw_only=True)
class Escalation:
    """A request for a person."""

    conversation: str
    workspace: str
    channel: str
    message: str
    member: str
    name: str
    persona: str
    question: str
    """Empty for a private conversation, as is the link."""
    link: str
    at: float


async def add(connection: Connection, escalation: Escalation) -> None:
    await connection.execute(replacing(connection, escalations), vars(escalation))


async def count(connection: Connection, workspace: str) -> int:
    return await connection.scalar(select(func.count()).where(escalations.c.workspace == workspace)) or 0


async def of(connection: Connection, workspace: str, most: int | None = None) -> list[Escalation]:
    """The oldest first."""
    query = select(escalations).where(escalations.c.workspace == workspace).order_by(escalations.c.at)
    return [Escalation(**row) for row in (await connection.execute(query.limit(most))).mappings()]


async def resolve(connection: Connection, workspace: str, conversation: str) -> bool:
    """False if it was not open."""
    which = (escalations.c.workspace == workspace, escalations.c.conversation == conversation)
    if not (await connection.execute(delete(escalations).where(*which))).rowcount:
        return False
    await connection.execute(
        update(conversations).where(conversations.c.key == conversation).values(escalated=False)
    )
    return True
