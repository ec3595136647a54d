"""The speaker's model at work: rounds of tool calls, ending in an answer or a handoff."""

from collections.abc import Sequence
from dataclasses import replace

from bots.delivery.events import Begin, Finish, Text
from bots.knowledge.passage import Passage
from bots.knowledge.search.findings import Findings
from bots.model.chat import ChatModel
from bots.model.errors import ContextOverflow, EmptyReply
from bots.model.types import ChatMessage, ToolCall, ToolSpec
from bots.specialists.consulting import seat_speaker
from bots.tools.toolbox import Toolbox
from bots.turn.calling_in import CALL_AVATAR, call_avatar, call_avatar_spec, keep_promise
from bots.turn.cameos import candidates
from bots.turn.canned import with_cast
from bots.turn.grounding import is_grounded, is_strict, passages_used
from bots.turn.moves import Answer, Handoff, Move
from bots.turn.promises import looks_ahead
from bots.turn.prompting import SHRINKING, Asking, ask, facts_for, is_complex
from bots.turn.retrieving import passages_to_send, remember, rest_on
from bots.turn.screening_out import Withheld, withhold
from bots.turn.turn import Turn, speaker_of
from bots.turn.writing import Writer, Written

_ROUNDS = 8
_PASSAGES = 4
_COMPLEX_PASSAGES = 7


async def generate(turn: Turn, model: ChatModel, findings: Findings, *, reporting: str = "") -> Move | None:
    """None: the model has no answer. Raises ModelError if it fails.

    `reporting`: the result of a confirmed call, which it is only to tell of.
    """
    passages = passages_to_send(
        turn, turn.speaker, findings, _COMPLEX_PASSAGES if is_complex(turn) else _PASSAGES
    )
    facts = await facts_for(turn)
    toolbox = Toolbox(turn, ()) if reporting else (await seat_speaker(turn)).toolbox
    if reporting:
        toolbox.results.append(reporting)
    try:
        return await _Generation(turn, model, passages, facts, toolbox, sure=findings.answers).run()
    except Withheld as withheld:
        return await withhold(turn, withheld)


class _Generation:
    def __init__(
        self,
        turn: Turn,
        model: ChatModel,
        passages: list[Passage],
        facts: list[str],
        toolbox: Toolbox,
        *,
        sure: bool,
    ) -> None:
        """`sure`: the search holds that the passages answer, and not merely that they might."""
        self._sure = sure
        self._turn, self._model, self._passages, self._facts = turn, model, passages, facts
        self._toolbox, self._results = toolbox, toolbox.results
        self._tail: list[ChatMessage] = []
        self._may_hand_off = bool(candidates(turn)) and not toolbox.results
        rest_on(turn, turn.speaker, passages)

    async def run(self) -> Move | None:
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
        return None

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
                turn, asking, known=(*self._facts, *self._results), hold=self._unsupported(asking)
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

    async def _conclude(self, writer: Writer, asking: Asking, written: Written) -> Move | None:
        turn, reading, lines = self._turn, written.reading, self._turn.phrasebook.lines
        if reading.promise and (handoff := await keep_promise(turn, reading.promise)):
            await self._say_first(writer, written)
            return handoff
        unsupported = self._unsupported(asking)
        used = passages_used(reading.text, reading.cited, asking.passages)
        adrift = self._needs_passages and not used and not is_grounded(turn, reading.text)
        if reading.gave_up or (adrift and (unsupported or not self._sure)):
            turn.trace.note("respond", dropped="the documents do not answer it")
            return None
        if reading.done and self._results and not reading.text:
            return Answer(outcome="answered", text=lines.done, screened=True)
        if not reading.text:
            raise EmptyReply("The model's reply held nothing that could be posted.")
        await writer.screen(reading.text)
        remember(turn, used or (asking.passages if reading.asks else ()))
        if turn.nobodys_job and not (used or self._results or unsupported):
            return Answer(outcome="out_of_scope", text=with_cast(turn, reading.text), screened=True)
        notes = [lines.no_source] if adrift else []
        if turn.has_documents and turn.speaker.grounding == "open" and not (used or turn.verdict.social):
            notes.append(lines.not_from_documents)
        if written.reply.cut or written.reply.finish_reason == "length":
            notes.append(lines.cut_short)
        return Answer(
            outcome="answered",
            text=reading.text,
            passages=used,
            notes=tuple(notes),
            asks=reading.asks,
            screened=True,
        )
