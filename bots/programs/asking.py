"""A program's question, as a real turn that is stored like any other."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from bots.admission.admit import is_story, new_job
from bots.admission.floods import distress_in, fate_of
from bots.chat.inbound import Message
from bots.conversation.buttons import Alarm, CastVote
from bots.conversation.events import Event, Reply, Text
from bots.conversation.job import Job, conversation_key
from bots.conversation.state import State
from bots.conversation.trace import Respond, Trace
from bots.knowledge.search.findings import Said
from bots.programs import chats
from bots.programs.caller import Caller
from bots.programs.errors import BadRequest, OverLimit, Refused, TurnFailed
from bots.programs.transcript import Transcript
from bots.queue.runner import LONGEST_TURN_SECONDS
from bots.turn.agent.tree import keeping_tree
from bots.turn.direct import Played
from bots.turn.run import begin_turn, take_turn
from bots.turn.saving import after_turn, save_turn
from bots.turn.turn import Turn
from bots.util import codec
from personas.schema import Persona
from storage import api_keys, conversations, traces
from storage.errors import StorageError

log = logging.getLogger(__name__)

LONGEST_QUESTION = 32_000

_turn_taking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True, kw_only=True)
class Question:
    """What a program asks."""

    text: str
    persona: str | None = None
    conversation: str | None = None
    """The caller's name for a conversation that we keep. Left out, `history` tells which it is."""
    history: Sequence[Said] = ()
    """As the client has it, and so not to be trusted."""
    user: str = ""
    """Tells apart the chats of a client's users. It is not stored."""
    has_unread_parts: bool = False
    """It came with pictures or files."""


@dataclass(frozen=True, kw_only=True)
class Answered:
    """A turn that is over and stored."""

    played: Played
    text: str
    """All that was said, with the sources and notes."""


async def begin(
    caller: Caller, question: Question, on_text: Callable[[str], None] | None = None
) -> asyncio.Future[Answered]:
    """Raises at once if the question is refused. `on_text` gets the text piece by piece as it is written.

    The turn runs to its end even if nobody waits for it any more: its tools may have acted, and its model
    calls must be counted.
    """
    persona = caller.persona(question.persona or await _host_of(caller, question.conversation))
    job = await _admit(caller, persona, question)
    turn = asyncio.create_task(_try(caller, persona, question, job, on_text))

    async def see_through() -> None:
        with suppress(Refused):
            await turn

    caller.core.background.start(see_through())
    return asyncio.shield(turn)


async def _host_of(caller: Caller, conversation: str | None) -> str | None:
    """A follow-up that names no persona is for the one that was asked before."""
    if conversation is None:
        return None
    place = replace(caller.place, thread=caller.thread_of(conversation))
    async with caller.core.database.read() as connection:
        stored = await conversations.get(connection, conversation_key(place, caller.member.id))
    host = codec.load(State, stored.state).primary if stored else None
    return host if any(each.id == host for each in caller.personas) else None


async def _admit(caller: Caller, persona: Persona, question: Question) -> Job:
    if not question.text.strip():
        raise BadRequest("The question has no text. Pictures and files are not read.")
    if len(question.text) > LONGEST_QUESTION:
        raise BadRequest(
            f"The question has {len(question.text):,} characters. The most is {LONGEST_QUESTION:,}."
        )
    workspace, message_id = caller.workspace, uuid.uuid4().hex
    place = replace(caller.place, thread=caller.thread_of(question.conversation or message_id))
    message = Message(
        id=message_id, place=place, author=caller.member, text=question.text, sent_at=time.time()
    )
    reason = "it was asked over MCP" if caller.channel == "mcp" else "it was asked through the API"
    story = is_story(workspace, message, persona.id)
    job = await asyncio.to_thread(new_job, message, workspace.settings, reason, story=story)
    job = replace(job, persona=persona.id, alone=True)
    try:
        await caller.count_request()
    except OverLimit:
        if not await _is_spared(caller, job):
            raise
    return job


