"""What the table definitions share."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from sqlalchemy import BigInteger, ColumnElement, FromClause, Integer, MetaData, Table
from sqlalchemy.dialects import sqlite
from sqlalchemy.ext.asyncio import AsyncConnection

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

metadata = MetaData(
    naming_convention={"ix": "ix_%(table_name)s_%(column_0_N_name)s", "uq": "uq_%(table_name)s"}
)

# SQLite numbers rows by itself only for a key of the type INTEGER.
RowId = BigInteger().with_variant(Integer(), "sqlite")

Connection = AsyncConnection
Json = dict[str, Any]
Upsert: TypeAlias = "postgresql.Insert | sqlite.Insert"


def upsert(connection: Connection, table: Table) -> Upsert:
    """An INSERT that can take an ON CONFLICT clause, which both databases spell alike."""
    return _insert(connection.dialect.name, table)


def replacing(connection: Connection, table: Table, *columns: str) -> Upsert:
    """An INSERT that overwrites the named columns, or all of them, where the row exists."""
    return _replacing(upsert(connection, table), columns)


# Building a statement takes longer than running it. One that every turn needs is made by a cached
# function of what `upsert` returns, which is always the same object.
@cache
def _insert(dialect: str, table: Table) -> Upsert:
    if dialect == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


@cache
def _replacing(insert: Upsert, columns: tuple[str, ...]) -> Upsert:
    table = insert.table
    names = columns or [column.name for column in table.columns if not column.primary_key]
    return insert.on_conflict_do_update(
        index_elements=list(table.primary_key), set_={name: insert.excluded[name] for name in names}
    )


@dataclass(frozen=True)
class MessageKey:
    """What a message is known by. Most platforms' ids are unique only within a channel."""

    platform: str
    channel: str | None
    """None where ids are unique by themselves."""
    id: str


def unindexed(column: ColumnElement[str]) -> ColumnElement[str]:
    """SQLite does not know that a workspace or a channel holds most rows, and would search by that index."""
    return column.concat("")


def is_about(table: FromClause, channel: str | None, message: str) -> ColumnElement[bool]:
    """Rows whose channel was lost before it was stored have none, and go by the id alone."""
    same_id = table.c.message == message
    return same_id if channel is None else same_id & unindexed(table.c.channel).in_((channel, ""))
