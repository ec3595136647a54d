"""Brief writes share a transaction, and each must still behave as one of its own."""

import asyncio
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import text

from storage import marks
from storage.errors import Outage


@pytest.fixture
def location(tmp_path):
    return tmp_path / "walkon.db"


def stored(tmp_path):
    """As another process sees them."""
    with closing(sqlite3.connect(tmp_path / "walkon.db")) as other:
        return {name for (name,) in other.execute("SELECT name FROM marks")}


async def put(database, name, *, brief=True, then=None):
    async with database.write(brief=brief) as connection:
        await marks.put(connection, name, 1)
        if then:
            await then(connection)


async def test_each_is_committed_when_it_returns(database, tmp_path):
    async def put_and_look(name, brief):
        await put(database, name, brief=brief)
        return name in stored(tmp_path)

    assert all(await asyncio.gather(*(put_and_look(str(number), number % 7) for number in range(50))))


async def test_one_that_fails_or_is_cancelled_takes_back_only_its_own(database, tmp_path):
    inside = asyncio.Event()

    async def fail(_connection):
        raise ValueError

    async def hang(_connection):
        inside.set()
        await asyncio.Event().wait()

    steps = {"before": None, "failed": fail, "cancelled": hang, "after": None}
    tasks = [asyncio.create_task(put(database, name, then=then)) for name, then in steps.items()]
    await inside.wait()
    tasks[2].cancel()
    await asyncio.gather(*tasks, return_exceptions=True)

    assert stored(tmp_path) == {"before", "after"}


async def test_a_read_sees_nothing_that_is_not_committed(database):
    async def look(_connection):
        async with database.read(brief=True) as connection:
            assert await marks.get(connection, "new") is None

    await put(database, "new", then=look)

    async with database.read(brief=True) as connection:
        assert await marks.get(connection, "new") == 1


async def test_a_full_disk_fails_all_whose_writes_it_took_back(database, tmp_path):
    async def fill_up(connection):
        await connection.execute(text("PRAGMA max_page_count = 1"))
        try:
            await marks.put(connection, "x" * 2**20, 1)
        finally:
            await connection.execute(text("PRAGMA max_page_count = 100000"))

    outcomes = await asyncio.gather(
        put(database, "before"),
        put(database, "large", then=fill_up),
        put(database, "after"),
        return_exceptions=True,
    )

    assert isinstance(outcomes[1], Outage)
    assert stored(tmp_path) == {
        name for name, fault in zip(("before", "large", "after"), outcomes, strict=True) if not fault
    }
    assert "after" in stored(tmp_path)


async def test_a_lock_that_is_never_given_up_is_an_outage(database, tmp_path, monkeypatch):
    monkeypatch.setattr("storage.brief.LOCK_SECONDS", 0)
    with closing(sqlite3.connect(tmp_path / "walkon.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(Outage, match="locked by another program"):
            await put(database, "blocked")

    await put(database, "free")

    assert stored(tmp_path) == {"free"}


async def test_a_commit_does_not_wait_behind_slow_work_in_the_shared_threads(database, tmp_path):
    loop, released = asyncio.get_running_loop(), threading.Event()
    loop.set_default_executor(ThreadPoolExecutor(1))
    slow = loop.run_in_executor(None, released.wait, 30)

    await put(database, "new")

    assert not slow.done()
    released.set()
    assert stored(tmp_path) == {"new"}


async def test_a_writer_that_is_cancelled_twice_keeps_its_lock_until_its_thread_ends(database, tmp_path):
    with closing(sqlite3.connect(tmp_path / "walkon.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        impatient = asyncio.create_task(put(database, "cancelled"))
        for _ in range(3):
            await asyncio.sleep(0)
            impatient.cancel()
        following = asyncio.create_task(put(database, "next"))
        await asyncio.sleep(0)
        assert not impatient.done()
    await following

    assert impatient.cancelled()
    assert stored(tmp_path) == {"next"}
