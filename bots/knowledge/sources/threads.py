"""Solved threads as documents, as every worker finds them in the database."""

import asyncio
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime

from bots.encoders.embedder import vector_keys
from bots.knowledge.limits import Limits, channel_key
from bots.knowledge.passage import Passage
from bots.knowledge.sources.excluding import Exclusions
from bots.knowledge.sources.source import Holdings, Terms
from bots.text.formatting import shorten
from personas.schema import KnowledgeSource, Persona
from storage import documents, solved_threads, workspaces
from storage.database import Database
from storage.solved_threads import SolvedThread, ThreadKey
from storage.tables import Connection

_PREFIX = "thread:"
_TITLE = "Solved threads"
_QUESTION_WIDTH = 300
# Up to this length an answer is one passage, with its lines as they were typed.
_KEPT_WHOLE = 1800
_ANY_ROOT = os.sep + "threads"

Pins = Mapping[str, str]
_Stamp = tuple[tuple[object, ...], Mapping[str, Pins]]


def is_a_thread(document: str) -> bool:
    return document.startswith(_PREFIX)


def thread_key(document: str) -> ThreadKey | None:
    """None for any other document."""
    parts = document.removeprefix(_PREFIX).rsplit("/", 2)
    return ThreadKey(*parts) if is_a_thread(document) and len(parts) == 3 else None


def is_from_a_thread(passage: Passage) -> bool:
    return is_a_thread(passage.document)


def title_to_keep(document: str, title: str) -> str:
    """For a record that would not be erased with a thread: its title without the member's question."""
    return " › ".join(title.split(" › ")[:2]) if is_a_thread(document) else title


def thread_sources(
    cast: Mapping[str, Persona], pins: Pins
) -> dict[str, list[tuple[Persona, KnowledgeSource]]]:
    """By the id of their channel. A "#name" that this workspace does not have stays as it is."""
    found: dict[str, list[tuple[Persona, KnowledgeSource]]] = {}
    for persona in cast.values():
        for source in persona.knowledge:
            if source.threads:
                found.setdefault(pins.get(source.threads.lower(), source.threads), []).append(
                    (persona, source)
                )
    return found


class ThreadDocuments:
    """The solved threads of the channels that a cast names."""

    def __init__(self, database: Database) -> None:
        self.passages: dict[str, tuple[Passage, ...]] = {}
        self.terms: dict[str, dict[str, Terms]] = {}
        """By persona, then by document."""
        self._database = database
        self._cast: dict[str, Persona] = {}
        self._stamp: _Stamp | None = None
        self._read: dict[SolvedThread, tuple[Passage, ...]] = {}

    def holdings(self) -> Holdings:
        return Holdings(documents=self.passages, terms=self.terms)

    async def is_behind(self) -> bool:
        if not (self._stamp and thread_sources(self._cast, {})):
            return False
        async with self._database.read() as connection:
            return await _stamp(connection, self._stamp[1]) != self._stamp

    async def update(self, cast: Mapping[str, Persona] | None = None) -> None:
        """Without a cast, for the last one."""
        is_same = cast is None or dict(cast) == self._cast
        if is_same and not await self.is_behind():
            return
        self._cast = self._cast if cast is None else dict(cast)
        threads: list[SolvedThread] = []
        stamp: _Stamp = ((), {})
        if thread_sources(self._cast, {}):
            async with self._database.snapshot() as connection:
                threads = await solved_threads.in_use(connection)
                stamp = await _stamp(connection, {each.workspace for each in threads})
        before = self.passages
        self.passages, self.terms = await asyncio.to_thread(self._arrange, threads, stamp[1])
        self._stamp = stamp
        # Other documents' vectors are kept for a while. These are of a member's words.
        if gone := [each for name, old in before.items() if self.passages.get(name) != old for each in old]:
            keys = set(vector_keys([each.searched_text for each in gone], as_queries=False))
            async with self._database.write() as connection:
                await documents.sweep(connection, keys, set())

    def _arrange(
        self, threads: list[SolvedThread], pins: Mapping[str, Pins]
    ) -> tuple[dict[str, tuple[Passage, ...]], dict[str, dict[str, Terms]]]:
        sources = {workspace: thread_sources(self._cast, own) for workspace, own in pins.items()}
        named = [source for each in self._cast.values() for source in each.knowledge if source.threads]
        exclusions = {source.exclude: Exclusions([(_ANY_ROOT, source)]) for source in named}
        passages: dict[str, tuple[Passage, ...]] = {}
        terms: dict[str, dict[str, Terms]] = {}
        known, self._read = self._read, {}
        for thread in threads:
            thread = replace(thread, checked_at=0)
            own = self._read[thread] = known.get(thread) or _passages(thread)
            entries = sources[thread.workspace].get(thread.channel, ())
            for persona in {persona.id for persona, _ in entries}:
                theirs = [source for each, source in entries if each.id == persona]
                if own and not any(_excludes(exclusions[each.exclude], thread) for each in theirs):
                    passages[own[0].document] = own
                    terms.setdefault(persona, {})[own[0].document] = _terms(thread, theirs)
        return passages, terms


async def _stamp(connection: Connection, known: Iterable[str]) -> _Stamp:
    pins = {workspace: await workspaces.pins(connection, workspace) for workspace in known}
    return await solved_threads.stamp(connection), pins


def _excludes(exclusions: Exclusions, thread: SolvedThread) -> bool:
    """A pattern is tried on the thread's id and on its question, as if each were a file's name."""
    names = (thread.thread, re.sub(r"[\s/\\]+", " ", thread.question))
    return any(exclusions.excludes(_ANY_ROOT + os.sep + name) for name in names)


def _terms(thread: SolvedThread, sources: Iterable[KnowledgeSource]) -> Terms:
    terms, readers = Terms.under(sources), Limits(readers_of=(channel_key(thread.workspace, thread.channel),))
    return replace(terms, limits=readers | terms.limits)


def _passages(thread: SolvedThread) -> tuple[Passage, ...]:
    day = datetime.fromtimestamp(thread.answered_at, UTC)
    # A heading is shown as a title and as a link's label, where it must not be markup.
    bare = re.sub(r"[`*\[\]<>|]+", " ", thread.question)
    question = shorten(re.sub(r"(?<=\w)\n\n", ". ", bare), _QUESTION_WIDTH)
    return tuple(
        Passage(
            document=f"{_PREFIX}{thread.workspace}/{thread.channel}/{thread.thread}",
            position=position,
            headings=(_TITLE, f"{day.day} {day:%b %Y}", question),
            text=text,
            link=thread.link,
        )
        for position, text in enumerate(_pieces(thread.answer))
    )


def _pieces(answer: str) -> list[str]:
    if len(answer) <= _KEPT_WHOLE:
        return [answer]
    from semantic_text_splitter import MarkdownSplitter  # Most answers are short.

    return MarkdownSplitter((_KEPT_WHOLE // 2, _KEPT_WHOLE)).chunks(answer)
