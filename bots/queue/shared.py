"""The queue of several processes: procrastinate, on PostgreSQL. The inbox stays the record of what waits."""

import asyncio
import logging
import random
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, Self, TypeVar

from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.connector import BaseConnector
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from procrastinate.worker import Worker

from bots.queue.quarantine import Quarantine
from bots.util.retry import retry
from storage import inbox, jobs
from storage.database import Database
from storage.errors import StorageError
from storage.inbox import Ticket

log = logging.getLogger(__name__)

_TASK = "turn"
_SWEEP_SECONDS = 3.0
# A worker that has been silent this long has its turns taken over. It beats at every sweep.
_STALLED_SECONDS = 15.0
# New jobs are announced, but not that a conversation's next one has become free.
_POLL_SECONDS = 0.25
# Every worker hears of each new job, and only one gets it. One that found none rests this long for each of
# the others, so that together they ask no more often however many they are.
_REST_SECONDS = 0.05
# How long a process that is stopping waits for each word with the database.
_LEAVING_SECONDS = 3.0

T = TypeVar("T")


class SharedQueue:
    """Each platform has a queue of its own, so that no worker takes what it could not deliver."""

    def __init__(self, database: Database, handle: Callable[[int], Awaitable[bool]]) -> None:
        self._database = database
        self._handle = handle
        self._quarantine = Quarantine()
        self._workers: dict[str, Worker] = {}
        connector = PsycopgConnector(conninfo=database.address, min_size=1, max_size=4, configure=_autocommit)
        self._app = App(connector=connector)
        self._app.job_manager = self._manager = _FencedManager(connector, database)
        self._app.task(name=_TASK, pass_context=True)(self._turn_task())

    @classmethod
    @asynccontextmanager
    async def opened(
        cls, database: Database, handle: Callable[[int], Awaitable[bool]]
    ) -> AsyncIterator[Self]:
        queue = cls(database, handle)
        async with database.write() as connection:
            await jobs.install(connection, SchemaManager.get_schema())
        async with queue._app.open_async():
            sweeping = asyncio.create_task(queue._keep_sweeping())
            try:
                yield queue
            finally:
                sweeping.cancel()
                await asyncio.wait([sweeping])

    def is_working(self, platform: str) -> bool:
        worker = self._workers.get(platform)
        return bool(worker and worker.worker_id is not None and not self._manager.slots[platform].is_lost)

    async def submit(self, ticket: Ticket) -> None:
        try:
            await self._enqueue(ticket.conversation)
        except (StorageError, ConnectorException):
            log.warning("Message %d is stored, and will be queued when the database is back.", ticket.id)

    async def work(self, platform: str, *, concurrency: Callable[[], int], grace: float) -> None:
        """Take that platform's turns until cancelled, and then let those that run finish."""
        while True:
            self._manager.slots[platform] = _Slots(concurrency)
            worker = self._workers[platform] = Worker(
                self._app,
                queues=[platform],
                concurrency=sys.maxsize,  # The library's own limit cannot be changed while it runs.
                fetch_job_polling_interval=_POLL_SECONDS,
                shutdown_graceful_timeout=grace,
                delete_jobs="always",
                install_signal_handlers=False,
            )
            running = asyncio.create_task(_run(worker))
            try:
                await asyncio.shield(running)
            except asyncio.CancelledError:
                self._manager.leave()
                running.cancel()
                await asyncio.wait([running])
                raise
            finally:
                del self._workers[platform]
            await asyncio.sleep(1)

    def _turn_task(self) -> Callable[..., Awaitable[None]]:
        async def turn(context: JobContext, inbox_id: int) -> None:
            tries = 0
            if context.job.attempts:
                async with self._database.read() as connection:
                    tries = await inbox.tries(connection, inbox_id)
            async with self._quarantine.admit(tries):
                # A worker that wakes from a pause may snatch the message back. The job says whose it is.
                while not await self._handle(inbox_id) and await self._manager.is_ours(context.job):
                    log.info("Taking message %d up again.", inbox_id)

        return turn

    async def _enqueue(self, conversation: str) -> None:
        """All that is stored and not queued, so that a message left by a crash keeps its place."""
        async with self._database.write() as connection:
            for each in await jobs.unqueued(connection, conversation):
                await self._app.configure_task(
                    _TASK,
                    queue=each.platform,
                    lock=conversation,
                    priority=each.priority,
                    connection=await jobs.driver_of(connection),
                ).defer_async(inbox_id=each.id)

    async def _keep_sweeping(self) -> None:
        while True:
            try:
                await self._sweep()
            except (StorageError, ConnectorException):
                log.warning("The queue in PostgreSQL cannot be reached for now.")
            except Exception:
                log.exception("Sweeping the queue failed, and is tried again.")
            await asyncio.sleep(_SWEEP_SECONDS)

    async def _sweep(self) -> None:
        # The library stops beating as soon as a worker is asked to stop, though its turns go on.
        for worker in list(self._workers.values()):
            if worker.worker_id is not None:
                await self._manager.update_heartbeat(worker.worker_id)
        for job in await self._manager.get_stalled_jobs(seconds_since_heartbeat=_STALLED_SECONDS):
            log.warning("A worker has gone silent. Handing on message %s.", job.task_kwargs["inbox_id"])
            await self._manager.hand_on(job)
        async with self._database.read() as connection:
            conversations = await jobs.unqueued_conversations(connection)
            workers = await jobs.live_workers(connection, _STALLED_SECONDS)
        # A process has a worker for each of its platforms, and those do not compete.
        self._manager.rest = _REST_SECONDS * max(workers / max(len(self._workers), 1) - 1, 0)
        for conversation in conversations:
            await self._enqueue(conversation)


