"""Folding a conversation's oldest lines into its summary, off the reply's path."""

from bots.knowledge.limits import Limits
from bots.memory.summary import due, fold
from bots.model.backup import BackedUpModel
from bots.runtime.spend import Spend
from bots.turn.agent.prompting import as_line
from bots.turn.turn import Turn
from bots.util import codec
from storage import conversations, history
from storage.history import StoredLine

# With no model, the summary and the history are kept as for one of this size.
_CONTEXT_TOKENS = 4096


def summarise_if_due(turn: Turn) -> None:
    lines = [as_line(line) for line in (*turn.history, *turn.output.exchange)]
    if not turn.goes_by_dm and due(lines, _context_tokens(turn)):
        turn.core.background.start(_summarise(turn), name=f"summary of {turn.job.conversation}")


def _context_tokens(turn: Turn) -> int:
    model = turn.snapshot.models.get(turn.speaker.model)
    # A summary that was cut down to a backup's size would not grow back.
    model = model.first if isinstance(model, BackedUpModel) else model
    return model.context_tokens if model else _CONTEXT_TOKENS


def _may_be_summarised(turn: Turn, line: StoredLine) -> bool:
    """A summary has no limits, and is read by all in the conversation, whatever they may see by then."""
    limits = codec.load(Limits, line.limits or {})
    if limits.roles or limits.readers_of or not limits.allows(turn.reader):
        return False
    return turn.job.confidential or not line.private


async def _summarise(turn: Turn) -> None:
    database, key = turn.core.database, turn.job.conversation
    async with database.read() as connection:
        conversation = await conversations.get(connection, key)
        stored = await history.read(connection, key, after=conversation.summarised_to) if conversation else []
    old = due([as_line(line) for line in stored], _context_tokens(turn))
    if not (conversation and old):
        return
    hidden = {line.id for line in stored if not _may_be_summarised(turn, line)}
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
