"""Whose words an approved answer is, so that it is erased when they ask to be forgotten."""

import asyncio
import re

from bots.admin.actor import Actor
from bots.conversation.trace import Cite, Deflect, Step
from bots.knowledge.sources.threads import thread_key
from storage import erasure, faq, solved_threads, traces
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


async def originals_of(actor: Actor, answer: str) -> set[str]:
    """The solved threads' answers and approved answers that it copies. Slow: hold no transaction."""
    async with actor.core.database.read() as connection:
        written = await _written(actor, connection)
    own = _runs(answer)
    return await asyncio.to_thread(lambda: {text for text, _ in written if _overlaps(_runs(text), own)})


async def writers_of(actor: Actor, connection: Connection, answer: str, originals: set[str]) -> set[str]:
    """The members who wrote those originals, as far as they are still stored."""
    own, written = _runs(answer), await _written(actor, connection) if originals else []
    copies = [(_runs(text) & own, by) for text, by in written if text in originals]
    is_pasted = 4 * len(set[str]().union(*(shared for shared, _ in copies))) > len(own)
    writers = (by for shared, by in copies if is_pasted or len(shared) >= _PLAINLY_COPIED)
    return {each for by in writers for each in by.split()}


async def repeats_lost_words(actor: Actor, connection: Connection, channel: str, message: str) -> bool:
    """Whether our reply to that message came from words that are gone, and their writer's id with them."""
    workspace = actor.workspace.id
    for turn in await traces.of_message(connection, workspace, channel or None, message):
        for step in map(Step.load, turn.steps):
            if isinstance(step, Cite):
                for key in filter(None, (thread_key(each.document) for each in step.sources)):
                    if not ((thread := await solved_threads.get(connection, key)) and thread.answer):
                        return True
            elif isinstance(step, Deflect) and step.answer:
                # Staff may bring back an answer that they removed themselves.
                is_gone = await faq.get(connection, workspace, step.answer) is None
                if is_gone and await erasure.anyone_forgotten_since(connection, workspace, turn.at):
                    return True
    return False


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
