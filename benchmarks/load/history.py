"""A long history, made by copying the rows that real turns have left."""

import sqlite3
from contextlib import closing
from pathlib import Path

# The columns that tell one turn's rows from another's. Members and channels stay, as they would.
_NAMES = {
    "inbox": ("identity", "message", "conversation"),
    "outbox": ("message",),
    "conversations": ("key",),
    "lines": ("conversation", "message"),
    "traces": ("thread", "identity", "message", "conversation"),
    "buttons": ("id", "message"),
}
_TIMES = ("received_at", "updated_at", "created_at", "at")
_SECONDS_BETWEEN_COPIES = 600
_COPIES = "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies LIMIT ?)"


def multiply(path: Path, turns: int) -> int:
    """Returns how many turns are stored then."""
    with closing(sqlite3.connect(path, timeout=30)) as database:
        [(stored, last_id)] = database.execute("SELECT count(*), max(id) FROM inbox")
        for table, names in _NAMES.items():
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            values = {column: f'"{column}"' for column in columns}
            values |= {"id": f"id + n * {last_id}" if table == "inbox" else "NULL"}
            values |= {"inbox_id": f"inbox_id + n * {last_id}"}
            values |= {column: f"{column} - n * {_SECONDS_BETWEEN_COPIES}" for column in _TIMES}
            values |= {column: f"n || '-' || \"{column}\"" for column in names}
            selected = ", ".join(values[column] for column in columns)
            with database:
                database.execute(
                    f"{_COPIES} INSERT INTO {table} SELECT {selected} FROM copies, {table}",
                    [turns // stored - 1],
                )
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return database.execute("SELECT count(*) FROM inbox").fetchone()[0]
