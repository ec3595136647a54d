"""Answers that need neither a search nor a model: the persona's rules, then approved FAQ answers."""

import asyncio
from collections.abc import Sequence

from bots.conversation import trace as steps
from bots.conversation.state import Briefing
from bots.turn.agent.retrieving import question_of
from bots.turn.moves import Answer, Handoff, Move
from bots.turn.stages.cameos import candidates
from bots.turn.stages.naming import is_called
from bots.turn.turn import Turn
from personas.rules import first_reply
from personas.schema import Rule


async def deflect(turn: Turn) -> Move | None:
    # An admin's rule for "ping" comes before our reading of it as a nudge.
    typed = turn.job.message.text if turn.borrowed and not turn.job.scene else ""
    rules = turn.speaker.deflect
    reply = await asyncio.to_thread(first_reply, rules, typed) if typed and rules else None
    if reply := reply or await reply_by_rule(rules, turn):
        turn.trace.note(steps.Deflect(by="a rule"))
        return Answer(outcome="deflected", text=reply)
    others = [] if is_called(turn) else candidates(turn)
    personas = {turn.speaker.id, *(persona.id for persona in others)}
    question = question_of(turn)
    vector = await turn.embed(question)
    match = turn.workspace.faq.match(question, vector, personas=personas, reader=turn.reader, now=turn.now)
    if match is None:
        return None
    turn.trace.note(steps.Deflect(by=f"FAQ answer {match.entry.id}", score=round(match.score, 2)))
    if match.entry.persona != turn.speaker.id:
        briefing = Briefing(request=turn.text, reason="Staff have approved your answer to this.")
        return Handoff(guest=match.entry.persona, briefing=briefing)
    turn.audience.narrow(match.limits)
    turn.output.draws_on(match.entry)
    return Answer(outcome="answered", text=match.entry.answer, notes=(turn.phrasebook.lines.approved_answer,))


async def reply_by_rule(rules: Sequence[Rule], turn: Turn) -> str | None:
    reply = await asyncio.to_thread(first_reply, rules, turn.text) if rules else None
    return reply if reply and reply.strip() else None
