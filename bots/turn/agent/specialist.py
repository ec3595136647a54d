"""A specialist's answer: by its rules or an approved one, else from its model, else quoted, else canned."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

from bots.knowledge.passage import Passage
from bots.knowledge.search.quoting import quote
from bots.memory.history import Line
from bots.memory.prompt import compose
from bots.model.chat import ChatModel
from bots.model.errors import ContextOverflow, ModelError
from bots.model.types import ChatMessage, ChatReply, ChatRequest
from bots.runtime.spend import BudgetSpent, reply_limit
from bots.safety.outgoing import OutgoingFilter
from bots.text.formatting import fill
from bots.tools.tool import Result, failure
from bots.turn.agent import tree
from bots.turn.agent.checking import off_loop
from bots.turn.agent.consultation import Consultation
from bots.turn.agent.prompting import REPLY_TOKENS, SHRINKING, mark_up
from bots.turn.agent.reading_replies import read_reply
from bots.turn.agent.retrieving import passages_to_send, rest_on, retrieve, shareable
from personas.rules import first_reply
from personas.schema import Persona, Rule
from storage.consultations import SpecialistLine

log = logging.getLogger(__name__)

MOST_TOKENS = 60_000
_ROUNDS = 5


async def answer(consultation: Consultation, caller: Persona) -> Result:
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
    if model := turn.model(persona):
        try:
            return await _Generation(consultation, caller, model).run() or unknown
        except ModelError as error:
            turn.trace.note("specialist", of=persona.id, model=model.name, error=str(error))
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
    vector, screen = await consultation.turn.embed(question), consultation.turn.snapshot.screen
    return bool(
        (await screen.classify(question, vector, persona=consultation.persona, has_history=False)).concern
    )


async def _by_rule(consultation: Consultation, rules: Sequence[Rule], question: str) -> Result | None:
    reply = await asyncio.to_thread(first_reply, rules, question) if rules else None
    if not (reply and reply.strip()):
        return None
    consultation.turn.trace.note("specialist", of=consultation.persona.id, by="a rule")
    return Result(text=reply)


async def _approved(consultation: Consultation, question: str) -> Result | None:
    turn, faq = consultation.turn, consultation.turn.workspace.faq
    vector = await turn.embed(question) if faq.entries else None
    match = faq.match(question, vector, personas={consultation.persona.id}, reader=turn.reader, now=turn.now)
    if match is None:
        return None
    turn.limits |= match.limits
    turn.trace.note("specialist", of=consultation.persona.id, by=f"FAQ answer {match.entry.id}")
    return Result(text=match.entry.answer)


async def _quotation(consultation: Consultation, question: str) -> Result | None:
    turn = consultation.turn
    findings = await retrieve(turn, consultation.persona, thorough=True, question=question)
    quotation = quote(findings.query, shareable(turn, consultation.persona, findings).contenders)
    if not (findings.answers and quotation):
        return None
    rest_on(turn, consultation.persona, quotation.passages)
    turn.trace.note("specialist", of=consultation.persona.id, by="quoting")
    return Result(text=quotation.text)


class _Generation:
    def __init__(self, consultation: Consultation, caller: Persona, model: ChatModel) -> None:
        self._seat, self._caller, self._model = consultation, caller, model
        self._turn, self._persona = consultation.turn, consultation.persona
        self._prompts = consultation.turn.phrasebook.tool_prompts
        self._said = [self._line(line) for line in consultation.lines if line.role not in ("tool", "error")]
        self._has_documents = self._turn.shelf.has_documents(self._persona.id, self._turn.workspace.id)
        self._passages: list[Passage] = []
        self._tail: list[ChatMessage] = []

    async def run(self) -> Result | None:
        turn, persona, toolbox = self._turn, self._persona, self._seat.toolbox
        findings = await retrieve(turn, persona, thorough=False, question=self._said[-1].text)
        self._passages = passages_to_send(turn, persona, findings)
        rest_on(turn, persona, self._passages)
        for rounds_left in reversed(range(_ROUNDS)):
            if turn.tool_state.tokens >= MOST_TOKENS:
                return failure(self._prompts.too_many_calls)
            reply = await self._complete(last=not rounds_left)
            if not reply.tool_calls or not rounds_left:
                return await self._conclude(reply)
            self._tail.append(reply.message)
            for call in reply.tool_calls:
                result = await toolbox.call(call)
                self._tail.append(
                    ChatMessage(role="tool", content=result, tool_call_id=call.id, name=call.name)
                )
                record = fill(
                    self._prompts.tool_record, name=call.name, arguments=call.arguments, result=result
                )
                self._seat.add(tree.new_line(turn, "tool", persona, record))
            self._passages = list(dict.fromkeys((*toolbox.passages, *self._passages)))
        return None

    async def _complete(self, *, last: bool) -> ChatReply:
        for share in SHRINKING:
            try:
                reply = await self._model.complete(self._request(share, last=last))
                break
            except ContextOverflow:
                if share == SHRINKING[-1]:
                    raise
        tokens, tools = reply.usage.total_tokens, len(reply.tool_calls) or None
        self._turn.tool_state.tokens += tokens
        self._turn.trace.note(
            "specialist", of=self._persona.id, model=reply.model, tokens=tokens, cost=reply.cost, calls=tools
        )
        return reply

    def _request(self, share: float, *, last: bool) -> ChatRequest:
        """Options and prefill are the specialist's own; nothing of the caller's request is here."""
        persona, model = self._persona, self._model
        request = ChatRequest(
            messages=(), options=persona.options, prefill="" if self._tail else persona.prefill
        )
        own_limit = reply_limit(request)
        prompt = compose(
            persona=persona,
            instructions=self._instructions(),
            facts=(),
            passages=[mark_up(number, passage) for number, passage in enumerate(self._passages, 1)],
            summary=self._seat.summary,
            history=self._said[:-1],
            message=self._said[-1],
            tail=self._tail,
            tools=self._seat.toolbox.specs if model.takes_tools else (),
            context_tokens=int(model.context_tokens * share),
            reply_tokens=own_limit or REPLY_TOKENS,
            prompts=self._turn.phrasebook.memory_prompts,
        )
        return replace(
            request,
            messages=prompt.messages,
            tools=prompt.tools,
            tool_choice="none" if last and prompt.tools else None,
            max_tokens=None if prompt.reply_tokens == own_limit else prompt.reply_tokens,
        )

    def _instructions(self) -> list[str]:
        prompts = self._turn.phrasebook.prompts
        instructions = [fill(self._prompts.specialist_prompt, caller=self._caller.name)]
        if self._has_documents:
            strict = self._persona.grounding == "strict"
            rule = prompts.strict_grounding_prompt if strict else prompts.open_grounding_prompt
            instructions.append(f"{prompts.passages_prompt} {rule}")
        return instructions

    async def _conclude(self, reply: ChatReply) -> Result | None:
        """Its citations come out: the caller would take them for numbers of its own passages."""
        turn, persona = self._turn, self._persona
        reading = read_reply(reply.text, cites=bool(self._passages), colleagues=())
        if not reading.text or (reading.gave_up and self._has_documents):
            return None
        # The caller's filter trusts a tool's result, and does not know this persona's prompt.
        known = (
            *(f"{each.text}\n{turn.shelf.url(persona.id, each) or ''}" for each in self._passages),
            *(line.text for line in self._said),
            *(example.assistant for example in persona.examples),
            *self._seat.toolbox.results,
        )
        screen = OutgoingFilter(
            system_prompt=persona.system, known=known, settings=turn.settings.safety, level=persona.safety
        )
        if flag := await off_loop(turn, screen.check, reading.text):
            turn.trace.note("specialist", of=persona.id, withheld=flag.detail)
            return None
        return Result(text=reading.text)

    def _line(self, line: SpecialistLine) -> Line:
        is_own_or_colleagues = line.role == "answer" or (line.role == "inherited" and line.persona)
        return Line(
            id=line.id,
            role="assistant" if is_own_or_colleagues else "user",
            author=line.persona or line.member,
            name=line.name,
            persona=line.persona,
            text=line.text,
        )
