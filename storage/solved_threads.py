"""Threads that were marked solved: the question and the accepted answer, and whose messages they are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import (
    Column,
    ColumnElement,
    Float,
    Select,
    String,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    update,
)

from storage.offers import offers
from storage.tables import Connection, MessageKey, RowId, metadata, replacing
from storage.workspaces import stems_from

solved_threads = Table(
    "solved_threads",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("channel", String, primary_key=True),
    Column("thread", String, primary_key=True),
    Column("decided_by", String, nullable=False),
    Column("question", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("accepted", String, nullable=False),
    Column("link", String, nullable=False),
    Column("answered_at", Float, nullable=False),
    Column("changed_at", Float, nullable=False),
    Column("checked_at", Float, nullable=False),
)

solved_messages = Table(
    "solved_messages",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("channel", String, primary_key=True),
    Column("thread", String, primary_key=True),
    Column("message", String, primary_key=True, index=True),
    Column("member", String, nullable=False),
)

Decider = Literal["mark", "asker", "staff", "erasure"]
"""`mark`: a tag or a reaction, which names no answer and so gives way to any other decision."""


@dataclass(frozen=True)
class ThreadKey:
    """What a thread is known by."""

    workspace: str
    channel: str
    thread: str


@dataclass(frozen=True, kw_only=True)
class SolvedThread:
    """The latest decision about a thread. With no answer, it is that the thread is not to be used."""

    workspace: str
    channel: str
    thread: str
    decided_by: Decider
    question: str = ""
    answer: str = ""
    accepted: str = ""
    """The id of the answer's message."""
    link: str = ""
    answered_at: float = 0
    changed_at: float
    checked_at: float
    """When it was last compared with the platform."""

    @property
    def key(self) -> ThreadKey:
        return ThreadKey(self.workspace, self.channel, self.thread)


_IN_USE = solved_threads.c.answer != ""


async def get(connection: Connection, key: ThreadKey) -> SolvedThread | None:
    query = select(solved_threads).where(*_is(solved_threads, key)).with_for_update()
    return next(iter(await _all(connection, query)), None)


async def save(connection: Connection, thread: SolvedThread, authors: Mapping[str, str]) -> None:
    """`authors`: by message. The thread is erased with any of those messages and members."""
    await connection.execute(replacing(connection, solved_threads), vars(thread))
    await _drop_copies(connection, thread.key)
    if authors:
        rows = [{**vars(thread.key), "message": message, "member": by} for message, by in authors.items()]
        await connection.execute(insert(solved_messages), rows)


async def remove(connection: Connection, key: ThreadKey) -> None:
    await connection.execute(delete(solved_threads).where(*_is(solved_threads, key)))
    await _drop_copies(connection, key)


async def remove_channel(connection: Connection, workspace: str, channel: str) -> None:
    for thread in await in_channel(connection, workspace, channel):
        await remove(connection, thread.key)


async def set_aside(connection: Connection, key: ThreadKey, by: Decider, now: float) -> None:
    await save(connection, SolvedThread(**vars(key), decided_by=by, changed_at=now, checked_at=now), {})


async def set_checked(connection: Connection, key: ThreadKey, now: float) -> None:
    await connection.execute(update(solved_threads).where(*_is(solved_threads, key)).values(checked_at=now))


async def in_use(connection: Connection) -> list[SolvedThread]:
    return await _all(connection, select(solved_threads).where(_IN_USE))


async def in_channel(connection: Connection, workspace: str, channel: str) -> list[SolvedThread]:
    """Also those that are not to be used. The one that was checked longest ago is first."""
    where = (solved_threads.c.workspace == workspace, solved_threads.c.channel == channel)
    return await _all(connection, select(solved_threads).where(*where).order_by(solved_threads.c.checked_at))


async def answers_with_writers(connection: Connection, workspace: str) -> list[tuple[str, str]]:
    same = (solved_messages.c[name] == solved_threads.c[name] for name in ("workspace", "channel", "thread"))
    query = select(solved_threads.c.answer, solved_messages.c.member).where(
        solved_threads.c.workspace == workspace, *same, solved_messages.c.message == solved_threads.c.accepted
    )
    return [(answer, member) for answer, member in await connection.execute(query)]


async def channels(connection: Connection) -> list[tuple[str, str]]:
    """Each with its workspace before it."""
    query = select(solved_threads.c.workspace, solved_threads.c.channel).distinct()
    return [(workspace, channel) for workspace, channel in await connection.execute(query)]


async def stamp(connection: Connection) -> tuple[object, ...]:
    """Changes with any thread that is in use. It is a sum, since the clocks of two machines differ."""
    changed = solved_threads.c.changed_at
    query = select(func.count(), func.sum((changed * 1000).cast(RowId))).where(_IN_USE)
    return tuple((await connection.execute(query)).one())


async def holding(connection: Connection, message: MessageKey) -> list[ThreadKey]:
    return await _keys(connection, stems_from(solved_messages, message))


async def erase_message(connection: Connection, message: MessageKey) -> None:
    for key in await holding(connection, message):
        await erase(connection, key)


async def erase_member(connection: Connection, workspace: str, member: str) -> None:
    theirs = (solved_messages.c.workspace == workspace, solved_messages.c.member == member)
    for key in await _keys(connection, *theirs):
        await erase(connection, key)


async def erase(connection: Connection, key: ThreadKey) -> None:
    """The row stays without its words, so that a tag that is still there does not bring the thread back."""
    blank = dict.fromkeys(("question", "answer", "accepted", "link"), "")
    statement = update(solved_threads).where(*_is(solved_threads, key), _IN_USE)
    await connection.execute(statement.values(decided_by="erasure", **blank))
    await _drop_copies(connection, key)


async def _drop_copies(connection: Connection, key: ThreadKey) -> None:
    """An offer may quote the thread. Those that do not are made again when they are next listed."""
    if (await connection.execute(delete(solved_messages).where(*_is(solved_messages, key)))).rowcount:
        quoting = (offers.c.workspace == key.workspace, offers.c.quotation.is_not(None))
        await connection.execute(delete(offers).where(*quoting))


def _is(table: Table, key: ThreadKey) -> list[ColumnElement[bool]]:
    return [table.c[name] == value for name, value in vars(key).items()]


async def _keys(connection: Connection, *which: ColumnElement[bool]) -> list[ThreadKey]:
    columns = (solved_messages.c.workspace, solved_messages.c.channel, solved_messages.c.thread)
    return [ThreadKey(*row) for row in await connection.execute(select(*columns).where(*which).distinct())]


async def _all(connection: Connection, query: Select[Any]) -> list[SolvedThread]:
    return [SolvedThread(**row) for row in (await connection.execute(query)).mappings()]
