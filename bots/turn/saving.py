"""Storing all that a turn has changed, in one transaction, and what follows off the reply's path."""

import time
from dataclasses import replace
from functools import partial

from bots.conversation.job import direct_key
from bots.conversation.state import Part, State
from bots.conversation.trace import Cite, Reuse, Total
from bots.knowledge.sources.threads import title_to_keep
from bots.turn.stages.closing import UNANSWERED
from bots.turn.summarising import summarise_if_due
from bots.turn.turn import Turn
from bots.util import codec
from storage import buttons, conversations, history, traces, workspaces
from storage.tables import Connection
from storage.traces import StoredTrace


async def save_turn(connection: Connection, turn: Turn) -> None:
    await save_conversation(connection, turn)
    await traces.add(connection, trace_of(turn))
    if turn.output.exchange and not turn.job.cue:
        turn.spend.count_wait(time.time() - turn.job.message.sent_at)
    await turn.spend.save(connection)


async def save_conversation(connection: Connection, turn: Turn) -> None:
    """A private exchange goes into the member's DMs, where it continues, and leaves no mark here."""
    part, changes, exchange = replace(turn.part, at=turn.now), dict(turn.output.changes), turn.output.exchange
    if turn.goes_by_dm:
        if exchange:
            key = direct_key(turn.place, turn.member.id)
            exchange = [replace(line, conversation=key) for line in exchange]
            await _continue_in_dms(connection, turn, key, part)
        item = part.cameo.host_item if part.cameo else part.active_item
        part = Part(active_item=item, guest_buttons=part.guest_buttons, at=turn.now)
    if turn.trace.outcome != "ignored":
        members = await _without_stale_briefings(
            connection, turn, turn.state.members | {turn.member.id: part}
        )
        state = codec.dump(replace(turn.state, members=members))
        await conversations.put(
            connection, turn.job.conversation, turn.workspace.id, turn.now, state=state, **changes
        )
    if read := turn.output.new_lines:
        from storage.erasure import not_erased

        read = await not_erased(connection, read, partial(turn.core.key_of, turn.place), turn.now)
    await history.add(connection, [*read, *exchange])
    await buttons.add(connection, turn.output.buttons)
    for write in turn.output.writes:
        await write(connection)


async def _without_stale_briefings(
    connection: Connection, turn: Turn, parts: dict[str, Part]
) -> dict[str, Part]:
    """They may quote a message that was erased while the turn ran."""
    if not any(part.cameo and part.cameo.briefing for part in parts.values()):
        return parts
    stored = await conversations.get(connection, turn.job.conversation)
    if stored is None or stored.erasures == turn.conversation.erasures:
        return parts
    return {
        key: replace(part, cameo=part.cameo and replace(part.cameo, briefing=None))
        for key, part in parts.items()
    }


def trace_of(turn: Turn) -> StoredTrace:
    outcome, spend = turn.trace.outcome, turn.spend
    private = turn.is_confidential
    question = None if private else turn.output.question
    total = Total(calls=spend.calls, tokens=spend.total.tokens, cost=spend.total.cost)
    sources = tuple(
        replace(each, title=title_to_keep(each.document, each.title)) for each in turn.output.cited
    )
    cited = [Cite(sources=sources)] if sources and not private else []
    reused = [Reuse(answers=turn.output.reused)] if turn.output.reused else []
    return turn.job.trace(
        persona=None if outcome == "ignored" else turn.speaker.id,
        outcome=outcome,
        private=private,
        question=question,
        gap=question is not None and outcome in UNANSWERED,
        limits=turn.audience.stored_limits,
        steps=[step.stored() for step in (*turn.trace.steps, *cited, *reused, total)],
        review=None if private else turn.output.review,
    )


def after_turn(turn: Turn) -> None:
    turn.trace.tokens, turn.trace.cost = turn.spend.total.tokens, turn.spend.total.cost
    for observe in turn.core.observers:
        observe(turn.trace)
    summarise_if_due(turn)


async def _continue_in_dms(connection: Connection, turn: Turn, key: str, part: Part) -> None:
    # On some platforms a DM names no workspace, and the member's next one is about this one.
    await workspaces.set_home(connection, turn.place.platform, turn.member.id, turn.workspace.id)
    direct = await conversations.get(connection, key)
    state = codec.load(State, direct.state if direct else {})
    if part.cameo and part.cameo.briefing:
        # It quotes the channel, and what is erased there would live on here.
        part = replace(part, cameo=replace(part.cameo, briefing=replace(part.cameo.briefing, context="")))
    state.members[turn.member.id] = replace(part, guest_buttons=[])
    if turn.speaker.id == turn.host.id:
        state.primary = turn.speaker.id
    await conversations.put(connection, key, turn.workspace.id, turn.now, state=codec.dump(state))