async def _run(worker: Worker) -> None:
    """The library's worker ends at any fault of the database, and after a long pause."""
    try:
        await worker.run()  # type: ignore[no-untyped-call]
    except ConnectorException:
        log.warning("This worker has lost its place in the queue.")
    except Exception:
        log.exception("The queue's worker failed.")


class _Slots:
    """How many more of one platform's jobs this process may take, by the settings as they are now."""

    def __init__(self, limit: Callable[[], int]) -> None:
        self.taken = 0
        self.rests_until = 0.0
        self.is_lost = False
        """Asking for a job failed, so the worker only sees out its running turns."""
        self._limit = limit
        self._freed = asyncio.Event()

    async def has_room(self) -> bool:
        """Waits a little for it, and no longer, so that the worker notices an edit or a stop."""
        if self.taken >= self._limit():
            self._freed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._freed.wait(), 1)
        return self.taken < self._limit()

    def free(self) -> None:
        self.taken -= 1
        self._freed.set()


class _FencedManager(JobManager):
    """The library lets any worker end any job, which would unlock a conversation under its new worker."""

    def __init__(self, connector: BaseConnector, database: Database) -> None:
        super().__init__(connector)
        self.slots: dict[str, _Slots] = {}
        self.rest = 0.0
        """Seconds between finding no job and asking again, on average."""
        self._database = database
        self._leaving: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def leave(self) -> None:
        """The process is stopping. From now on a database that is down is not waited for."""
        if not self._leaving.done():
            self._leaving.set_result(None)

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        [platform] = queues or ()
        slots = self.slots[platform]
        if (rest := slots.rests_until - time.monotonic()) > 0:
            await asyncio.wait([self._leaving], timeout=rest)
        if not await slots.has_room() or self._leaving.done():
            return None
        try:
            job = await self._unless_leaving(super().fetch_job([platform], worker_id))
        except ConnectorException:
            slots.is_lost = True
            raise
        if job:
            slots.taken += 1
        else:
            # By chance, or all would rest and wake together.
            slots.rests_until = time.monotonic() + random.uniform(0, 2 * self.rest)
        return job

    async def unregister_worker(self, worker_id: int) -> None:
        await self._unless_leaving(super().unregister_worker(worker_id))

    async def is_ours(self, job: Job) -> bool:
        async with self._database.read() as connection:
            return await jobs.is_running(connection, job.id or 0, job.attempts)

    async def hand_on(self, job: Job) -> None:
        """It keeps its id and priority, and so its place."""
        async with self._database.write() as connection:
            await jobs.retry(connection, job.id or 0, job.attempts)

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        """Keeps trying: a job left running under a live worker would block its conversation for good."""
        finish = super().finish_job

        async def settle() -> None:
            if status is not Status.SUCCEEDED:
                await self.hand_on(job)
            elif await self.is_ours(job):
                await finish(job, status, delete_job)

        try:
            await self._unless_leaving(retry(settle, on=Exception, longest_pause=_SWEEP_SECONDS))
        finally:
            self.slots[job.queue].free()

    async def _unless_leaving(self, work: Coroutine[Any, Any, T]) -> T | None:
        """What is left undone is as after a crash: another worker's sweep hands the jobs on."""
        task = asyncio.create_task(work)
        either: list[asyncio.Future[Any]] = [task, self._leaving]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([task], timeout=_LEAVING_SECONDS)
            return task.result() if task.done() else None
        finally:
            task.cancel()


async def _autocommit(connection: Any) -> None:
    """So that a process that is paused between a statement and its commit holds no lock."""
    await connection.set_autocommit(True)
