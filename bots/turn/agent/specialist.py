"""A specialist's answer: by a rule or an approved one, else written, else quoted, else canned."""

import asyncio
import logging
from collections.abc import Sequence

from bots.conversation import trace as steps
from bots.knowledge.search.quoting import quote
from bots.memory.history import Line
from bots.model.chat import ChatModel
from bots.model.errors import ModelError
from bots.model.types import ChatReply, ToolCall
from bots.runtime.spend import BudgetSpent
from bots.safety.outgoing import OutgoingFilter
from bots.text.formatting import fill
from bots.tools.tool import Result, failure
from bots.turn.agent import tree
from bots.turn.agent.checking import Withheld, off_loop, texts_of
from bots.turn.agent.consultation import Consultation
from bots.turn.agent.loop import Round, rounds
from bots.turn.agent.prompting import Asking, Task, grounding_instructions
from bots.turn.agent.reading_replies import read_reply
from bots.turn.agent.retrieving import passages_to_send, rest_on, retrieve, shareable
from bots.turn.agent.running import Failed
from bots.turn.agent.workflow import Consult, ask_function
from personas.rules import first_reply
from personas.schema import Persona, Rule
from storage.consultations import SpecialistLine

log = logging.getLogger(__name__)

MOST_TOKENS = 60_000
_ROUNDS = 5


async def answer(consultation: Consultation, caller: Persona, consult: Consult) -> Result:
    """To the last of its lines."""
    turn, persona, prompts = (
        consultation.turn,
        consultation.persona,
        consultation.turn.phrasebook.tool_prompts,
    )
    question = consultation.lines[-1].text
    if await _is_off_limits(consultation, question):
        return failure(fill(prompts.specialist_refuses, name=persona.name))
    if reply := await _by_rule(consultation, persona.deflect, question) or await _approved(
        consultation, question
    ):
        return reply
    unknown = failure(fill(prompts.specialist_does_not_know, name=persona.name))
    if persona.ask:
        try:
            return await _by_function(consultation, consult) or unknown
        except Failed as failed:
            turn.trace.note(steps.Specialist(of=persona.id, error=str(failed)))
    elif model := turn.model(persona):
        try:
            return await _written(consultation, caller, model) or unknown
        except ModelError as error:
            turn.trace.note(steps.Specialist(of=persona.id, model=model.name, error=str(error)))
            if not isinstance(error, BudgetSpent):
                log.warning("%s answers without its model. %s", persona.name, error)
    return (
        await _quotation(consultation, question)
        or await _by_rule(consultation, persona.fallback.replies, question)
        or unknown
    )


async def _is_off_limits(consultation: Consultation, question: str) -> bool:
    """The member's own message has been screened already, but for the caller's subjects."""
    if not consultation.persona.off_limits:
        return False
    screen = consultation.turn.snapshot.screen
    return bool((await screen.classify(question, persona=consultation.persona, has_history=False)).concern)


async def _by_rule(consultation: Consultation, rules: Sequence[Rule], question: str) -> Result | None:
    reply = await asyncio.to_thread(first_reply, rules, question) if rules else None
    if not (reply and reply.strip()):
        return None
    consultation.turn.trace.note(steps.Specialist(of=consultation.persona.id, by="a rule"))
    return Result(text=reply)


async def _approved(consultation: Consultation, question: str) -> Result | None:
    turn, faq = consultation.turn, consultation.turn.workspace.faq
    vector = await turn.embed(question) if faq.entries else None
    match = faq.match(question, vector, personas={consultation.persona.id}, reader=turn.reader, now=turn.now)
    if match is None:
        return None
    turn.audience.narrow(match.limits)
    turn.output.draws_on(match.entry)
    turn.trace.note(steps.Specialist(of=consultation.persona.id, by=f"FAQ answer {match.entry.id}"))
    return Result(text=match.entry.answer)


