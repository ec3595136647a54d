"""One model call, shown sentence by sentence as each passes the outgoing filter."""

import re
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from bots.conversation import trace as steps
from bots.conversation.events import Begin, Replace, Text
from bots.knowledge.passage import Passage
from bots.model.batching import batches
from bots.model.chat import ChatModel
from bots.model.errors import EmptyReply
from bots.model.types import ChatReply
from bots.safety.outgoing import Flag
from bots.safety.streaming import StreamGuard
from bots.turn.agent.checking import Withheld, grade, off_loop, outgoing_filter, texts_of
from bots.turn.agent.claims import Evidence, Unsupported
from bots.turn.agent.grounding import is_strict, own_knowledge, passages_used
from bots.turn.agent.prompting import Asking
from bots.turn.agent.reading_replies import ReadReply, read_reply
from bots.turn.turn import Turn, speaker_of

# In strict mode, how much new text is worth a call to the checking model.
_GRADED_PIECE = 400


@dataclass(frozen=True, kw_only=True)
class Written:
    """What a model wrote."""

    reply: ChatReply
    reading: ReadReply


class Writer:
    """Has a model write, and shows its draft as far as that is screened."""

    def __init__(
        self, turn: Turn, asking: Asking, *, known: Sequence[str], hold: bool, until_cited: bool
    ) -> None:
        """`known`: facts and tool results. `hold`: show nothing, since the reply may yet be dropped.

        `until_cited`: the same, until it has cited a passage.
        """
        self._known, self._until_cited = known, until_cited
        self._turn = turn
        self._asking = asking
        self._filter = outgoing_filter(turn, known=(*known, *texts_of(turn, turn.speaker, asking.passages)))
        self._strict = turn.checker() is not None
        graded_whole = self._strict and turn.settings.safety.grade == "whole"
        self._live = turn.live and not (hold or graded_whole or turn.goes_by_dm)
        self._shown = ""
        self._read_already: dict[tuple[Passage, ...], Evidence] = {}

    async def write(self, model: ChatModel) -> Written:
        reply = await self._stream(model) if self._live else await model.complete(self._asking.request)
        return Written(reply=reply, reading=self._read(reply.text))

    async def screen(self, text: str) -> None:
        """Raises Withheld unless the complete text may be posted."""
        if flag := await self._flag(text):
            raise Withheld(flag.detail, text)
        if text != self._shown:
            await grade(self._turn, text)
        self._turn.trace.note(steps.ScreenOut(passed=True))

    def unsupported(self, reading: ReadReply) -> Unsupported:
        """What it states that neither its passages nor the conversation has."""
        passages = self._asking.passages
        used = passages_used(reading.text, reading.cited, passages)
        if not (used or (passages and is_strict(self._turn))):
            return Unsupported(claims=(), examples=())
        # Nearly always the cited passages settle it, and reading all the others takes much longer.
        for read in (used, tuple(passages)):
            cited = [read.index(each) for each in used]
            if not (found := self._evidence(read).unsupported(reading.text, cited=cited)):
                break
        return found

    def _evidence(self, passages: tuple[Passage, ...]) -> Evidence:
        if passages not in self._read_already:
            self._read_already[passages] = Evidence(
                [f"{each.title}\n{each.text}" for each in passages],
                conversation=(own_knowledge(self._turn), *self._known),
                message=self._turn.text,
            )
        return self._read_already[passages]

    async def _stream(self, model: ChatModel) -> ChatReply:
        guard, released, written, reply = StreamGuard(self._filter), "", "", None
        async with aclosing(batches(model.stream(self._asking.request))) as arrivals:
            async for batch in arrivals:
                if isinstance(batch[-1], ChatReply):
                    reply = batch[-1]  # It is screened whole, and needs no further draft.
                    continue
                piece = "".join(each for each in batch if isinstance(each, str))
                written += piece
                passed = await off_loop(self._turn, guard.feed, piece)
                if guard.flag:
                    raise Withheld(guard.flag.detail, written)
                if passed:
                    released += passed
                    await self._show(released)
        if reply is None:
            raise EmptyReply("The model's stream ended without a reply.")
        return reply

    async def _show(self, released: str) -> None:
        reading = self._read(released)
        text = reading.text
        if reading.gave_up or len(text) - len(self._shown) < (_GRADED_PIECE if self._strict else 1):
            return
        if (self._until_cited and not reading.cited) or self.unsupported(reading).claims:
            return
        # Taking a marker out may have joined two harmless halves.
        if text != released.strip() and await self._flag(text):
            return
        await grade(self._turn, text)
        if not self._shown:
            self._turn.output.emit(Begin(speaker=speaker_of(self._turn.speaker)))
        self._turn.output.emit(
            Text(text.removeprefix(self._shown)) if text.startswith(self._shown) else Replace(text)
        )
        self._shown = text

    async def _flag(self, text: str) -> Flag | None:
        return await off_loop(self._turn, self._filter.check, text)

    def _read(self, raw: str) -> ReadReply:
        colleagues = (each for each in self._turn.cast.values() if each.id != self._turn.speaker.id)
        names = [name for each in colleagues for name in (each.id, each.name)]
        in_scene = bool(self._turn.job.scene)
        if in_scene:  # Models copy the names that they see in front of the members' lines.
            raw = re.sub(rf"\A\s*\**{re.escape(self._turn.speaker.name)}(?::\*\*|\**:)\s*", "", raw)
        reading = read_reply(raw, cites=bool(self._asking.passages), colleagues=names, promising=not in_scene)
        # A persona without documents may well not know something, and say so in its own words.
        return (
            reading
            if self._turn.has_documents
            else replace(reading, gave_up=reading.gave_up and not reading.text)
        )
