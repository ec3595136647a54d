"""The speaker's model at work: rounds of tool calls, ending in an answer or a handoff."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum

from bots.conversation.events import Begin, Finish, Text
from bots.knowledge.search.findings import Findings
from bots.model.chat import ChatModel
from bots.model.errors import ContextOverflow, EmptyReply
from bots.model.types import ChatMessage, ToolCall, ToolSpec
from bots.text.formatting import fill
from bots.turn.agent.checking import Withheld
from bots.turn.agent.consulting import speakers_consultation
from bots.turn.agent.grounding import is_grounded, is_strict, passages_used
from bots.turn.agent.prompting import SHRINKING, Asking, ask, facts_for
from bots.turn.agent.reading_replies import looks_ahead
from bots.turn.agent.retrieving import others_than, passages_to_send, remember, rest_on
from bots.turn.agent.toolbox import Toolbox
from bots.turn.agent.writing import Writer, Written
from bots.turn.moves import Answer, Handoff, Move
from bots.turn.stages.calling_in import CALL_AVATAR, call_avatar, call_avatar_spec, keep_promise
from bots.turn.stages.cameos import candidates
from bots.turn.stages.canned import with_cast
from bots.turn.stages.screening_out import withhold
from bots.turn.turn import Turn, speaker_of

_ROUNDS = 8
_NAMED_ITEMS = 3


class NoAnswer(Enum):
    """Why a model's work ended with nothing to post."""

    GAVE_UP = "the documents do not answer it"
    GAVE_UP_AFTER_TOOLS = "neither the documents nor the tools answer it"
    INVENTED = "it has a figure, a flag or a command that its passages lack"


async def generate(
    turn: Turn, model: ChatModel, findings: Findings, *, reporting: str = ""
) -> Move | NoAnswer:
    """Raises ModelError if the model fails.

    `reporting`: the result of a confirmed call, which it is only to tell of.
    """
    facts = await facts_for(turn)
    toolbox = Toolbox(turn, ()) if reporting else (await speakers_consultation(turn)).toolbox
    if reporting:
        toolbox.results.append(reporting)
    try:
        return await _Generation(turn, model, findings, facts, toolbox).run()
    except Withheld as withheld:
        return await withhold(turn, withheld)


