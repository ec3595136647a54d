"""Personas as admins have written them from chat. The newest version of each overlays the file."""

from sqlalchemy import Column, Float, String, Table, Text, delete, func, insert, select

from storage.tables import Connection, RowId, metadata

persona_edits = Table(
    "persona_edits",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("workspace", String, nullable=False, index=True),
    Column("persona", String, nullable=False),
    Column("text", Text, nullable=False),
    Column("author", String, nullable=False),
    Column("at", Float, nullable=False),
    sqlite_autoincrement=True,
)


async def latest(connection: Connection, workspace: str) -> dict[str, str]:
    query = select(persona_edits).where(persona_edits.c.workspace == workspace).order_by(persona_edits.c.id)
    return {row.persona: row.text for row in await connection.execute(query)}


async def add(
    connection: Connection, workspace: str, persona: str, text: str, *, author: str, now: float
) -> None:
    row = {"workspace": workspace, "persona": persona, "text": text, "author": author, "at": now}
    await connection.execute(insert(persona_edits), row)


async def remove(connection: Connection, workspace: str, persona: str, *, only_last: bool) -> None:
    which = [persona_edits.c.workspace == workspace, persona_edits.c.persona == persona]
    if only_last:
        which = [
            persona_edits.c.id == await connection.scalar(select(func.max(persona_edits.c.id)).where(*which))
        ]
    await connection.execute(delete(persona_edits).where(*which))
