"""One model call, shown sentence by sentence as each passes the outgoing filter."""

from collections.abc import Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial

from bots.conversation import trace as steps
from bots.conversation.events import Begin, Text
from bots.knowledge.passage import Passage
from bots.model.batching import batches
from bots.model.chat import ChatModel
from bots.model.errors import EmptyReply
from bots.model.types import ChatReply
from bots.model.written_calls import UNREAD_CALL
from bots.safety.streaming import StreamGuard
from bots.turn.agent.checking import Withheld, grade, off_loop, outgoing_filter, texts_of
from bots.turn.agent.claims import Evidence, Unsupported
from bots.turn.agent.grounding import is_strict, own_knowledge, passages_used
from bots.turn.agent.prompting import Asking
from bots.turn.agent.reading_replies import DraftReader, ReadReply, looks_ahead, open_fence, read_reply
from bots.turn.turn import Turn, speaker_of

# In strict mode, how much new text is worth a call to the checking model.
_GRADED_PIECE = 400
# A draft in doubt is checked whole again only once it has grown by this factor, which keeps the cost linear.
_GROWTH = 1.25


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
        colleagues = (each for each in turn.cast.values() if each.id != turn.speaker.id)
        self._colleagues = [name for each in colleagues for name in (each.id, each.name)]
        self._shown = ""
        self._fence = ""
        """Of the code block in which the shown text ends."""
        self._drawn_on: tuple[Passage, ...] = ()
        self._in_doubt, self._next_whole_check = False, 0.0
        self._read_already: dict[tuple[Passage, ...], Evidence] = {}

    async def write(self, model: ChatModel) -> Written:
        reply = await self._stream(model) if self._live else await model.complete(self._asking.request)
        reading = self._read(reply.text)
        if reply.finish_reason == UNREAD_CALL and looks_ahead(reading.text) and not reading.cited:
            raise EmptyReply(f"{reply.model} wrote a tool call that cannot be run, and no answer.")
        return Written(reply=reply, reading=reading)

    async def screen(self, text: str) -> None:
        """Raises Withheld unless the complete text may be posted."""
        if flag := await off_loop(self._turn, self._filter.check, text):
            raise Withheld(flag.detail, text)
        if text != self._shown:
            await grade(self._turn, text)
        self._turn.trace.note(steps.ScreenOut(passed=True))

    def unsupported(self, reading: ReadReply) -> Unsupported:
        """What it states that neither its passages nor the conversation has."""
        return self._unsupported(reading.text, self._used(reading.text, reading.cited))

    def _used(self, text: str, cited: Iterable[int]) -> tuple[Passage, ...]:
        return passages_used(text, tuple(cited), self._asking.passages)

    def _unsupported(self, text: str, used: tuple[Passage, ...]) -> Unsupported:
        passages = self._asking.passages
        if not (used or (passages and is_strict(self._turn))):
            return Unsupported(claims=(), examples=())
        # Nearly always the cited passages settle it, and reading all the others takes much longer.
        for read in (used, tuple(passages)):
            cited = [read.index(each) for each in used]
            if not (found := self._evidence(read).unsupported(text, cited=cited)):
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
        draft = DraftReader(
            cites=bool(self._asking.passages),
            colleagues=self._colleagues,
            promising=not self._turn.job.scene,
            speaker=self._turn.speaker.name,
        )
        # The guard reads the text without its markers, since taking one out may join two harmless halves.
        guard, unshown, written, reply = StreamGuard(self._filter), "", list[str](), None
        async with aclosing(batches(model.stream(self._asking.request))) as arrivals:
            async for batch in arrivals:
                if isinstance(batch[-1], ChatReply):
                    reply = batch[-1]  # It is screened whole, and needs no further draft.
                    continue
                written.append("".join(each for each in batch if isinstance(each, str)))
                if not (sentences := draft.feed(written[-1])):
                    continue
                screen = partial(guard.feed, ends=not sentences[-1].isascii())
                passed = await off_loop(self._turn, screen, sentences)
                if guard.flag:
                    raise Withheld(guard.flag.detail, "".join(written))
                # A citation after the full stop leaves the space before it behind.
                unshown = ("" if unshown == " " and passed.startswith("\n") else unshown) + passed
                if passed.strip() and await self._show(unshown.rstrip(), draft):
                    unshown = unshown[len(unshown.rstrip()) :]
        if reply is None:
            raise EmptyReply("The model's stream ended without a reply.")
        return reply

    async def _show(self, fresh: str, draft: DraftReader) -> bool:
        """Adds it to the draft, or returns False if it must wait."""
        fresh = fresh if self._shown else fresh.lstrip()
        gave_up = draft.gave_up if self._turn.has_documents else draft.has_no_answer
        if gave_up or (self._strict and len(fresh) < _GRADED_PIECE):
            return False
        if (self._until_cited and not draft.cited) or not self._is_supported(fresh, draft):
            return False
        await grade(self._turn, self._shown + fresh)
        if not self._shown:
            self._turn.output.emit(Begin(speaker=speaker_of(self._turn.speaker)))
        self._turn.output.emit(Text(fresh))
        self._shown, self._fence = self._shown + fresh, open_fence(self._fence + fresh)
        return True

    def _is_supported(self, fresh: str, draft: DraftReader) -> bool:
        """Most sentences pass by themselves. A sum, say, needs those before it."""
        if not self._in_doubt:
            used = self._used(fresh, draft.cited)
            self._drawn_on = used if draft.cited else tuple(dict.fromkeys((*self._drawn_on, *used)))
            self._in_doubt = bool(self._unsupported(self._fence + fresh, self._drawn_on).claims)
        if self._in_doubt and len(self._shown) + len(fresh) >= self._next_whole_check:
            whole = self._shown + fresh
            self._next_whole_check = len(whole) * _GROWTH
            self._in_doubt = bool(self._unsupported(whole, self._used(whole, draft.cited)).claims)
        return not self._in_doubt

    def _read(self, raw: str) -> ReadReply:
        reading = read_reply(
            raw,
            cites=bool(self._asking.passages),
            colleagues=self._colleagues,
            promising=not self._turn.job.scene,
            speaker=self._turn.speaker.name,
        )
        # A persona without documents may well not know something, and say so in its own words.
        return (
            reading
            if self._turn.has_documents
            else replace(reading, gave_up=reading.gave_up and not reading.text)
        )
