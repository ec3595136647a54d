"""The same promises from both queues."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from bots.queue.local import LocalQueue
from bots.queue.quarantine import Quarantine
from storage import inbox, jobs
from storage.database import Database
from storage.errors import StorageError
from tests.postgres import fresh_database, shut_out
from tests.processes import eventually


class Line:
    """Messages are named by workspace, author and conversation, a letter each: "Wak"."""

    def __init__(self, database):
        self.database, self.names, self.handled = database, {}, asyncio.Queue()

    async def store(self, name):
        workspace, author, conversation = name[:3]
        async with self.database.write() as connection:
            ticket = await inbox.add(
                connection,
                **dict.fromkeys(("platform", "channel"), "slack"),
                **dict.fromkeys(("identity", "message"), name),
                workspace=workspace,
                author=author,
                conversation=conversation,
                counts=True,
                job={},
                now=0,
            )
        self.names[ticket.id] = name
        return ticket

    async def handle(self, row):
        async with self.database.write() as connection:
            await inbox.finish(connection, await inbox.claim(connection, row), "done")
        self.handled.put_nowait(self.names[row])
        return True

    async def next(self, count):
        return [await self.handled.get() for _ in range(count)]


@asynccontextmanager
async def shared(processes=1, line_of=Line):
    with fresh_database() as address:
        from bots.queue.shared import SharedQueue

        async with Database.opened(address) as database, AsyncExitStack() as stack:
            line = line_of(database)
            opening = (
                stack.enter_async_context(SharedQueue.opened(database, line.handle)) for _ in range(processes)
            )
            yield line, *await asyncio.gather(*opening)


@asynccontextmanager
async def working(queue, concurrency=1, platform="slack", grace=0):
    task = asyncio.create_task(queue.work(platform, concurrency=lambda: concurrency, grace=grace))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


@pytest.fixture(params=["local", "shared"])
def order_of(request, database):
    """The order in which one slot serves messages that all wait when it comes free."""

    async def local(names):
        line, slots = Line(database), 0
        queue = LocalQueue(line.handle, lambda: slots)
        for name in names:
            slots = int(name == names[-1])
            await queue.submit(ticket := await line.store(name))
        await queue.submit(ticket)
        await queue.settled()
        return await line.next(line.handled.qsize())

    async def on_postgres(names):
        async with shared() as (line, queue):
            for name in names:
                await queue.submit(await line.store(name))
            async with working(queue):
                return await line.next(len(names))

    return local if request.param == "local" else on_postgres


async def test_a_busy_member_does_not_starve_another(order_of):
    assert (await order_of([*(f"Wa{k}" for k in range(8)), "Wbx"])).index("Wbx") <= 2


async def test_a_busy_workspace_does_not_starve_another(order_of):
    assert (await order_of([*(f"W{k}{k}" for k in range(8)), "Vbx"])).index("Vbx") <= 1


async def test_fairness_never_reorders_a_conversation(order_of):
    order = await order_of(["Wa1", "Wa2", "Wa3", "Wak", "Wbk", "Wck"])
    assert [name for name in order if name.endswith("k")] == ["Wak", "Wbk", "Wck"]


async def test_what_was_stored_and_never_queued_is_found_and_keeps_its_place():
    async with shared(processes=3) as (line, first, second, third):
        await line.store("Wak1")
        await line.store("Wbx")
        later = await line.store("Wak2")
        await asyncio.gather(first.submit(later), second.submit(later))
        async with working(second, 4), working(third, 4):
            order = await line.next(3)
    assert sorted(order) == ["Wak1", "Wak2", "Wbx"]
    assert order.index("Wak1") < order.index("Wak2")


async def test_the_sweeper_outlives_an_unexpected_error(monkeypatch, caplog):
    look, errors = jobs.unqueued_conversations, [KeyError("odd")]

    async def fail_once(connection):
        if errors:
            raise errors.pop()
        return await look(connection)

    monkeypatch.setattr(jobs, "unqueued_conversations", fail_once)
    async with shared() as (line, queue), working(queue):
        await line.store("Wak")
        assert await line.next(1) == ["Wak"]
    assert "Sweeping the queue failed" in caplog.text


class Stuck(Line):
    """Its turns begin, and never end."""

    async def handle(self, row):
        self.handled.put_nowait(self.names[row])
        await asyncio.Event().wait()


async def test_an_edit_of_the_number_of_turns_applies_to_a_running_worker():
    async with shared(line_of=Stuck) as (line, queue):
        for name in ("Wak", "Wbx", "Wcy"):
            await queue.submit(await line.store(name))
        limit, asked = 1, asyncio.Queue()

        def concurrency():
            asked.put_nowait(None)
            return limit

        task = asyncio.create_task(queue.work("slack", concurrency=concurrency, grace=0))
        try:
            await line.next(1)
            for _ in range(6):
                await asked.get()
            assert line.handled.empty()
            limit = 3
            assert sorted(await line.next(2)) == ["Wbx", "Wcy"]
        finally:
            task.cancel()
            await asyncio.wait([task])


async def test_a_worker_stops_while_the_database_is_down_and_its_message_is_kept():
    async with shared(line_of=Stuck) as (line, queue):
        await queue.submit(ticket := await line.store("Wak"))
        async with AsyncExitStack() as outage, working(queue, 2):
            await line.next(1)
            outage.enter_context(shut_out(line.database.address))
        async with line.database.read() as connection:
            assert await inbox.waiting(connection, "slack") == [ticket]


async def test_any_fault_in_ending_a_job_does_not_block_its_conversation(monkeypatch):
    faults, is_running = (
        [StorageError("The database failed: cannot execute in a read-only transaction")],
        jobs.is_running,
    )

    async def failing_once(*arguments):
        if faults:
            raise faults.pop()
        return await is_running(*arguments)

    monkeypatch.setattr(jobs, "is_running", failing_once)
    async with shared() as (line, queue), working(queue):
        for name in ("Wak1", "Wak2"):
            await queue.submit(await line.store(name))
        assert await asyncio.wait_for(line.next(2), 30) == ["Wak1", "Wak2"]


async def test_suspects_run_one_at_a_time_and_hold_up_no_other():
    quarantine, inside = Quarantine(), []

    async def run(name, tries):
        async with quarantine.admit(tries):
            inside.append(name)

    async with quarantine.admit(2):
        suspect = asyncio.create_task(run("suspect", 2))
        await asyncio.create_task(run("other", 1))
        assert inside == ["other"]
    await suspect
    assert inside == ["other", "suspect"]


async def test_workers_that_rest_between_looks_still_take_each_message_once():
    async with shared(3) as (line, *queues), AsyncExitStack() as stack:
        for queue in queues:
            await stack.enter_async_context(working(queue))
        await eventually(lambda: all(queue.is_working("slack") for queue in queues))
        for queue in queues:
            await queue._sweep()
        assert all(queue._manager.rest > 0 for queue in queues)
        names = [f"Wa{each}" for each in range(6)]
        for name in names:
            await queues[0].submit(await line.store(name))
        assert sorted(await line.next(len(names))) == names


async def test_a_lone_process_on_two_platforms_does_not_rest():
    async with shared() as (_, queue), working(queue), working(queue, platform="discord"):
        await eventually(lambda: queue.is_working("slack") and queue.is_working("discord"))
        await queue._sweep()
        assert queue._manager.rest == 0


async def test_a_worker_that_has_lost_the_queue_says_so_while_its_turns_go_on(monkeypatch):
    from procrastinate.exceptions import ConnectorException
    from procrastinate.manager import JobManager

    began, may_end = asyncio.Event(), asyncio.Event()

    class Slow(Line):
        async def handle(self, row):
            began.set()
            await may_end.wait()
            return await super().handle(row)

    async def fail(*_):
        raise ConnectorException

    async with shared(line_of=Slow) as (line, queue), working(queue, concurrency=2, grace=60):
        await queue.submit(await line.store("Wak"))
        await began.wait()
        with monkeypatch.context() as patched:
            patched.setattr(JobManager, "fetch_job", fail)
            await eventually(lambda: not queue.is_working("slack"))
        may_end.set()

        assert await line.next(1) == ["Wak"]
        await eventually(lambda: queue.is_working("slack"))
