"""Answers that staff have approved."""

from dataclasses import dataclass

from sqlalchemy import JSON, Column, Float, String, Table, Text, delete, insert, select, update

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
    Column("asker", String, nullable=False),
    Column("writer", String, nullable=False),
    Column("at", Float, nullable=False),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, kw_only=True)
class FaqEntry:
    """An approved answer."""

    id: int = 0
    workspace: str
    persona: str
    question: str
    answer: str
    limits: Json | None = None
    """Who may see the documents that it rests on."""
    expires_at: float | None = None
    author: str
    asker: str = ""
    """The member whose own words the question still is. It is erased with their data."""
    writer: str = ""
    """The same, for the answer. One that copies several members has their ids with spaces between."""
    at: float

    def expired(self, now: float) -> bool:
        return self.expires_at is not None and self.expires_at <= now


async def of(connection: Connection, workspace: str) -> list[FaqEntry]:
    rows = await connection.execute(select(faq).where(faq.c.workspace == workspace).order_by(faq.c.id))
    return [FaqEntry(**row) for row in rows.mappings()]


async def get(connection: Connection, workspace: str, id: int) -> FaqEntry | None:
    query = select(faq).where(faq.c.workspace == workspace, faq.c.id == id)
    row = (await connection.execute(query)).mappings().first()
    return FaqEntry(**row) if row else None


async def save(connection: Connection, entry: FaqEntry) -> int | None:
    """Adds an entry that has no id yet. Returns its id, or None if it has been removed meanwhile."""
    row = {name: value for name, value in vars(entry).items() if name != "id"}
    existing = update(faq).where(faq.c.workspace == entry.workspace, faq.c.id == entry.id)
    saved: int | None = await connection.scalar(
        (existing if entry.id else insert(faq)).values(row).returning(faq.c.id)
    )
    return saved


async def remove(connection: Connection, entry: FaqEntry) -> None:
    await connection.execute(delete(faq).where(faq.c.workspace == entry.workspace, faq.c.id == entry.id))
