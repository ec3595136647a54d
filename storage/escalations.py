"""Requests for a person, until staff mark them resolved."""

from dataclasses import dataclass

from sqlalchemy import Column, Float, String, Table, Text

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
