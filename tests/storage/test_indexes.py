"""What is asked about one message must not read all of its channel."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import Engine, event

from storage import erasure, history, offers, traces
from storage.history import StoredLine
from storage.tables import MessageKey


@pytest.fixture
def location(tmp_path):
    return tmp_path / "walkon.db"


async def test_a_messages_rows_are_found_by_its_id(database, location):
    statements = []

    def note(_connection, _cursor, statement, values, *_):
        statements.append((statement, values))

    said = {"conversation": "slack:W1:C1:m1", "workspace": "W1", "member": "ann", "name": "Ann", "text": "Hi"}
    async with database.write() as connection:
        await history.add(connection, [StoredLine(**said, role="user", message="m1", channel="C1", at=1)])
    event.listen(Engine, "after_cursor_execute", note)
    try:
        async with database.write() as connection:
            await traces.of_message(connection, "W1", "C1", "m1")
            await traces.of_messages(connection, "W1", ["m1", "m2"])
            await offers.waiting(connection, "W1", 100)
            await traces.set_gap(connection, "W1", "C1", "m1", gap=True)
            await traces.reviewed(connection, "W1", "C1", "m1")
            await erasure.erase_message(connection, MessageKey("slack", "C1", "m1"))
    finally:
        event.remove(Engine, "after_cursor_execute", note)

    with closing(sqlite3.connect(location)) as plain:
        steps = [
            row[3] for sql, values in statements for row in plain.execute(f"EXPLAIN QUERY PLAN {sql}", values)
        ]
    on_large_tables = [step for step in steps if step.split()[1:2] in (["traces"], ["inbox"], ["lines"])]
    assert on_large_tables
    narrow = ("message=", "rowid=", "conversation=", "at>")
    assert [step for step in on_large_tables if not any(each in step for each in narrow)] == []
