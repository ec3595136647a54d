"""A row for every table, made from its definition, so that a new table is covered at once."""

import sqlite3
import subprocess
import sys
from contextlib import closing

from sqlalchemy import JSON, Boolean, Float, Integer, LargeBinary, String, insert, select

from storage import schema, sequences

_VALUES = (
    (Boolean, True),
    (Integer, 7),
    (Float, 1_700_000_000.123456),
    (LargeBinary, b"\x00\xff vector"),
    (JSON, {"said": "café ☕", "list": [1, 2.5, None]}),
)


def sample(table):
    return {column.name: _value(column) for column in table.columns}


async def fill(connection):
    for table in schema.all_tables().sorted_tables:
        await connection.execute(insert(table), sample(table))
    await sequences.advance(connection, {})


async def contents(database):
    async with database.read() as connection:
        return {
            table.name: [dict(row) for row in (await connection.execute(select(table))).mappings()]
            for table in schema.all_tables().sorted_tables
        }


def _value(column):
    if isinstance(column.type, String):
        return f"{column.name} o'clock ☕"
    return next(value for kind, value in _VALUES if isinstance(column.type, kind))


def damage(path, table):
    """Overwrites the first page of a table in a SQLite file, as a failing disk might."""
    with closing(sqlite3.connect(path)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table])
        [(size,)] = connection.execute("PRAGMA page_size")
    # In another process: closing the file here would lift this one's locks on it.
    write = f"f = open({str(path)!r}, 'r+b'); f.seek({(page - 1) * size}); f.write(b'?' * {size}); f.close()"
    subprocess.run([sys.executable, "-c", write], check=True)
