"""Storing all that a turn has changed, in one transaction, and what follows off the reply's path."""

from dataclasses import replace

from bots import codec
from bots.job import direct_key
from bots.memory.summary import due, fold
from bots.spend import Spend
from bots.turn.closing import UNANSWERED
from bots.turn.prompting import as_line
from bots.turn.state import Part, State
from bots.turn.turn import Turn
from storage import buttons, conversations, history, traces
from storage.tables import Connection
from storage.traces import StoredTrace

# With no model, the summary and the history are kept as for one of this size.
_CONTEXT_TOKENS = 4096


async def save_turn(connection: Connection, turn: Turn) -> None:
    await save_conversation(connection, turn)
    await traces.add(connection, trace_of(turn))
    await turn.spend.save(connection)


async def save_conversation(connection: Connection, turn: Turn) -> None:
    """A private exchange goes into the member's DMs, where it continues, and leaves no mark here."""
    part, changes = replace(turn.part, at=turn.now), dict(turn.changes)
    exchange, awaiting = turn.exchange, turn.member.id if turn.asks else None
    here = part
    if turn.goes_by_dm:
        here = Part(active_item=part.cameo.host_item if part.cameo else part.active_item, at=turn.now)
        if exchange:
            key = direct_key(turn.place, turn.member.id)
            exchange = [replace(line, conversation=key) for line in exchange]
            await _continue_in_dms(connection, turn, key, part, awaiting)
        awaiting = None
    if exchange and (awaiting or turn.was_asked):
        changes.setdefault("awaiting", awaiting)
    if not turn.job.cue:
        changes["read_to"] = max(turn.conversation.read_to, turn.job.message.sent_at)
    if turn.trace.outcome != "ignored":
        state = codec.dump(replace(turn.state, members={**turn.state.members, turn.member.id: here}))
        await conversations.put(
            connection, turn.job.conversation, turn.workspace.id, turn.now, state=state, **changes
        )
    await history.add(connection, [*turn.new_lines, *exchange])
    await buttons.add(connection, turn.buttons)
    for write in turn.writes:
        await write(connection)


def trace_of(turn: Turn) -> StoredTrace:
    outcome, spend = turn.trace.outcome, turn.spend
    private = turn.private or turn.job.confidential
    keeps_question = outcome in ("answered", "fallback", *UNANSWERED) and not (private or turn.verdict.social)
    total = {"stage": "total", "calls": spend.calls, "tokens": spend.total.tokens, "cost": spend.total.cost}
    return turn.job.trace(
        persona=None if outcome == "ignored" else turn.speaker.id,
        outcome=outcome,
        private=private,
        question=turn.text if keeps_question else None,
        gap=keeps_question and outcome in UNANSWERED,
        limits=codec.dump(turn.limits) if turn.limits else None,
        steps=[*turn.trace.steps, total],
    )


def after_turn(turn: Turn) -> None:
    turn.trace.tokens, turn.trace.cost = turn.spend.total.tokens, turn.spend.total.cost
    for observe in turn.core.observers:
        observe(turn.trace)
    lines = [as_line(line) for line in (*turn.history, *turn.exchange)]
    if not turn.goes_by_dm and due(lines, _context_tokens(turn)):
        turn.core.background.start(f"summary of {turn.job.conversation}", _summarise(turn))


async def _continue_in_dms(
    connection: Connection, turn: Turn, key: str, part: Part, awaiting: str | None
) -> None:
    direct = await conversations.get(connection, key)
    state = codec.load(State, direct.state if direct else {})
    state.members[turn.member.id] = replace(part, guest_buttons=[])
    if turn.speaker.id == turn.host.id:
        state.primary = turn.speaker.id
    await conversations.put(
        connection, key, turn.workspace.id, turn.now, state=codec.dump(state), awaiting=awaiting
    )


def _context_tokens(turn: Turn) -> int:
    model = turn.snapshot.models.get(turn.speaker.model)
    return model.context_tokens if model else _CONTEXT_TOKENS


async def _summarise(turn: Turn) -> None:
    database, key = turn.core.database, turn.job.conversation
    async with database.read() as connection:
        conversation = await conversations.get(connection, key)
        stored = await history.read(connection, key, after=conversation.summarised_to) if conversation else []
    old = due([as_line(line) for line in stored], _context_tokens(turn))
    if not (conversation and old):
        return
    # A summary is read by all in the conversation, whatever their roles may be by then.
    hidden = {
        line.id
        for line in stored
        if (line.limits or {}).get("roles") or (line.private and not turn.place.is_direct)
    }
    spend, model = (
        Spend(database, turn.workspace, turn.member.id),
        turn.snapshot.models.get(turn.speaker.model),
    )
    summary = await fold(
        conversation.summary,
        [line for line in old if line.id not in hidden],
        model=model and spend.metered(model, turn.speaker.id),
        context_tokens=_context_tokens(turn),
        prompts=turn.phrasebook.memory_prompts,
    )
    async with database.write() as connection:
        await conversations.set_summary(connection, conversation, summary, old[-1].id)
        await spend.save(connection)
