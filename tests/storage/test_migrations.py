import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import Engine, event, text

from storage import schema
from storage.backup import restore
from storage.database import Database
from storage.errors import StorageError
from tests.storage.samples import contents

pytestmark = pytest.mark.migrates

VERSIONS = sorted(
    path.name[:4] for path in (Path(schema.__file__).parent / "migrations/versions").glob("0*.py")
)


async def _differences(database):
    async with database.read() as connection:
        return await connection.run_sync(
            lambda plain: compare_metadata(MigrationContext.configure(plain), schema.all_tables())
        )


def _old_database(version, file):
    """Returns its rows, by table."""
    dump = Path(__file__).parent / "versions" / f"{version}.sql"
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(dump.read_text("utf-8"))
        names = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: connection.execute(f"SELECT * FROM {name}").fetchall() for (name,) in names}


async def test_the_migrations_make_the_tables_as_they_are_defined(database):
    assert await _differences(database) == [], "Run `python -m scripts.schema migration SUMMARY`."


@pytest.mark.parametrize("version", VERSIONS)
async def test_a_database_of_each_version_opens_whole(version, tmp_path):
    before = _old_database(version, tmp_path / "old.db")
    async with Database.opened(tmp_path / "old.db") as database:
        assert await _differences(database) == [], "Run `python -m scripts.schema fixture`."
        after = await contents(database)
    assert all(before.values())
    assert all(len(rows) == len(before[name]) for name, rows in after.items() if name in before)


@pytest.mark.parametrize("version", VERSIONS)
async def test_a_backup_of_each_version_is_restored_whole(version, database, tmp_path):
    before = _old_database(version, tmp_path / "old.db")
    await restore(database, tmp_path / "old.db", replace=False)
    assert all(len(rows) >= len(before.get(name, ())) for name, rows in (await contents(database)).items())


async def test_several_processes_may_migrate_at_once(location, monkeypatch):
    monkeypatch.setattr("storage.database.LOCK_SECONDS", 90)
    databases = await asyncio.gather(*(Database.open(location) for _ in range(4)))
    assert await _differences(databases[0]) == []
    for database in databases:
        await database.close()


async def test_a_first_start_waits_for_another_that_has_just_made_the_file(tmp_path):
    with closing(sqlite3.connect(tmp_path / "walkon.db", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")

        def let_go_once_waited_for(_connection, _cursor, statement, *_rest):
            if statement == "BEGIN IMMEDIATE":
                other.rollback()

        event.listen(Engine, "before_cursor_execute", let_go_once_waited_for)
        try:
            async with Database.opened(tmp_path / "walkon.db") as database:
                assert await _differences(database) == []
        finally:
            event.remove(Engine, "before_cursor_execute", let_go_once_waited_for)
        assert other.execute("SELECT count(*) FROM inbox").fetchone() == (0,)
        assert other.execute("PRAGMA journal_mode").fetchone() == ("wal",)


async def test_a_newer_database_is_refused_untouched(location):
    async with Database.opened(location) as database, database.write() as connection:
        await connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    before = location.read_bytes() if isinstance(location, Path) else None
    for _ in range(2):
        with pytest.raises(StorageError, match=r"newer Walkon \(schema 9999\)"):
            await Database.open(location)
    assert before is None or location.read_bytes() == before


async def test_an_upgrade_finds_each_message_by_an_index(tmp_path):
    plans = []

    def explain(connection, cursor, statement, *_):
        if statement.startswith("UPDATE") and "SET channel" in statement:
            cursor.execute(f"EXPLAIN QUERY PLAN {statement}")
            plans.extend(row[-1] for row in cursor.fetchall())

    _old_database("0001", tmp_path / "old.db")
    event.listen(Engine, "before_cursor_execute", explain)
    try:
        await (await Database.open(tmp_path / "old.db")).close()
    finally:
        event.remove(Engine, "before_cursor_execute", explain)
    lookups = [step for step in plans if " traces" in step or " inbox" in step]
    assert lookups
    assert all("message=?" in step for step in lookups), lookups
