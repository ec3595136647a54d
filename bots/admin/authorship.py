"""Whose words an approved answer is, so that it is erased when they ask to be forgotten."""

import asyncio
import re

from bots.admin.actor import Actor
from bots.conversation.trace import Cite, Step
from bots.knowledge.sources.threads import thread_key
from storage import faq, solved_threads, traces
from storage.tables import Connection

# In letters: about two words.
_RUN = 12
# A shorter text, such as "Yes, you can", is nobody's in particular.
_SHORTEST_COPY = 20
# In runs. Less, such as "restart it and try again", may be in a longer answer by chance.
_PLAINLY_COPIED = 80


def is_kept(original: str, approved: str) -> bool:
    """Mending capitals and punctuation does not make the words someone else's."""
    original, approved = _letters(original), _letters(approved)
    return original in approved or approved in original


def is_copied(original: str, approved: str) -> bool:
    """Whether most of the shorter text is in the other: a reply may quote a few sentences, or add its own."""
    return _overlaps(_runs(original), _runs(approved))


async def writers_of(actor: Actor, connection: Connection, answer: str) -> set[str]:
    """The members whose solved threads it copies, directly or through another approved answer."""
    written = [
        *await solved_threads.answers_with_writers(connection, actor.workspace.id),
        *((each.answer, each.writer) for each in await faq.of(connection, actor.workspace.id) if each.writer),
    ]

    def find() -> set[str]:
        own = _runs(answer)
        copies = [(runs & own, by) for text, by in written if _overlaps(runs := _runs(text), own)]
        is_pasted = 4 * len(set[str]().union(*(shared for shared, _ in copies))) > len(own)
        writers = (by for shared, by in copies if is_pasted or len(shared) >= _PLAINLY_COPIED)
        return {each for by in writers for each in by.split()}

    return await asyncio.to_thread(find)


async def cites_a_lost_thread(actor: Actor, connection: Connection, channel: str, message: str) -> bool:
    """Whether our reply to that message cites a solved thread that is gone, and its writer's id with it."""
    turns = await traces.of_message(connection, actor.workspace.id, channel or None, message)
    steps = (Step.load(each) for turn in turns for each in turn.steps)
    keys = {thread_key(each.document) for step in steps if isinstance(step, Cite) for each in step.sources}
    threads = [await solved_threads.get(connection, key) for key in keys if key]
    return not all(each and each.answer for each in threads)


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text.casefold())


def _runs(text: str) -> set[str]:
    letters = _letters(text)
    if len(letters) < _SHORTEST_COPY:
        return set()
    return {letters[at : at + _RUN] for at in range(len(letters) - _RUN + 1)}


def _overlaps(one: set[str], other: set[str]) -> bool:
    return 2 * len(one & other) > min(len(one), len(other))
