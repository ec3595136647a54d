import traceback

import pytest
from sqlalchemy import insert, select

from storage import history, vectors
from storage.database import Database
from storage.errors import Outage, StorageError
from tests.storage.samples import sample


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