async def _quotation(consultation: Consultation, question: str) -> Result | None:
    turn = consultation.turn
    findings = await retrieve(turn, consultation.persona, thorough=True, question=question)
    quotation = quote(findings.query, shareable(turn, consultation.persona, findings).contenders)
    if not (findings.answers and quotation):
        return None
    rest_on(turn, consultation.persona, quotation.passages)
    turn.trace.note(steps.Specialist(of=consultation.persona.id, by="quoting"))
    return Result(text=quotation.text)


async def _by_function(consultation: Consultation, consult: Consult) -> Result | None:
    trace, persona = consultation.turn.trace, consultation.persona
    *history, question = [_as_line(line) for line in consultation.lines if line.role not in ("tool", "error")]
    try:
        reply = await ask_function(consultation, consult, question.text, history)
    except Withheld as withheld:
        trace.note(steps.Specialist(of=persona.id, withheld=withheld.why))
        return None
    trace.note(steps.Specialist(of=persona.id, by=f"the function {persona.ask}"))
    return Result(text=reply.text) if reply else None


async def _written(consultation: Consultation, caller: Persona, model: ChatModel) -> Result | None:
    """Options and prefill are the specialist's own; nothing of the caller's request is here."""
    turn, persona, prompts = (
        consultation.turn,
        consultation.persona,
        consultation.turn.phrasebook.tool_prompts,
    )
    *history, question = said = [
        _as_line(line) for line in consultation.lines if line.role not in ("tool", "error")
    ]
    task = Task(
        persona=persona,
        instructions=[
            fill(prompts.specialist_prompt, caller=caller.name),
            *grounding_instructions(turn, persona),
        ],
        summary=consultation.summary,
        history=history,
        message=question,
    )

    async def write(asking: Asking) -> ChatReply:
        if turn.tool_state.tokens >= MOST_TOKENS:
            raise _TooLong
        reply = await model.complete(asking.request)
        tokens, calls = reply.usage.total_tokens, len(reply.tool_calls) or None
        turn.tool_state.tokens += tokens
        turn.trace.note(
            steps.Specialist(of=persona.id, model=reply.model, tokens=tokens, cost=reply.cost, calls=calls)
        )
        return reply

    def record(call: ToolCall, result: Result) -> None:
        text = fill(prompts.tool_record, name=call.name, arguments=call.arguments, result=result.said)
        consultation.add(tree.new_line(turn, "tool", persona, text))

    consultation.toolbox.on_call = record
    passages = passages_to_send(
        turn, persona, await retrieve(turn, persona, thorough=False, question=question.text)
    )
    try:
        *_, last = [
            each
            async for each in rounds(
                turn, model, task, consultation.toolbox, passages, write=write, most=_ROUNDS
            )
        ]
    except _TooLong:
        return failure(prompts.too_many_calls)
    return await _checked(consultation, last, [line.text for line in said])


class _TooLong(Exception):
    """The turn's specialists have used all their tokens."""


async def _checked(consultation: Consultation, last: Round, said: Sequence[str]) -> Result | None:
    """Its citations come out: the caller would take them for numbers of its own passages."""
    turn, persona, passages = consultation.turn, consultation.persona, last.asking.passages
    reading = read_reply(last.reply.text, cites=bool(passages), colleagues=(), speaker=persona.name)
    if not reading.text or (reading.gave_up and turn.shelf.has_documents(persona.id, turn.workspace.id)):
        return None
    # The caller's filter trusts a tool's result, and does not know this persona's prompt.
    known = (
        *texts_of(turn, persona, passages),
        *said,
        *(example.assistant for example in persona.examples),
        *consultation.toolbox.results,
    )
    screen = OutgoingFilter(
        system_prompt=persona.system, known=known, settings=turn.settings.safety, level=persona.safety
    )
    if flag := await off_loop(turn, screen.check, reading.text):
        turn.trace.note(steps.Specialist(of=persona.id, withheld=flag.detail))
        return None
    return Result(text=reading.text)


def _as_line(line: SpecialistLine) -> Line:
    is_own_or_colleagues = line.role == "answer" or (line.role == "inherited" and line.persona)
    return Line(
        id=line.id,
        role="assistant" if is_own_or_colleagues else "user",
        author=line.persona or line.member,
        name=line.name,
        persona=line.persona,
        text=line.text,
    )
