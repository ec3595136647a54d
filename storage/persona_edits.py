"""Personas as admins have written them from chat. The newest version of each overlays the file."""

from dataclasses import dataclass

from sqlalchemy import Column, Float, String, Table, Text, delete, func, insert, select

from storage.audit import audit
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


@dataclass(frozen=True, kw_only=True)
class StoredEdit:
    """One version of a persona."""

    id: int
    text: str
    author: str
    name: str | None
    """The author's, from the audit log, which drops it when they are forgotten."""
    at: float


async def of(connection: Connection, workspace: str, persona: str) -> list[StoredEdit]:
    """The newest first."""
    edit = persona_edits.c
    same = (audit.c.workspace == edit.workspace, audit.c.member == edit.author, audit.c.at == edit.at)
    name = select(func.max(audit.c.name)).where(*same).scalar_subquery().label("name")
    query = select(edit.id, edit.text, edit.author, name, edit.at).order_by(edit.id.desc())
    rows = await connection.execute(query.where(edit.workspace == workspace, edit.persona == persona))
    return [StoredEdit(**row) for row in rows.mappings()]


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
