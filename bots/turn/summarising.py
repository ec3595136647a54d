"""Folding a conversation's oldest lines into its summary, off the reply's path."""

from bots.memory.summary import due, fold
from bots.runtime.spend import Spend
from bots.turn.agent.prompting import as_line
from bots.turn.turn import Turn
from storage import conversations, history

# With no model, the summary and the history are kept as for one of this size.
_CONTEXT_TOKENS = 4096


def summarise_if_due(turn: Turn) -> None:
    lines = [as_line(line) for line in (*turn.history, *turn.output.exchange)]
    if not turn.goes_by_dm and due(lines, _context_tokens(turn)):
        turn.core.background.start(_summarise(turn), name=f"summary of {turn.job.conversation}")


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
        if (line.limits or {}).get("roles") or (line.private and not turn.job.confidential)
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
