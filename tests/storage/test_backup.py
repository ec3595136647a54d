import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import delete, insert, update

from storage import backup, history, inbox, journal, marks, schema, workspaces
from storage.backup import back_up, restore
from storage.database import Database
from storage.errors import StorageError
from tests.storage.samples import contents, fill, sample


@pytest.fixture
async def filled(tmp_path):
    async with Database.opened(tmp_path / "filled.db") as database:
        async with database.write() as connection:
            await fill(connection)
        yield database


@pytest.fixture
async def file(filled, tmp_path):
    await back_up(filled, tmp_path / "backup")
    return tmp_path / "backup"


async def _all_but_the_mark(database):
    async with database.write() as connection:
        await marks.remove(connection, marks.RESTORED)
    return await contents(database)


async def test_every_table_survives_the_way_there_and_back(file, database, tmp_path):
    expected = {table.name: [sample(table)] for table in schema.all_tables().sorted_tables}
    assert await restore(database, file, replace=False) == len(expected)
    assert await _all_but_the_mark(database) == expected

    await back_up(database, tmp_path / "second")
    async with Database.opened(tmp_path / "home.db") as home:
        await restore(home, tmp_path / "second", replace=False)
        assert await _all_but_the_mark(home) == expected


async def test_a_backup_is_one_private_file(file):
    assert [path.name for path in file.parent.glob("*backup*")] == ["backup"]
    assert file.stat().st_mode & 0o077 == 0


async def test_ids_go_on_from_the_highest_ever_given_out(filled, database, tmp_path):
    line = sample(history.lines)
    async with filled.write() as connection:
        await connection.execute(insert(history.lines), line | {"id": 50})
        await connection.execute(delete(history.lines).where(history.lines.c.id == 50))
    await back_up(filled, tmp_path / "backup")
    await restore(database, tmp_path / "backup", replace=False)
    del line["id"]
    async with database.write() as connection:
        assert await connection.scalar(insert(history.lines).returning(history.lines.c.id), line) == 51


async def test_a_backup_shows_one_moment_while_writes_go_on(database, tmp_path, monkeypatch):
    async with database.write() as connection:
        await fill(connection)
    before, copy = await contents(database), backup._copy

    async def copy_and_then_write(source, target, table):
        rows = await copy(source, target, table)
        async with database.write() as connection:
            await connection.execute(update(workspaces.workspaces).values(name=f"After {table.name}"))
        return rows

    monkeypatch.setattr(backup, "_copy", copy_and_then_write)
    await back_up(database, tmp_path / "backup")
    async with Database.opened(tmp_path / "backup") as made:
        assert await contents(made) == before


async def test_data_is_replaced_only_on_request_and_running_processes_load_it_again(file, database):
    await restore(database, file, replace=False)
    key = sample(workspaces.workspaces)["id"]
    async with database.write() as connection:
        await workspaces.override(connection, key, paused=True)
        await connection.execute(insert(history.lines), sample(history.lines) | {"id": 8})
    changed = await contents(database)
    with pytest.raises(StorageError, match="--replace"):
        await restore(database, file, replace=False)
    assert await contents(database) == changed

    await restore(database, file, replace=True)
    restored = await contents(database)
    assert restored["lines"] == [sample(history.lines)]
    assert restored["workspaces"] == [sample(workspaces.workspaces) | {"revision": 8}]


@pytest.mark.parametrize("harm", ["newer", "cut", "text", "empty"])
async def test_an_unfit_backup_changes_nothing(filled, file, harm):
    if harm == "newer":
        with closing(sqlite3.connect(file)) as connection, connection:
            connection.execute("UPDATE alembic_version SET version_num = '9999'")
    else:
        file.write_bytes({"cut": file.read_bytes()[:20_000], "text": b"Dear diary" * 99, "empty": b""}[harm])
    before, content = await contents(filled), file.read_bytes()
    with pytest.raises(StorageError, match=r"The backup was written by a newer|Nothing was changed"):
        await restore(filled, file, replace=True)
    assert (await contents(filled), file.read_bytes()) == (before, content)


async def test_the_copy_of_a_running_bot_does_not_catch_up_on_what_that_bot_went_on_to_answer(
    filled, tmp_path
):
    of_gateways = (marks.LISTENING, "first start on slack", "heard on slack")
    async with filled.write() as connection:
        for name in (*of_gateways, "response:W1:resp_1"):
            await marks.put(connection, name, 1)
    await back_up(filled, tmp_path / "backup")
    async with Database.opened(tmp_path / "backup") as made, made.read() as connection:
        assert not await marks.any_of(connection, of_gateways)
        assert await marks.get(connection, "response:W1:resp_1") == 1


async def test_a_restore_keeps_the_record_of_the_tools_that_waiting_turns_have_run(filled, tmp_path):
    async with Database.opened(tmp_path / "empty.db") as empty:
        await back_up(empty, tmp_path / "backup")

    await restore(filled, tmp_path / "backup", replace=True)

    assert (await contents(filled))["tool_journal"] == [sample(journal.journal)]


async def test_a_message_whose_id_another_has_taken_is_restored_with_its_posts(file, database):
    async with database.write() as connection:
        await connection.execute(insert(inbox.inbox), sample(inbox.inbox) | {"identity": "another"})

    await restore(database, file, replace=True)

    found = await contents(database)
    [restored] = [row for row in found["inbox"] if row["identity"] != "another"]
    assert [row["inbox_id"] for row in found["outbox"]] == [restored["id"]]
