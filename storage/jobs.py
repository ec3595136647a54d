"""Where the inbox meets procrastinate's tables, on PostgreSQL. A job's lock is its conversation."""

from dataclasses import dataclass

from sqlalchemy import Integer, String, cast, column, exists, func, select, table, text
from sqlalchemy.dialects.postgresql import JSONB

from storage.inbox import inbox
from storage.tables import Connection

_jobs = table(
    "procrastinate_jobs",
    column("id"),
    column("lock", String),
    column("args", JSONB),
    column("status"),
    column("priority", Integer),
    column("attempts", Integer),
)
# As literals, so that PostgreSQL can use the library's partial indexes.
_open = text("status IN ('todo', 'doing')")
_waiting = inbox.c.state == "waiting"
_unqueued = ~exists().where(
    _open, _jobs.c.lock == inbox.c.conversation, _jobs.c.args["inbox_id"].astext == cast(inbox.c.id, String)
)
_SCHEMA_LOCK = 0x57414C51


@dataclass(frozen=True, kw_only=True)
class Unqueued:
    """A stored message that no queued job stands for."""

    id: int
    platform: str
    priority: int


async def install(connection: Connection, schema: str) -> None:
    """Safe when several processes start at once."""
    await connection.execute(select(func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
    there = "SELECT 1 FROM pg_tables WHERE tablename = 'procrastinate_jobs' AND schemaname = current_schema()"
    if not await connection.scalar(text(there)):
        await connection.exec_driver_sql(schema.replace("%", "%%"))


async def driver_of(connection: Connection) -> object:
    """For procrastinate to write within our transaction."""
    return (await connection.get_raw_connection()).driver_connection


async def unqueued_conversations(connection: Connection) -> list[str]:
    query = select(inbox.c.conversation).where(_waiting, _unqueued).group_by(inbox.c.conversation)
    return list(await connection.scalars(query.order_by(func.min(inbox.c.id))))


async def live_workers(connection: Connection, silent_seconds: float) -> int:
    query = (
        "SELECT count(*) FROM procrastinate_workers WHERE last_heartbeat > now() - make_interval(secs => :s)"
    )
    return int(await connection.scalar(text(query), {"s": silent_seconds}))


async def unqueued(connection: Connection, conversation: str) -> list[Unqueued]:
    """In order. Until the transaction ends, nobody else can queue for this conversation."""
    await connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(conversation, 0))))
    rows = await connection.execute(
        select(inbox.c.id, inbox.c.platform, inbox.c.workspace, inbox.c.author)
        .where(_waiting, inbox.c.conversation == conversation, _unqueued)
        .order_by(inbox.c.id)
    )
    lowest = select(func.min(_jobs.c.priority)).where(_open, _jobs.c.lock == conversation)
    priority = await connection.scalar(lowest) or 0
    found = []
    for row in rows:
        # Within a lock, a higher priority would overtake.
        priority = min(priority, -await _place_in_line(connection, row.id, row.workspace, row.author))
        found.append(Unqueued(id=row.id, platform=row.platform, priority=priority))
    return found


async def is_running(connection: Connection, job: int, attempts: int) -> bool:
    """False once the job has been handed to another worker, which counts as an attempt."""
    same = select(_jobs.c.id).where(_jobs.c.id == job, _jobs.c.attempts == attempts, text("status = 'doing'"))
    return bool(await connection.scalar(same.with_for_update()))


async def retry(connection: Connection, job: int, attempts: int) -> None:
    """Once, however many processes notice that attempt's end."""
    if await is_running(connection, job, attempts):
        retry = text("SELECT procrastinate_retry_job_v2(:job, NULL, NULL, NULL, NULL)")
        await connection.execute(retry, {"job": job})


async def _place_in_line(connection: Connection, row: int, workspace: str, author: str) -> int:
    """Its rank in its workspace, if the members who wait there took turns."""
    query = select(func.count().filter(inbox.c.author == author), func.count(inbox.c.author.distinct()))
    counted = await connection.execute(
        query.where(_waiting, inbox.c.workspace == workspace, inbox.c.id <= row)
    )
    own, members = counted.one()
    return int(own * members)
