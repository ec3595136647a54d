"""Members' own records. Every query names the owner, so no id reaches another member's."""

from dataclasses import dataclass, replace

from sqlalchemy import JSON, Boolean, Column, Float, Integer, String, Table, Text, cast, func, select

from storage.tables import Connection, Json, metadata, replacing, upsert

items = Table(
    "items",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("member", String, primary_key=True),
    Column("id", String, primary_key=True),
    Column("kind", String, nullable=False),
    Column("title", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("private", Boolean, nullable=False),
    Column("limits", JSON(none_as_null=True)),
    Column("updated_at", Float, nullable=False),
)

_NUMBER = cast(items.c.id, Integer)


@dataclass(frozen=True, kw_only=True)
class Item:
    """A member's own record."""

    workspace: str
    member: str
    id: str = ""
    """Counted from 1 for each member."""
    kind: str
    title: str
    content: str
    private: bool = False
    """It was written in a private exchange."""
    limits: Json | None = None
    """Who may see the documents that it rests on."""
    updated_at: float


async def get(connection: Connection, workspace: str, member: str, item: str) -> Item | None:
    query = select(items).where(items.c.workspace == workspace, items.c.member == member, items.c.id == item)
    row = (await connection.execute(query)).mappings().first()
    return Item(**row) if row else None


async def of(connection: Connection, workspace: str, member: str) -> list[Item]:
    query = select(items).where(items.c.workspace == workspace, items.c.member == member).order_by(_NUMBER)
    return [Item(**row) for row in (await connection.execute(query)).mappings()]


async def add(connection: Connection, item: Item) -> Item:
    """Gives it the member's next id."""
    last = select(func.max(_NUMBER)).where(items.c.workspace == item.workspace, items.c.member == item.member)
    insert = upsert(connection, items).on_conflict_do_nothing().returning(items.c.id)
    # On PostgreSQL, another conversation of the member's may take the id first.
    while True:
        item = replace(item, id=str((await connection.scalar(last) or 0) + 1))
        if await connection.scalar(insert, vars(item)):
            return item


async def put(connection: Connection, item: Item) -> None:
    await connection.execute(replacing(connection, items), vars(item))
