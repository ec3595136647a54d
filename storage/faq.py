"""Answers that staff have approved."""

from dataclasses import dataclass

from sqlalchemy import JSON, Column, Float, String, Table, Text, select

from storage.tables import Connection, Json, RowId, metadata

faq = Table(
    "faq",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("workspace", String, nullable=False, index=True),
    Column("persona", String, nullable=False),
    Column("question", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("limits", JSON(none_as_null=True)),
    Column("expires_at", Float),
    Column("author", String, nullable=False),
    Column("at", Float, nullable=False),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, kw_only=True)
class FaqEntry:
    id: int = 0
    workspace: str
    persona: str
    question: str
    answer: str
    limits: Json | None = None
    """Who may see the documents that it rests on."""
    expires_at: float | None = None
    author: str
    at: float


async def of(connection: Connection, workspace: str) -> list[FaqEntry]:
    rows = await connection.execute(select(faq).where(faq.c.workspace == workspace).order_by(faq.c.id))
    return [FaqEntry(**row) for row in rows.mappings()]
