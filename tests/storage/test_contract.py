"""Queries whose SQL or locking differs between the databases."""

import asyncio
import time

from sqlalchemy import insert

from storage import (
    activity,
    conversations,
    counters,
    erasure,
    history,
    marks,
    retention,
    traces,
    uploads,
    workspaces,
)
from storage.tables import MessageKey
from storage.traces import StoredTrace
from storage.uploads import UploadKey
from tests.storage.samples import contents, fill, sample


async def at_once(database, change, times=8):
    async def once():
        async with database.write() as connection:
            return await change(connection)

    return await asyncio.gather(*(once() for _ in range(times)))


async def test_counters_lose_no_concurrent_addition(database):
    await at_once(
        database, lambda connection: counters.add(connection, "W", "day", {("workspace", "cost"): 0.25})
    )
    async with database.read() as connection:
        assert await counters.totals(connection, "W", "day", {"workspace"}) == {("workspace", "cost"): 2}


async def test_the_earliest_mark_stands(database):
    times = iter(range(8))
    assert (
        len(set(await at_once(database, lambda connection: marks.earliest(connection, "first", next(times)))))
        == 1
    )


async def test_a_conversation_is_changed_a_column_at_a_time(database):
    async with database.write() as connection:
        await conversations.put(connection, "k", "W", 1, asker="ann")
        await conversations.put(connection, "k", "W", 2, state={"primary": "it"})
        stored = await conversations.get(connection, "k")
    assert (stored.asker, stored.state, stored.updated_at) == ("ann", {"primary": "it"}, 2)


async def test_a_turns_trace_wins_over_that_of_an_ignored_copy(database):
    facts = {
        "workspace": "W",
        "channel": "C",
        "thread": "T",
        "identity": "m",
        "message": "m",
        "author": "ann",
    }
    async with database.write() as connection:
        for outcome in ("ignored", "answered", "ignored"):
            await traces.add(connection, StoredTrace(**facts, reason="", outcome=outcome, at=1))
        assert [each.outcome for each in await traces.of_message(connection, "W", None, "m")] == ["answered"]
        assert [each.place["thread"] for each in await activity.sightings(connection, "slack")] == ["T"]


async def test_only_the_first_workspaces_are_founding(database):
    async with database.write() as connection:
        await workspaces.enrol(connection, "slack", {"A": "Acme"})
        await workspaces.enrol(connection, "slack", {"A": "Acme Inc", "B": "Later"})
        stored = await workspaces.on_platform(connection, "slack")
    assert [(each.name, each.founding) for each in stored] == [("Acme Inc", True), ("Later", False)]


async def test_each_change_to_the_uploads_shows_in_their_stamp(database):
    key, stamps = UploadKey("W", "it", "a.md"), []
    async with database.write() as connection:
        for now in (1.1, 1.2):
            await uploads.save(connection, key, digest=str(now), passages="", author="ann", now=now)
            stamps.append(await activity.uploads_stamp(connection))
        await uploads.remove(connection, key)
        stamps.append(await activity.uploads_stamp(connection))
    assert len(set(stamps)) == 3


async def test_an_erased_message_leaves_the_others(database):
    rows = [
        sample(history.lines) | {"id": id, "conversation": "slack:k", "message": f"m{id}"} for id in (1, 2)
    ]
    async with database.write() as connection:
        await connection.execute(insert(history.lines), rows)
        await erasure.erase_message(connection, MessageKey("slack", None, "m1"))
        assert [line.message for line in await history.read(connection, "slack:k")] == ["m2"]


async def test_retention_removes_what_is_old_and_spares_the_rest(database):
    async with database.write() as connection:
        await fill(connection)
        await retention.prune(connection, traces_before=time.time(), history_before=None)
    left = await contents(database)
    assert (left["traces"], left["buttons"], left["inbox"], left["outbox"]) == ([], [], [], [])
    assert left["conversations"] and left["items"] and left["uploads"]
