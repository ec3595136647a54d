"""Members' own records. Every query names the owner, so no id reaches another member's."""

from dataclasses import dataclass

from sqlalchemy import Column, Float, String, Table, Text, select

from storage.tables import Connection, metadata

items = Table(
    "items",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("member", String, primary_key=True),
    Column("id", String, primary_key=True),
    Column("kind", String, nullable=False),
    Column("title", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("updated_at", Float, nullable=False),
)


@dataclass(frozen=True, kw_only=True)
class Item:
    workspace: str
    member: str
    id: str
    kind: str
    title: str
    content: str
    updated_at: float


async def get(connection: Connection, workspace: str, member: str, item: str) -> Item | None:
    query = select(items).where(items.c.workspace == workspace, items.c.member == member, items.c.id == item)
    row = (await connection.execute(query)).mappings().first()
    return Item(**row) if row else None
