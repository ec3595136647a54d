"""Marking a thread solved, taking that back, and what has been taken from each channel."""

from collections.abc import Sequence
from dataclasses import dataclass

from bots.admin import errors
from bots.admin.actor import Actor
from bots.admission.solved import (
    ANSWER_LENGTH,
    MOST_MESSAGES,
    HelpChannel,
    help_channel,
    read_back,
    read_mark,
    take_in_threads,
)
from bots.chat.inbound import Message
from bots.chat.threads import Thread
from bots.knowledge.solutions import opening_of, replies_in
from bots.knowledge.sources.threads import thread_sources
from storage import marks, solved_threads
from storage.solved_threads import Decider, SolvedThread, ThreadKey
from storage.tables import Connection


@dataclass(frozen=True, kw_only=True)
class ChannelReport:
    """What has been taken from one channel."""

    channel: str
    """Its id, or the "#name" that the workspace does not have."""
    threads: Sequence[SolvedThread]
    """Those in use, the latest first."""
    unclear: int
    """Marked solved, with no answer that could be taken."""
    read_at: float | None
    """When its history was last read to the end."""


async def current(actor: Actor, channel: str, thread: str) -> SolvedThread | None:
    """What is in use of a thread that the actor is in. The caller checks that."""
    async with actor.core.database.read() as connection:
        found = await solved_threads.get(connection, ThreadKey(actor.workspace.id, channel, thread))
    return found if found and found.answer else None


async def replies(actor: Actor, channel: str, thread: str) -> list[Message]:
    """Those that could be accepted, oldest first. Of several in a row by one person, the first."""
    found, _ = await _read(actor, _named(actor, channel), thread)
    if runs := replies_in(found):
        return [run[0] for run in runs]
    raise errors.NobodyHasAnswered


async def mark(actor: Actor, channel: str, thread: str, answer: str) -> SolvedThread:
    """The asker or staff accept a reply. It takes the place of any that was accepted before."""
    source = _named(actor, channel)
    found, by = await _read(actor, source, thread)
    if not found.is_whole and all(each.id != answer for each in found.messages):
        raise errors.ThreadTooLong(MOST_MESSAGES)
    match solution := await source.judge(found, answer):
        case "no answer":
            raise errors.NotAnAnswer
        case "too long":
            raise errors.AnswerTooLong(ANSWER_LENGTH)
        case "stopped":
            raise errors.ThreadStopped
    async with actor.core.database.write() as connection:
        await _require_open(connection, source.key(thread), by)
        if not await source.keep(connection, found, solution, by):
            raise errors.ThreadOfTheForgotten
        if by == "staff":
            await actor.record(connection, f"marked thread {thread} as solved")
        stored = await solved_threads.get(connection, source.key(thread))
    await take_in_threads(actor.core)
    assert stored
    return stored


async def withdraw(actor: Actor, channel: str, thread: str) -> None:
    """No tag brings it back. For the operator it needs no platform."""
    key = ThreadKey(actor.workspace.id, channel, thread)
    by: Decider = "staff"
    if not actor.is_staff:
        _, by = await _read(actor, _named(actor, channel), thread)
    elif not await actor.can_read(channel):
        raise errors.CannotReadThere
    async with actor.core.database.write() as connection:
        await _require_open(connection, key, by)
        await solved_threads.set_aside(connection, key, by, actor.now)
        if by == "staff":
            await actor.record(connection, f"withdrew solved thread {thread}")
    await take_in_threads(actor.core)


async def reports(actor: Actor) -> list[ChannelReport]:
    """Of the channels that the actor can read."""
    actor.require_staff()
    found = []
    for channel in thread_sources(actor.workspace.cast, actor.workspace.pins):
        if not (channel.startswith("#") or await actor.can_read(channel)):
            continue
        async with actor.core.database.read() as connection:
            rows = await solved_threads.in_channel(connection, actor.workspace.id, channel)
            read_at = await marks.get(connection, read_mark(actor.workspace.id, channel))
        threads = sorted((each for each in rows if each.answer), key=lambda each: -each.changed_at)
        unclear = sum(each.decided_by == "mark" and not each.answer for each in rows)
        found.append(ChannelReport(channel=channel, threads=threads, unclear=unclear, read_at=read_at))
    return found


def with_words(reports: Sequence[ChannelReport], words: Sequence[str]) -> list[SolvedThread]:
    """The threads that hold all these case-folded words, the latest first."""
    threads = (thread for report in reports for thread in report.threads)
    found = (each for each in threads if all(w in f"{each.question} {each.answer}".casefold() for w in words))
    return sorted(found, key=lambda each: -each.changed_at)


async def start_reading(actor: Actor) -> None:
    """It does not wait: a long history takes many minutes."""
    actor.require_staff()
    async with actor.core.database.write() as connection:
        await actor.record(connection, "had the solved threads read")
    actor.core.background.start(read_back(actor.core, actor.workspace, now=True))


def _named(actor: Actor, channel: str) -> HelpChannel:
    if found := help_channel(actor.core, actor.workspace, channel):
        return found
    is_named = channel in thread_sources(actor.workspace.cast, actor.workspace.pins)
    raise errors.ThreadsUnreadable if is_named else errors.ThreadsNotKept


async def _read(actor: Actor, source: HelpChannel, thread: str) -> tuple[Thread, Decider]:
    """With the right by which the actor decides about it."""
    if not await actor.can_read(source.place.channel):
        raise errors.CannotReadThere
    found = await source.read(thread)
    if found and found.is_private:
        raise errors.ThreadIsPrivate
    if found is None or (opening := opening_of(found)) is None:
        raise errors.ThreadHasNoQuestion
    if not (actor.is_staff or opening.author.id == actor.member.id):
        raise errors.ThreadNotYours
    return found, "staff" if actor.is_staff else "asker"


async def _require_open(connection: Connection, key: ThreadKey, by: Decider) -> None:
    before = await solved_threads.get(connection, key)
    if before and before.decided_by == "staff" and by != "staff":
        raise errors.ThreadSettledByStaff
