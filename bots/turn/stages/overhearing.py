"""What the bot makes of messages that nobody addressed to it."""

from bots.chat.inbound import Message
from bots.conversation import trace as steps
from bots.knowledge.search.findings import Findings
from bots.text.purpose import surely_asks
from bots.turn.moves import Answer
from bots.turn.stages.nudges import intent_in
from bots.turn.turn import Turn
from storage import traces
from storage.tables import Connection


def is_none_of_ours(turn: Turn, findings: Findings) -> bool:
    """An overheard request on nobody's subject gets no reply, calls no staff and is no gap."""
    if not turn.job.overheard or findings.answers:
        return False
    if turn.stage.nobodys_job:
        foreign = True
    else:
        # With no scope to compare, the router keeps every message, and only the documents can tell.
        has_scope = bool(turn.speaker.scope.examples) or len(turn.stage.heard_by) > 1
        foreign = turn.has_documents and not (has_scope or findings.on_subject)
    if foreign:
        turn.trace.note(steps.Close(quiet="it was overheard, and is on nobody's subject"))
    return foreign


def may_be_chatter(turn: Turn, answer: Answer) -> bool:
    """A message that only may be a request is worth an answer, but not a call to the staff, or a gap."""
    if not turn.job.overheard or answer.outcome not in ("unknown", "out_of_scope", "fallback"):
        return False
    doubtful = not (intent_in(turn, turn.text) or surely_asks(turn.text))
    if doubtful:
        turn.trace.note(steps.Close(quiet="it was overheard, has no answer, and may be chatter"))
    return doubtful


async def was_passed_over(connection: Connection, turn: Turn, message: Message) -> bool:
    """Whether it opened this thread and had a turn that said nothing, and so is missing from the history."""
    conversation = turn.conversation
    if message.id != turn.place.thread or turn.history or conversation.read_to > message.sent_at:
        return False
    turns = await traces.of_message(connection, turn.workspace.id, message.place.channel, message.id)
    return bool(turns) and not any(each.private or each.outcome in ("blocked", "crisis") for each in turns)
