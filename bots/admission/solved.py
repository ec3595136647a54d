"""Keeping the stored solved threads in step with the platform: marks, edits, and reading back."""

import asyncio
import logging
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bots.chat.inbound import Member, Place
from bots.chat.platform import Platform, PlatformError, Refused
from bots.chat.threads import Mark, Thread, ThreadReader
from bots.knowledge.solutions import Solution, likely_answer, opening_of, solution
from bots.knowledge.sources.threads import thread_sources
from bots.runtime.core import Core
from bots.runtime.workspace import Workspace
from bots.safety.screen import Circumstances
from bots.text.cleaning import scrubbed
from personas.schema import KnowledgeSource, Persona
from storage import erasure, marks, solved_threads, traces
from storage.solved_threads import Decider, SolvedThread, ThreadKey
from storage.tables import Connection

log = logging.getLogger(__name__)

MOST_MESSAGES = 500
MOST_THREADS = 1000
ANSWER_LENGTH = 8000
_CHECKED_IN_A_RUN = 200
_UNPACED = 10
_QUESTION_LENGTH = 2000
_LEASE_SECONDS = 600
# A channel's name may be mistyped for a moment, and what members marked by hand cannot be read again.
_UNNAMED_SECONDS = 7 * 86_400

Flaw = Literal["no answer", "too long", "stopped"]


@dataclass(frozen=True, kw_only=True)
class HelpChannel:
    """A channel that some persona's `threads` names, on a platform that can read threads."""

    core: Core
    workspace: Workspace
    platform: Platform
    reader: ThreadReader
    place: Place
    sources: Sequence[tuple[Persona, KnowledgeSource]]

    def key(self, thread: str) -> ThreadKey:
        return ThreadKey(self.workspace.id, self.place.channel, thread)

    async def read(self, thread: str) -> Thread | None:
        found = await self.reader.thread(replace(self.place, thread=thread), MOST_MESSAGES)
        return found and replace(found, messages=[scrubbed(each) for each in found.messages])

    async def judge(self, thread: Thread, accepted: str) -> Solution | Flaw:
        safety = self.workspace.settings.safety
        found = await asyncio.to_thread(solution, thread, accepted, mask_contacts=safety.mask_contacts)
        if found is None:
            return "no answer"
        if len(found.answer) > ANSWER_LENGTH:
            return "too long"
        found = replace(found, question=found.question[:_QUESTION_LENGTH])
        given = Circumstances(examples=safety.message_examples, false_alarms=self.workspace.false_alarms)
        for persona in {persona.safety: persona for persona, _ in self.sources}.values():
            for text in (found.question, found.answer):
                screen = self.workspace.snapshot.screen
                verdict = await screen.classify(
                    text, persona=persona, has_history=False, circumstances=given, by_words_alone=True
                )
                if verdict.concern:
                    return "stopped"
        return found

    async def keep(self, connection: Connection, thread: Thread, found: Solution, by: Decider) -> bool:
        """False if one who wrote in it has asked to be forgotten since."""
        key, now = self.key(thread.place.thread or ""), time.time()
        authors = {each.id: each.author.id for each in found.messages}
        forgotten = await erasure.forgotten_until(connection, key.workspace, authors.values())
        if any(each.sent_at <= forgotten.get(each.author.id, 0) for each in found.messages):
            return False
        row = SolvedThread(
            **vars(key),
            decided_by=by,
            question=found.question,
            answer=found.answer,
            accepted=found.accepted.id,
            link=self.platform.link(thread.place, found.accepted.id) or "",
            answered_at=found.accepted.sent_at,
            changed_at=now,
            checked_at=now,
        )
        before = await solved_threads.get(connection, key)
        if before and replace(before, changed_at=now, checked_at=now) == row:
            await solved_threads.set_checked(connection, key, now)
            return True
        await solved_threads.save(connection, row, authors)
        await traces.set_gap(connection, key.workspace, key.channel, key.thread, gap=False)
        return True

    async def review(self, thread_id: str) -> None:
        """Reads a thread, and stores what its marks and its messages now say."""
        key = self.key(thread_id)
        async with self.core.database.read() as connection:
            before = await solved_threads.get(connection, key)
        is_decided = before is not None and before.decided_by != "mark"
        if before and is_decided and not before.answer:
            return
        thread = await self.read(thread_id)
        is_solved = thread is not None and (is_decided or await self.is_marked(thread, thread_id))
        found: Solution | Flaw = "no answer"
        if thread and is_solved:
            # Talk that goes on after the mark does not change which answer it meant.
            accepted = before.accepted if before and before.accepted else await self._meant(thread)
            found = await self.judge(thread, accepted)
        async with self.core.database.write() as connection:
            if await solved_threads.get(connection, key) != before:
                return  # A member has decided meanwhile, or it was erased.
            by: Decider = before.decided_by if before else "mark"
            if not (thread and is_solved):
                await solved_threads.remove(connection, key)
            elif isinstance(found, str) or not await self.keep(connection, thread, found, by):
                was_in_use = before and before.answer
                await solved_threads.set_aside(
                    connection, key, "erasure" if was_in_use else "mark", time.time()
                )

    async def is_marked(self, thread: Thread, message: str) -> bool:
        """By the asker or by staff. Of a thread without its messages, by anyone."""
        opening = opening_of(thread)
        for mark in self._solving(thread.marks.get(message, ())):
            if mark.by is None or not thread.messages or (opening and opening.author.id == mark.by):
                return True
            member = await self.platform.member(self.workspace.id, mark.by)
            if member and self.workspace.is_staff(member):
                return True
        return False

    async def _meant(self, thread: Thread) -> str:
        if not (opening_of(thread) and thread.is_whole):
            return ""
        ticked = [each.id for each in thread.messages[1:] if await self.is_marked(thread, each.id)]
        answer = await asyncio.to_thread(likely_answer, thread, ticked)
        return answer.id if answer else ""

    def _solving(self, found: Iterable[Mark]) -> list[Mark]:
        names = {_bare(name) for _, source in self.sources for name in source.marks}
        return [mark for mark in found if _bare(mark.name) in names]


