"""The counters that number rows. An id that was once given out, even to a row now gone, is never reused."""

from collections.abc import Mapping

from sqlalchemy import func, select, text

from storage import schema
from storage.tables import Connection

_SEQUENCE = "pg_get_serial_sequence(:table, :column)"


async def read(connection: Connection) -> dict[str, int]:
    """The highest id so far, by table."""
    if connection.dialect.name == "sqlite":
        last = text("SELECT seq FROM sqlite_sequence WHERE name = :table")
    else:
        last = text(f"SELECT pg_sequence_last_value(CAST({_SEQUENCE} AS regclass))")
    found = {}
    for table in schema.all_tables().sorted_tables:
        if (column := table.autoincrement_column) is not None:
            counted = await connection.scalar(last, {"table": table.name, "column": column.name})
            found[table.name] = max(counted or 0, await connection.scalar(select(func.max(column))) or 0)
    return found


async def advance(connection: Connection, at_least: Mapping[str, int]) -> None:
    for name, own in (await read(connection)).items():
        column = schema.all_tables().tables[name].autoincrement_column
        assert column is not None
        values = {"table": name, "column": column.name, "last": max(own, at_least.get(name, 0))}
        if connection.dialect.name == "sqlite":
            await connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
            await connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :last)"), values)
        elif values["last"]:
            await connection.execute(text(f"SELECT setval({_SEQUENCE}, :last)"), values)
