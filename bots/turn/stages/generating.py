"""The speaker's model at work: rounds of tool calls, ending in an answer or a handoff."""

from collections.abc import Sequence

from bots.conversation import trace as steps
from bots.conversation.events import Begin, Finish, Text
from bots.knowledge.search.findings import Findings
from bots.model.chat import ChatModel
from bots.model.errors import EmptyReply
from bots.model.types import ChatReply
from bots.text.formatting import fill
from bots.tools.tool import Result
from bots.turn.agent.chaining import Chaining
from bots.turn.agent.checking import Withheld
from bots.turn.agent.consulting import equip, speakers_consultation
from bots.turn.agent.grounding import is_grounded, is_strict, passages_used
from bots.turn.agent.loop import rounds
from bots.turn.agent.prompting import Asking, Task, speakers_task
from bots.turn.agent.reading_replies import looks_ahead
from bots.turn.agent.retrieving import others_than, passages_to_send, remember
from bots.turn.agent.toolbox import Toolbox
from bots.turn.agent.writing import Writer, Written
from bots.turn.moves import Answer, Handoff, Move, NoAnswer
from bots.turn.stages.calling_in import calling_in, keep_promise
from bots.turn.stages.canned import with_cast
from bots.turn.stages.screening_out import withhold
from bots.turn.turn import Turn, speaker_of

_ROUNDS = 8
_NAMED_ITEMS = 3


async def generate(
    turn: Turn, model: ChatModel, findings: Findings, *, reporting: str = ""
) -> Move | NoAnswer:
    """Raises ModelError if the model fails.

    `reporting`: the result of a confirmed call, which it is only to tell of.
    """
    task, root = await speakers_task(turn, model), speakers_consultation(turn)
    # Were a tool to hold the generation, which holds the tools, the whole turn would wait for the collector.
    handoffs: list[Handoff] = []
    generation = _Generation(turn, model, findings, task, root.toolbox, handoffs)
    if reporting:
        root.toolbox.results.append(reporting)
    else:
        await equip(root)
        root.toolbox.add(calling_in(turn, handoffs.append))
    try:
        return await generation.run()
    except Withheld as withheld:
        return await withhold(turn, withheld)


class _Generation:
    def __init__(
        self,
        turn: Turn,
        model: ChatModel,
        findings: Findings,
        task: Task,
        toolbox: Toolbox,
        handoffs: Sequence[Handoff],
    ) -> None:
        self._turn, self._model, self._findings, self._task = turn, model, findings, task
        self._toolbox, self._results = toolbox, toolbox.results
        self._written: list[tuple[Writer, Asking, Written]] = []
        self._handoffs = handoffs
        self._chaining = Chaining(turn, model, task)

    async def run(self) -> Move | NoAnswer:
        turn = self._turn
        passages = passages_to_send(turn, turn.speaker, self._findings)
        try:
            async for each in rounds(
                turn,
                self._model,
                self._task,
                self._toolbox,
                passages,
                write=self._write,
                most=_ROUNDS,
                chaining=self._chaining,
            ):
                tools = tuple(call.name for call in each.reply.tool_calls)
                tokens, cost = each.reply.usage.total_tokens, each.reply.cost
                turn.trace.note(steps.Respond(model=each.reply.model, tokens=tokens, cost=cost, tools=tools))
        except EmptyReply:
            # Some models say all that they have to say beside their call.
            spoken = [
                each
                for each in self._written
                if each[2].reading.text and not looks_ahead(each[2].reading.text)
            ]
            if spoken and self._results:
                return await self._conclude(*spoken[-1])
            raise
        writer, asking, written = self._written[-1]
        if self._handoffs:
            await self._say_first(writer, written)
            return self._handoffs[-1]
        return await self._conclude(writer, asking, written)

    async def _write(self, asking: Asking) -> ChatReply:
        writer = Writer(
            self._turn,
            asking,
            known=(*self._task.facts, *self._results),
            hold=self._unsupported(asking),
            until_cited=self._needs_passages and not self._findings.promising,
        )
        written = await writer.write(self._model)
        self._written.append((writer, asking, written))
        return written.reply

    @property
    def _called_tools(self) -> bool:
        return bool(self._written[0][2].reply.tool_calls)

    @property
    def _searches(self) -> list[Result]:
        """They only bring more passages, which a reply must keep to as to the first."""
        return [result for call, result in self._toolbox.calls if call.name == "search"]

    def _unsupported(self, asking: Asking) -> bool:
        """A strict persona's reply has nothing but the prompt and the conversation to rest on."""
        return self._needs_passages and not asking.passages

    @property
    def _needs_passages(self) -> bool:
        has_results = len(self._results) > sum(not each.failed for each in self._searches)
        return is_strict(self._turn) and not (has_results or self._turn.part.active_item)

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
            turn.output.emit(event)

    async def _conclude(self, writer: Writer, asking: Asking, written: Written) -> Move | NoAnswer:
        turn, reading, lines = self._turn, written.reading, self._turn.phrasebook.lines
        if reading.promise and (handoff := await keep_promise(turn, reading.promise)):
            await self._say_first(writer, written)
            return handoff
        unsupported = self._unsupported(asking)
        used = passages_used(reading.text, reading.cited, asking.passages)
        adrift = self._needs_passages and not used and not is_grounded(turn, reading.text)
        if reading.gave_up or (adrift and (unsupported or not self._findings.answers)):
            return self._drop(NoAnswer.GAVE_UP_AFTER_TOOLS if self._called_tools else NoAnswer.GAVE_UP)
        if reading.done and self._results and not reading.text:
            return Answer(outcome="answered", text=lines.done, screened=True)
        if not reading.text:
            raise EmptyReply("The model's reply held nothing that could be posted.")
        await writer.screen(reading.text)
        missing = writer.unsupported(reading)
        if missing.claims and is_strict(turn) and len(self._searches) == len(self._toolbox.calls):
            return self._drop(NoAnswer.INVENTED)
        self._chaining.keep(written.reply, reading.text)
        remember(turn, used or (asking.passages if reading.asks else ()))
        if turn.stage.nobodys_job and not (used or self._results or unsupported):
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
        self._turn.trace.note(steps.Respond(dropped=reason.value))
        return reason