def help_channel(core: Core, workspace: Workspace, channel: str) -> HelpChannel | None:
    sources = thread_sources(workspace.cast, workspace.pins).get(channel)
    platform = core.platforms.get(workspace.stored.platform)
    if not (sources and workspace.served and platform and isinstance(platform, ThreadReader)):
        return None
    place = Place(platform=workspace.stored.platform, workspace=workspace.id, channel=channel)
    return HelpChannel(
        core=core, workspace=workspace, platform=platform, reader=platform, place=place, sources=sources
    )


async def take_in_threads(core: Core) -> None:
    """Brings this process's index up to the stored threads."""
    library = core.directory.snapshot.library
    if await library.follow_threads():
        core.background.start(library.fill())


async def note_change(core: Core, place: Place, message: str) -> None:
    """A message was edited or, if it is the thread's own id, the thread's tags may have changed."""
    if not thread_sources(core.directory.snapshot.cast, {}):
        return
    channel = help_channel(core, await core.directory.at(place), place.channel)
    if channel is None:
        return
    async with core.database.read() as connection:
        threads = {
            key.thread for key in await solved_threads.holding(connection, core.key_of(place, message))
        }
    for thread in threads | ({message} if message == place.thread else set()):
        await channel.review(thread)
    await take_in_threads(core)


def read_mark(workspace: str, channel: str) -> str:
    """The name of the mark for when a channel was last read to the end."""
    return f"threads read:{workspace}:{channel}"


async def read_back_all(core: Core) -> None:
    """Each channel that is due, on the platforms that this process has."""
    await _forget_unnamed(core)
    if not thread_sources(core.directory.snapshot.cast, {}):
        return
    for name in list(core.platforms):
        for stored in await core.directory.attended(name):
            await read_back(core, await core.directory.get(stored.id))


async def read_back(core: Core, workspace: Workspace, *, now: bool = False) -> None:
    for id in thread_sources(workspace.cast, workspace.pins):
        channel = None if id.startswith("#") else help_channel(core, workspace, id)
        if channel is None or not await _claim(channel, now=now):
            continue
        try:
            await _read_channel(channel)
        except PlatformError as error:  # It is tried again when the lease has run out.
            log.warning("Could not read the solved threads of channel %s. %s", id, error)
        await take_in_threads(core)


def _lease(channel: HelpChannel) -> str:
    return f"threads held:{channel.workspace.id}:{channel.place.channel}"


async def _claim(channel: HelpChannel, *, now: bool) -> bool:
    """For one process at a time."""
    async with channel.core.database.read() as connection:
        last = await marks.get(connection, read_mark(channel.workspace.id, channel.place.channel)) or 0
    if not now and time.time() - last < min(source.refresh_seconds for _, source in channel.sources):
        return False
    async with channel.core.database.write() as connection:
        if is_free := await marks.earliest(connection, _lease(channel), 0) < time.time():
            await marks.put(connection, _lease(channel), time.time() + _LEASE_SECONDS)
    return is_free


async def _read_channel(channel: HelpChannel) -> None:
    """What is stored is not read again, so a run that was cut short goes on where it stopped."""
    database, workspace, id = channel.core.database, channel.workspace, channel.place.channel
    # An id in a shared folder may be another workspace's.
    place = next((each for each in await channel.platform.channels(workspace.id) if each.channel == id), None)
    if place and not workspace.excludes(place, Member(id="")):
        days = max(source.history_days for _, source in channel.sources)
        listed = (
            await channel.reader.marked_threads(place, time.time() - days * 86_400, MOST_THREADS)
            if days
            else ()
        )
        async with database.read() as connection:
            stored = await solved_threads.in_channel(connection, workspace.id, id)
        known = {each.thread for each in stored}
        marked = {each.place.thread or "": each for each in listed}
        new = [key for key, each in marked.items() if key not in known and await channel.is_marked(each, key)]
        # For the edits and deletions that came while no bot was listening.
        old = [each.thread for each in stored if each.answer or each.decided_by == "mark"]
        for number, thread in enumerate((*new, *old[:_CHECKED_IN_A_RUN])):
            if number >= _UNPACED:
                await asyncio.sleep(channel.reader.thread_interval)
            try:
                await channel.review(thread)
            except Refused as error:
                log.warning("Could not read a solved thread. %s", error)
            async with database.write() as connection:
                await marks.put(connection, _lease(channel), time.time() + _LEASE_SECONDS)
    async with database.write() as connection:
        await marks.put(connection, read_mark(workspace.id, id), time.time())
        await marks.remove(connection, _lease(channel))


async def _forget_unnamed(core: Core) -> None:
    """The threads of a channel that no source has named for a week, or whose workspace is not served."""
    async with core.database.read() as connection:
        stored = await solved_threads.channels(connection)
    for id, channel in stored:
        workspace, mark = await core.directory.get(id), f"threads unnamed:{id}:{channel}"
        async with core.database.write() as connection:
            if workspace.served and channel in thread_sources(workspace.cast, workspace.pins):
                await marks.remove(connection, mark)
            elif time.time() - await marks.earliest(connection, mark, time.time()) > _UNNAMED_SECONDS:
                await solved_threads.remove_channel(connection, id, channel)
                await marks.remove(connection, mark)


def _bare(name: str) -> str:
    """So that "✅ Solved" is `solved`. A name of signs alone stays as it is."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()
