"""Who changed what from chat."""

from dataclasses import dataclass

from sqlalchemy import Column, Float, String, Table, Text, insert, select

from storage.tables import Connection, RowId, metadata

audit = Table(
    "audit",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("workspace", String, nullable=False, index=True),
    Column("member", String, nullable=False),
    Column("name", String, nullable=False),
    Column("what", Text, nullable=False),
    Column("at", Float, nullable=False),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, kw_only=True)
class AuditEntry:
    """One change that an admin made."""

    workspace: str
    member: str
    name: str
    """Empty once they have been forgotten. The id stays, so that no admin can cover their tracks."""
    what: str
    at: float


async def add(connection: Connection, entry: AuditEntry) -> None:
    await connection.execute(insert(audit), vars(entry))


async def latest(
    connection: Connection, workspace: str, limit: int | None, skip: int = 0
) -> list[AuditEntry]:
    columns = [column for column in audit.c if column is not audit.c.id]
    query = select(*columns).where(audit.c.workspace == workspace).order_by(audit.c.id.desc()).limit(limit)
    return [AuditEntry(**row) for row in (await connection.execute(query.offset(skip))).mappings()]
