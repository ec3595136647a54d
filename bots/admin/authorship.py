"""Whose words an approved answer is, so that it is erased when they ask to be forgotten."""

import asyncio
import re
from collections.abc import Mapping

from bots.admin.actor import Actor
from bots.conversation.trace import Cite, Reuse, Step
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


async def compare(actor: Actor, answer: str) -> dict[str, bool]:
    """Whether it copies each solved thread's answer and each approved one. Slow: hold no transaction."""
    async with actor.core.database.read() as connection:
        written = await _written(actor, connection)
    own = _runs(answer)
    return await asyncio.to_thread(lambda: {text: _overlaps(_runs(text), own) for text, _ in written})


async def writers_of(
    actor: Actor, connection: Connection, answer: str, compared: Mapping[str, bool]
) -> set[str]:
    """The members whose solved threads it copies, directly or through another approved answer."""
    own, written = _runs(answer), await _written(actor, connection)
    likely = ((_runs(text), by) for text, by in written if compared.get(text, True))
    copies = [(runs & own, by) for runs, by in likely if _overlaps(runs, own)]
    is_pasted = 4 * len(set[str]().union(*(shared for shared, _ in copies))) > len(own)
    writers = (by for shared, by in copies if is_pasted or len(shared) >= _PLAINLY_COPIED)
    return {each for by in writers for each in by.split()}


async def repeats_lost_words(actor: Actor, connection: Connection, channel: str, message: str) -> bool:
    """Whether our reply to that message drew on a member's words that are gone, and their id with them."""
    turns = await traces.of_message(connection, actor.workspace.id, channel or None, message)
    steps = [Step.load(each) for turn in turns for each in turn.steps]
    keys = {thread_key(each.document) for step in steps if isinstance(step, Cite) for each in step.sources}
    threads = [await solved_threads.get(connection, key) for key in keys if key]
    numbers = {each for step in steps if isinstance(step, Reuse) for each in step.answers}
    approved = [await faq.get(connection, actor.workspace.id, each) for each in numbers]
    return not all(each and each.answer for each in (*threads, *approved))


async def _written(actor: Actor, connection: Connection) -> list[tuple[str, str]]:
    return [
        *await solved_threads.answers_with_writers(connection, actor.workspace.id),
        *((each.answer, each.writer) for each in await faq.of(connection, actor.workspace.id) if each.writer),
    ]


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text.casefold())


def _runs(text: str) -> set[str]:
    letters = _letters(text)
    if len(letters) < _SHORTEST_COPY:
        return set()
    return {letters[at : at + _RUN] for at in range(len(letters) - _RUN + 1)}


def _overlaps(one: set[str], other: set[str]) -> bool:
    return 2 * len(one & other) > min(len(one), len(other))
