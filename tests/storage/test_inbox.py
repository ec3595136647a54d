import asyncio

import pytest

from storage import activity, inbox, outbox
from storage.inbox import Backlog, Load, Superseded
from storage.outbox import Entry


async def add(database, message="m1", **changes):
    row = {"platform": "slack", "channel": "C1", "workspace": "W1", "author": "ann", "conversation": "k"}
    row |= {"identity": message, "message": message, "counts": True, "job": {"text": "Hi"}, "now": 100.0}
    async with database.write() as connection:
        return await inbox.add(connection, **row | changes)


async def claim(database, ticket, **options):
    async with database.write() as connection:
        return await inbox.claim(connection, ticket.id, **options)


async def test_a_message_is_stored_once_however_many_bring_it(database):
    tickets = await asyncio.gather(*(add(database) for _ in range(5)))
    assert sum(ticket is not None for ticket in tickets) == 1
    assert await add(database, channel="C2")


async def test_only_the_latest_claim_may_write(database):
    ticket = await add(database)
    old, new = await claim(database, ticket), await claim(database, ticket)
    with pytest.raises(Superseded):
        async with database.write() as connection:
            await outbox.put(connection, [Entry(inbox_id=ticket.id, post=0, part=0, place={}, shown={})])
            await inbox.hold(connection, old)
    async with database.write() as connection:
        assert await outbox.of(connection, ticket.id) == []
        await inbox.set_reply(connection, new, {"text": "Hello"})
    assert (await claim(database, ticket)).reply == {"text": "Hello"}


async def test_a_finished_message_is_recognised_and_keeps_no_text(database):
    ticket = await add(database)
    held = await claim(database, ticket)
    async with database.write() as connection:
        await inbox.finish(connection, held, "done")
        assert (await connection.execute(inbox.inbox.select())).one().job is None
        assert await activity.considered(connection, "C1", ["m1", "m2"]) == {"m1"}
    assert (await claim(database, ticket), await add(database)) == (None, None)


async def test_an_attempt_that_was_excused_is_no_try(database):
    ticket = await add(database)
    first = await claim(database, ticket)
    async with database.write() as connection:
        await inbox.excuse(connection, first)
    await claim(database, ticket)
    last = await claim(database, ticket, counted=False)
    assert (last.attempt, last.tries) == (3, 1)


async def test_what_waits_is_counted_and_listed_in_order(database):
    first = await add(database, "m1", now=10.0)
    second = await add(database, "m2", author="bob")
    await add(database, "m3", platform="discord", workspace="W2")
    async with database.read() as connection:
        assert await inbox.waiting(connection, "slack") == [first, second]
        assert Backlog(platform="slack", waiting=2, oldest=10) in await inbox.backlogs(connection)
        load = await inbox.load(connection, "W1", "ann", since=50)
    assert load == Load(recent_by_author=0, waiting_by_author=1, waiting=2)
