"""Making offers: which unanswered questions an approved answer or a new document would answer now."""

import asyncio
import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from bots.admin.actor import Actor
from bots.admin.backlog import GAPS_READ
from bots.chat.inbound import PROGRAM_CHANNELS, Member, Place
from bots.conversation.buttons import ComeBack
from bots.conversation.trace import Retrieve, Scored, Step
from bots.knowledge.faq import limits_of
from bots.knowledge.limits import Reader
from bots.knowledge.passage import Passage
from bots.knowledge.search.quoting import quote
from bots.knowledge.shelf import Shelf
from bots.util import codec
from personas.schema import Persona
from storage import offers, traces
from storage.conversations import SCENE
from storage.faq import FaqEntry
from storage.offers import StoredOffer
from storage.tables import Connection
from storage.traces import StoredTrace
from storage.workspaces import LOCAL

# A quick search costs a tenth of a thorough one, and tells whether any new passage is near the top.
_NEAR_THE_TOP = 3


@dataclass(frozen=True)
class _Search:
    """One pass through a workspace's gaps."""

    began: float = field(default_factory=time.monotonic)
    over: asyncio.Event = field(default_factory=asyncio.Event)


_searched: WeakKeyDictionary[Shelf, dict[str, _Search]] = WeakKeyDictionary()
"""For each state of the documents, by workspace."""


def place_of(actor: Actor, asked: StoredTrace) -> Place:
    platform = actor.workspace.stored.platform
    return Place(platform=platform, workspace=asked.workspace, channel=asked.channel, thread=asked.thread)


async def reader_of(actor: Actor, asked: StoredTrace) -> Reader:
    """Anyone in the question's place. The asker's roles are looked up only when the answer is posted."""
    return await actor.core.readers.at(actor.workspace, place_of(actor, asked), Member(id=asked.author))


def personas_for(actor: Actor, asked: StoredTrace) -> list[Persona]:
    """Those who could be reached where it was asked, and first the one who took it."""
    cast = actor.workspace.cast
    ids = (
        asked.persona or "",
        *(each.id for each in cast.around(actor.workspace.persona_of(place_of(actor, asked)))),
    )
    return [cast[each] for each in dict.fromkeys(ids) if each in cast]


async def reaches(actor: Actor, entry: FaqEntry, asked: StoredTrace) -> bool:
    """Whether that answer can be given where the question was asked, the asker's roles apart."""
    if not any(each.id == entry.persona for each in personas_for(actor, asked)):
        return False
    limits = replace(limits_of(entry), roles=())
    return not limits or limits.allows(await reader_of(actor, asked))


async def offer_answer(
    actor: Actor, connection: Connection, entry: FaqEntry, questions: Iterable[StoredTrace]
) -> str:
    """Returns the offer's id. It changes with the text, so that a click never posts what was not shown."""
    key = _key(entry.id, entry.persona, entry.answer)
    for earlier in await offers.of_answer(connection, entry.workspace, entry.id):
        await offers.put(connection, replace(earlier, key=key))
    for asked in questions:
        if _has_a_thread(actor, asked):
            await offers.put(connection, replace(_row(asked, key), answer=entry.id))
    return key


async def search_for_gaps(actor: Actor, patience: float | None) -> None:
    """Once for each state of the documents. Nobody waits for it longer than `patience` from its start."""
    shelf = actor.workspace.snapshot.library.shelf
    begun = _searched.setdefault(shelf, {})

    async def search(over: asyncio.Event) -> None:
        try:
            await _search_all(actor, shelf)
        except BaseException:
            del begun[actor.workspace.id]
            raise
        finally:
            over.set()

    if (current := begun.get(actor.workspace.id)) is None:
        current = begun[actor.workspace.id] = _Search()
        actor.core.background.start(search(current.over))
    with suppress(TimeoutError):
        async with asyncio.timeout(None if patience is None else current.began + patience - time.monotonic()):
            await current.over.wait()


def is_searching(actor: Actor) -> bool:
    """Whether more offers may be on their way."""
    current = _searched.get(actor.workspace.snapshot.library.shelf, {}).get(actor.workspace.id)
    return current is not None and not current.over.is_set()


async def _search_all(actor: Actor, shelf: Shelf) -> None:
    database = actor.core.database
    async with database.read() as connection:
        gaps = await traces.gaps(connection, actor.workspace.id, GAPS_READ)
    for asked in gaps:
        # A search by keyword alone awaits nothing, and hundreds in a row would hold up members' turns.
        await asyncio.sleep(0)
        # Whoever lists the offers next searches the newer documents.
        if actor.workspace.snapshot.library.shelf is not shelf:
            return
        if _has_a_thread(actor, asked) and (back := await _quotation(actor, shelf, asked)):
            row = replace(_row(asked, _key(back.speaker, back.text)), quotation=codec.dump(back))
            async with database.write() as connection:
                # It may have been taught or erased during the search.
                now = await traces.of_message(connection, asked.workspace, asked.channel, asked.message)
                if any(each.gap for each in now):
                    await offers.put(connection, row)


async def _quotation(actor: Actor, shelf: Shelf, asked: StoredTrace) -> ComeBack | None:
    """What a persona would quote now, if that is sure to answer and is not what its turn had found."""
    steps = (Step.load(each) for each in asked.steps)
    found = [hit for step in steps if isinstance(step, Retrieve) for hit in step.passages]
    if asked.outcome == "answered" and not found:  # An approved answer was voted down, not a document.
        return None
    finder, reader, question = actor.workspace.snapshot.finder, await reader_of(actor, asked), asked.question
    for persona in personas_for(actor, asked) if question else ():
        quick = await shelf.search(
            finder, persona, reader, question or "", limit=_NEAR_THE_TOP, thorough=False
        )
        if not quick.on_subject or all(_was_found(hit.passage, found) for hit in quick.hits):
            continue
        findings = await shelf.search(finder, persona, reader, question or "")
        quotation = quote(findings.query, findings.contenders) if findings.answers else None
        if quotation and not _was_found(quotation.passages[0], found):
            passages = tuple((each.document, each.digest) for each in quotation.passages)
            return ComeBack(speaker=persona.id, text=quotation.text, passages=passages)
    return None


def _was_found(passage: Passage, found: Iterable[Scored]) -> bool:
    """Traces from before they held digests have only the title."""
    return any(hit.digest == passage.digest if hit.digest else hit.title == passage.title for hit in found)


def _has_a_thread(actor: Actor, asked: StoredTrace) -> bool:
    """A script or another program has had its reply, and a scene has moved on."""
    if actor.workspace.stored.platform == LOCAL or asked.channel in PROGRAM_CHANNELS:
        return False
    return not (asked.conversation or SCENE).endswith(SCENE)


def _row(asked: StoredTrace, key: str) -> StoredOffer:
    return StoredOffer(
        workspace=asked.workspace,
        channel=asked.channel,
        message=asked.message,
        key=key,
        asker=asked.author,
        at=time.time(),
    )


def _key(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
