import asyncio
import sqlite3
import traceback
from contextlib import closing

import pytest
from sqlalchemy import insert, select, text

from storage import history, vectors
from storage.database import Database
from storage.errors import Damaged, Outage, StorageError
from tests.storage.samples import damage, sample


async def test_nul_and_half_a_surrogate_pair_are_stored_and_searched_as_a_replacement(database):
    odd, mended = "a\0b\ud83dc 😀", "a\ufffdb\ufffdc 😀"
    rows = [sample(history.lines) | {"id": id, "text": odd, "limits": {odd: [odd]}} for id in (1, 2)]
    async with database.write() as connection:
        await connection.execute(insert(history.lines), rows)
        found = (await connection.execute(select(history.lines).where(history.lines.c.text == odd))).all()
    assert [(row.text, row.limits) for row in found] == [(mended, {mended: [mended]})] * 2


async def test_a_refused_row_is_no_outage_and_is_not_quoted(database):
    row = sample(history.lines) | {"text": "my" + " diagnosis", "name": None}
    with pytest.raises(StorageError) as caught:
        async with database.write() as connection:
            await connection.execute(insert(history.lines), row)
    assert not isinstance(caught.value, Outage)
    assert "my diagnosis" not in "".join(traceback.format_exception(caught.value))


async def test_a_full_disk_is_named_and_passes(tmp_path):
    big = {"digest": bytes(10**6)}
    async with Database.opened(tmp_path / "walkon.db") as database:
        with pytest.raises(Outage, match="disk is full"):
            async with database.write() as connection:
                await connection.exec_driver_sql("PRAGMA max_page_count = 1")
                await vectors.save(connection, "model", big)
        async with database.write() as connection:
            await connection.exec_driver_sql("PRAGMA max_page_count = 100000")
            await vectors.save(connection, "model", big)
            assert await vectors.load(connection, "model", ["digest"]) == big


async def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "walkon.db").write_bytes(b"Dear diary" * 999)
    with pytest.raises(StorageError, match="damaged"):
        await Database.open(tmp_path / "walkon.db")


@pytest.mark.parametrize(
    "address", ["mysql://bot:hunter2@127.0.0.1/x", "postgresql://bot:hunter2@127.0.0.1:x/y"]
)
async def test_a_wrong_address_says_how_to_write_one(address):
    with pytest.raises(StorageError, match="postgresql://") as caught:
        await Database.open(address)
    assert "hunter2" not in str(caught.value)


async def test_a_brief_write_waits_for_another_programs_lock_without_holding_up_the_loop(tmp_path):
    async with Database.opened(tmp_path / "walkon.db") as database:
        with closing(sqlite3.connect(tmp_path / "walkon.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            # Only a free loop can lift the lock.
            asyncio.get_running_loop().call_soon(other.rollback)
            async with database.write(brief=True) as connection:
                await vectors.save(connection, "model", {"digest": b"1"})
        async with database.read(brief=True) as connection:
            assert await vectors.load(connection, "model", ["digest"]) == {"digest": b"1"}


@pytest.mark.parametrize("brief", [False, True])
async def test_a_long_result_comes_whole_and_one_left_unread_holds_no_lock(database, brief):
    rows = {f"{number:04}": b"1" for number in range(1000)}
    query = select(vectors.vectors.c.digest).order_by("digest")
    async with database.write(brief=brief) as connection:
        await vectors.save(connection, "model", rows)
    async with database.read(brief=brief) as connection:
        assert list(await connection.scalars(query)) == list(rows)
        unread = await connection.execute(query)
        unread.fetchone()
    if database.is_sqlite:
        async with database.write() as connection:
            assert await connection.scalar(text("PRAGMA wal_checkpoint(TRUNCATE)")) == 0


@pytest.mark.parametrize("part", ["lines", "ix_lines_message"])
async def test_a_damaged_page_is_found_though_no_query_meets_it(tmp_path, part):
    async with Database.opened(tmp_path / "walkon.db") as database:
        await database.verify()
        await database.scrub()
        damage(tmp_path / "walkon.db", part)
        with pytest.raises(Damaged, match="walkon restore"):
            await database.verify()


async def test_an_old_sqlite_is_named_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(StorageError, match=r"needs SQLite 3\.35 or newer, and this Python has 3\.34\.1"):
        await Database.open(tmp_path / "bot" / "walkon.db")
    assert not (tmp_path / "bot").exists()