async def _is_spared(caller: Caller, job: Job) -> bool:
    """As in chat, a few cries for help a minute come before the limit. Many people may share one key."""
    if (degree := await distress_in(caller.workspace, job)) is None:
        return False
    async with caller.core.database.write() as connection:
        return await fate_of(connection, job, degree, quiet=True) == degree


async def _try(
    caller: Caller, persona: Persona, question: Question, job: Job, on_text: Callable[[str], None] | None
) -> Answered:
    try:
        async with asyncio.timeout(LONGEST_TURN_SECONDS):
            if question.history:
                job = await _after_history(caller, persona, question, job)
            async with _turn_taking.setdefault(job.conversation, asyncio.Lock()):
                return await _answer(caller, persona, question, job, on_text)
    except Exception as error:
        log.exception("The turn for a question of %s failed.", caller.member.name)
        trace = job.trace(outcome="failed", steps=[Respond(error="the turn broke off").stored()])
        with suppress(StorageError):
            async with caller.core.database.write() as connection:
                await traces.add(connection, trace)
        for observe in caller.core.observers:
            observe(Trace(outcome="failed"))
        raise TurnFailed(caller.workspace.snapshot.phrasebook.lines.gave_up) from error


async def _after_history(caller: Caller, persona: Persona, question: Question, job: Job) -> Job:
    """A chat that is just as we left it goes on from our own record, with its guest and its passages."""
    left_as = chats.fingerprint(caller, persona.id, question.user, question.history)
    async with caller.core.database.write() as connection:
        known = await api_keys.take_up_chat(connection, left_as)
    if known is None:
        await chats.take_in(caller, job, persona, question.history)
        return job
    place = replace(caller.place, thread=caller.thread_of(known.rpartition("/")[2]))
    return replace(
        job, message=replace(job.message, place=place), conversation=conversation_key(place, caller.member.id)
    )


async def _answer(
    caller: Caller, persona: Persona, question: Question, job: Job, on_text: Callable[[str], None] | None
) -> Answered:
    core, phrasebook = caller.core, caller.workspace.snapshot.phrasebook
    reply, transcript = Reply(), Transcript(phrasebook, persona.id, on_text or (lambda _text: None))
    calls_before = 0

    def emit(event: Event) -> None:
        nonlocal calls_before
        reply.apply(event)
        has_called = turn.tool_state.tool_calls > calls_before and turn.trace.outcome != "blocked"
        transcript.apply(event, after_tools=has_called)
        if isinstance(event, Text):
            calls_before = turn.tool_state.tool_calls

    live = on_text is not None and caller.workspace.settings.stream
    # Anonymous, since the next message under this key may be someone else's.
    turn: Turn = await begin_turn(core, job, emit=emit, live=live, anonymous=True)
    cast = caller.workspace.cast.with_guests_among({each.id for each in caller.within_reach})
    turn = replace(turn, workspace=replace(caller.workspace, cast=cast))
    # In chat a private exchange moves to the DMs. Here it stays in view, and any later reply may repeat it.
    was_private = any(line.private and line.message for line in turn.history)
    if question.history and not was_private:
        was_private = await chats.has_private_reply(caller, question.history)
    turn.audience.narrow(to_asker=was_private)
    if question.has_unread_parts:
        turn.output.notes.append(phrasebook.program_lines.parts_skipped)
    async with keeping_tree(turn):
        answer = await take_turn(turn)
    # Nobody could press a button. These rows serve for marking a false alarm, and for "that's wrong".
    turn.output.buttons = [row for row in turn.output.buttons if row.kind in (Alarm.kind, CastVote.kind)]
    async with core.database.write() as connection:
        await save_turn(connection, turn)
        if question.conversation is None:
            exchange = (Said(role="user", text=question.text), Said(role="assistant", text=transcript.text))
            left_as = chats.fingerprint(caller, persona.id, question.user, (*question.history, *exchange))
            await api_keys.leave_chat(connection, job.conversation, left_as)
            if turn.private:
                await chats.note_private(connection, caller, transcript.text)
    after_turn(turn)
    return Answered(played=Played(turn=turn, answer=answer, reply=reply), text=transcript.text)
