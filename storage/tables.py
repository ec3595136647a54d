"""What the table definitions share."""

from typing import Any

from sqlalchemy import BigInteger, Integer, MetaData, Table
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncConnection

metadata = MetaData(
    naming_convention={"ix": "ix_%(table_name)s_%(column_0_N_name)s", "uq": "uq_%(table_name)s"}
)

# SQLite numbers rows by itself only for a key of the type INTEGER.
RowId = BigInteger().with_variant(Integer(), "sqlite")

Connection = AsyncConnection
Json = dict[str, Any]


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that can take an ON CONFLICT clause, which both databases spell alike."""
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def replacing(connection: Connection, table: Table, *columns: str) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that overwrites the named columns, or all of them, where the row exists."""
    statement = upsert(connection, table)
    names = columns or [column.name for column in table.columns if not column.primary_key]
    return statement.on_conflict_do_update(
        index_elements=list(table.primary_key), set_={name: statement.excluded[name] for name in names}
    )