class _Generation:
    def __init__(
        self,
        turn: Turn,
        model: ChatModel,
        findings: Findings,
        facts: list[str],
        toolbox: Toolbox,
    ) -> None:
        self._turn, self._model, self._findings, self._facts = turn, model, findings, facts
        self._passages = passages_to_send(turn, turn.speaker, findings)
        self._toolbox, self._results = toolbox, toolbox.results
        self._tail: list[ChatMessage] = []
        self._may_hand_off = bool(candidates(turn)) and not toolbox.results
        rest_on(turn, turn.speaker, self._passages)

    async def run(self) -> Move | NoAnswer:
        spoken: tuple[Writer, Asking, Written] | None = None
        for rounds_left in reversed(range(_ROUNDS)):
            try:
                writer, asking, written = await self._write(last=not rounds_left)
            except EmptyReply:
                # Some models say all that they have to say beside their call.
                if spoken and self._results:
                    return await self._conclude(*spoken)
                raise
            calls = written.reply.tool_calls
            if not calls or not rounds_left:
                return await self._conclude(writer, asking, written)
            if written.reading.text and not looks_ahead(written.reading.text):
                spoken = writer, asking, written
            self._tail.append(written.reply.message)
            # The host's own work comes first, so that an item it saves is there for the guest.
            for call in sorted(calls, key=lambda call: call.name == CALL_AVATAR):
                result = await self._call(call)
                if isinstance(result, Handoff):
                    await self._say_first(writer, written)
                    return result
                self._tail.append(
                    ChatMessage(role="tool", content=result, tool_call_id=call.id, name=call.name)
                )
        return NoAnswer.GAVE_UP_AFTER_TOOLS

    async def _write(self, *, last: bool) -> tuple[Writer, Asking, Written]:
        turn, model = self._turn, self._model
        for share in SHRINKING:
            asking = ask(
                turn,
                model,
                facts=self._facts,
                passages=self._passages,
                tools=self._tools() if model.takes_tools else (),
                tail=self._tail,
                context_tokens=int(model.context_tokens * share),
            )
            if last and asking.request.tools:
                asking = replace(asking, request=replace(asking.request, tool_choice="none"))
            writer = Writer(
                turn,
                asking,
                known=(*self._facts, *self._results),
                hold=self._unsupported(asking),
                until_cited=self._needs_passages and not self._findings.promising,
            )
            try:
                written = await writer.write(model)
            except ContextOverflow:
                if share == SHRINKING[-1]:
                    raise
                continue
            reply = written.reply
            tools = [call.name for call in reply.tool_calls]
            turn.trace.note(
                "respond", model=reply.model, tokens=reply.usage.total_tokens, cost=reply.cost, tools=tools
            )
            break
        return writer, asking, written

    def _unsupported(self, asking: Asking) -> bool:
        """A strict persona's reply has nothing but the prompt and the conversation to rest on."""
        return self._needs_passages and not asking.passages

    @property
    def _needs_passages(self) -> bool:
        return is_strict(self._turn) and not (self._results or self._turn.part.active_item)

    def _tools(self) -> Sequence[ToolSpec]:
        if not self._may_hand_off:
            return self._toolbox.specs
        return (*self._toolbox.specs, call_avatar_spec(self._turn))

    async def _call(self, call: ToolCall) -> str | Handoff:
        if call.name != CALL_AVATAR:
            result = await self._toolbox.call(call)
            self._passages = list(dict.fromkeys((*self._toolbox.passages, *self._passages)))
            return result
        self._may_hand_off = False
        handoff = await call_avatar(self._turn, call.arguments)
        self._turn.nobodys_job = handoff is None
        return handoff or self._turn.phrasebook.prompts.no_colleague_prompt

    async def _say_first(self, writer: Writer, written: Written) -> None:
        """The host's line before the guest walks on. It is dropped rather than hold the guest up."""
        turn, line = self._turn, f"{written.reading.text} {written.reading.promise}".strip()
        if not line or written.reading.gave_up or turn.goes_by_dm or turn.job.overheard or turn.job.trial:
            return
        try:
            await writer.screen(line)
        except Withheld:
            return
        for event in (Begin(speaker=speaker_of(turn.speaker)), Text(line), Finish()):
            turn.emit(event)

    async def _conclude(self, writer: Writer, asking: Asking, written: Written) -> Move | NoAnswer:
        turn, reading, lines = self._turn, written.reading, self._turn.phrasebook.lines
        if reading.promise and (handoff := await keep_promise(turn, reading.promise)):
            await self._say_first(writer, written)
            return handoff
        unsupported = self._unsupported(asking)
        used = passages_used(reading.text, reading.cited, asking.passages)
        adrift = self._needs_passages and not used and not is_grounded(turn, reading.text)
        if reading.gave_up or (adrift and (unsupported or not self._findings.answers)):
            return self._drop(NoAnswer.GAVE_UP_AFTER_TOOLS if self._tail else NoAnswer.GAVE_UP)
        if reading.done and self._results and not reading.text:
            return Answer(outcome="answered", text=lines.done, screened=True)
        if not reading.text:
            raise EmptyReply("The model's reply held nothing that could be posted.")
        await writer.screen(reading.text)
        missing = writer.unsupported(reading)
        if missing.claims and is_strict(turn) and not self._tail:
            return self._drop(NoAnswer.INVENTED)
        remember(turn, used or (asking.passages if reading.asks else ()))
        if turn.nobodys_job and not (used or self._results or unsupported):
            return Answer(outcome="out_of_scope", text=with_cast(turn, reading.text), screened=True)
        notes = [lines.no_source] if adrift else []
        if turn.has_documents and turn.speaker.grounding == "open" and not (used or turn.verdict.social):
            notes.append(lines.not_from_documents)
        if missing:
            items = ", ".join((*missing.claims, *missing.examples)[:_NAMED_ITEMS])
            notes.append(fill(lines.not_in_documents, items=items))
        if written.reply.cut or written.reply.finish_reason == "length":
            notes.append(lines.cut_short)
        return Answer(
            outcome="answered",
            text=reading.text,
            by="model",
            passages=() if missing.claims else used,
            others=others_than(used, self._findings),
            notes=tuple(notes),
            asks=reading.asks,
            screened=True,
        )

    def _drop(self, reason: NoAnswer) -> NoAnswer:
        self._turn.trace.note("respond", dropped=reason.value)
        return reason
