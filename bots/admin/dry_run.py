"""Turns that leave no mark: no chat model, no tool, nothing stored, and members' turns go first."""

import asyncio
import copy
import time
import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bots.admission.admit import is_story, new_job
from bots.chat.inbound import Member, Message, Place
from bots.conversation.events import Reply
from bots.conversation.state import State
from bots.encoders.embedder import Vector, unsaved
from bots.knowledge.search.finder import Finder, Findings
from bots.knowledge.search.models import Meanings
from bots.knowledge.search.models import Models as Encoders
from bots.knowledge.shelf import Shelf
from bots.model.catalog import Models
from bots.runtime.core import Core
from bots.runtime.spend import Spend
from bots.runtime.workspace import Workspace
from bots.turn.audience import Audience
from bots.turn.direct import Played
from bots.turn.on_stage import OnStage
from bots.turn.output import Output
from bots.turn.run import take_turn
from bots.turn.stages.recalling import settle_question
from bots.turn.turn import Turn
from personas.cast import Cast
from storage.conversations import Conversation
from storage.history import StoredLine

_LONGEST_PAUSE_SECONDS = 3.0
_LOOK_SECONDS = 0.01
# With less than this share of a processor for this long, the turns in hand are waiting for a model or a tool.
_IDLE_SHARE, _IDLE_SECONDS = 0.05, 0.1
_EMBEDDED_AT_ONCE = 3
_MOST_VECTORS = 20_000


class Pacer:
    """Pauses work while members' turns need the processor, but never so long that a busy bot stops it."""

    def __init__(self, core: Core) -> None:
        self._in_hand = core.in_hand
        self._waited_out: set[int] = set()
        self._seconds_left = _LONGEST_PAUSE_SECONDS

    async def next_step(self) -> None:
        self._seconds_left = _LONGEST_PAUSE_SECONDS
        await self.give_way()

    async def give_way(self) -> None:
        await asyncio.sleep(0)
        while self._seconds_left > 0 and not self._in_hand <= self._waited_out:
            turns, began, worked = set(self._in_hand), time.monotonic(), time.process_time()
            while time.monotonic() - began < _IDLE_SECONDS:
                await asyncio.sleep(_LOOK_SECONDS)
                if self._in_hand <= self._waited_out:
                    break
            seconds = time.monotonic() - began
            self._seconds_left -= seconds
            if self._seconds_left <= 0 or time.process_time() - worked < _IDLE_SHARE * seconds:
                self._waited_out = turns


class _PacedEncoders(Encoders):
    """A search's encoders, which give way between passages and read none twice."""

    def __init__(self, encoders: Encoders, pacer: Pacer) -> None:
        vars(self).update(vars(encoders))
        self._pacer = pacer
        self._judged: dict[tuple[str, str, str], list[float]] = {}
        # The embedder's own memory is too short for a few hundred searches.
        self._vectors: dict[str, Vector] = {}

    async def meanings(
        self, texts: Sequence[str], language: str, width: int | None = None
    ) -> Meanings | None:
        vectors = {text: self._vectors[text] for text in texts if text in self._vectors}
        new = [text for text in texts if text not in vectors] or list(texts[:1])
        meanings = None
        # A member's message waits for the embedder until the batch before it is done.
        for start in range(0, len(new), _EMBEDDED_AT_ONCE):
            await self._pacer.give_way()
            meanings = await super().meanings(new[start : start + _EMBEDDED_AT_ONCE], language, width)
            if meanings is None:
                return None
            vectors |= meanings.vectors
        if len(self._vectors) < _MOST_VECTORS:
            self._vectors |= vectors
        return meanings and replace(meanings, vectors=vectors)

    async def judge(self, question: str, texts: Sequence[str], language: str) -> list[float]:
        for text in texts:
            if not self._judged.get((question, text, language)):
                await self._pacer.give_way()
                self._judged[question, text, language] = await super().judge(question, [text], language)
        judgements = [each for text in texts for each in self._judged[question, text, language]]
        return judgements if len(judgements) == len(texts) else []


class _FindsNothing(Finder):
    async def find(self, *_: Any, **__: Any) -> Findings:
        return Findings()


class DryRun:
    """A workspace as it is, or as it would be, that answers with routing and search alone."""

    def __init__(self, core: Core, workspace: Workspace) -> None:
        self.core = core
        self.pacer = Pacer(core)
        finder = copy.copy(workspace.snapshot.finder)
        finder.models = _PacedEncoders(finder.models, self.pacer)
        snapshot = replace(workspace.snapshot, models=Models(None, {}), finder=finder)
        self.workspace = replace(workspace, snapshot=snapshot, cast=_without_functions(workspace.cast))
        self.shelf = snapshot.library.shelf

    def under(self, workspace: Workspace, shelf: Shelf) -> "DryRun":
        """With another cast or other documents. What either has judged, both know."""
        other = copy.copy(self)
        cast = _without_functions(workspace.cast)
        other.workspace, other.shelf = replace(workspace, snapshot=self.workspace.snapshot, cast=cast), shelf
        return other

    def without_search(self) -> "DryRun":
        """Far quicker. A turn still tells who gets the message, and whose documents would be searched."""
        other = copy.copy(self)
        snapshot = replace(self.workspace.snapshot, finder=_FindsNothing(None, None))
        other.workspace = replace(self.workspace, snapshot=snapshot)
        return other


def _without_functions(cast: Cast) -> Cast:
    """Besides a chat model, only a persona's `ask` function runs code or calls tools."""
    return cast.with_personas(persona.model_copy(update={"ask": None}) for persona in cast.values())


class DryConversation:
    """A conversation of a dry run, which is kept in memory."""

    def __init__(
        self,
        run: DryRun,
        member: Member,
        channel: str,
        *,
        state: State,
        history: Sequence[StoredLine] = (),
        overheard: bool = False,
    ) -> None:
        self._run = run
        self._member = member
        # No adapter has this platform, so nothing can be read from one or sent to one.
        self._place = Place(platform="script", workspace=run.workspace.id, channel=channel, thread="dry")
        self._state = state
        self._history = tuple(history)
        self._overheard = overheard

    async def say(self, text: str) -> Played:
        run, workspace, reply = self._run, self._run.workspace, Reply()
        await run.pacer.next_step()
        now = time.time()
        message = Message(id=uuid.uuid4().hex, place=self._place, author=self._member, text=text, sent_at=now)
        story = is_story(workspace, message, self._state.primary)
        job = new_job(message, workspace.settings, "a dry run asked", story=story)
        host = workspace.persona_of(self._place)
        audience = Audience(workspace.reader(self._place, self._member))
        turn = Turn(
            core=run.core,
            workspace=workspace,
            shelf=run.shelf,
            job=replace(job, alone=True, overheard=self._overheard),
            now=now,
            anonymous=True,
            conversation=Conversation(key=job.conversation, workspace=workspace.id),
            history=tuple(line for line in self._history if audience.take_on(line.limits, private=False)),
            text=job.message.text,
            stage=OnStage(host=host, speaker=host),
            audience=audience,
            output=Output(emit=reply.apply, masked=job.masked),
            state=self._state,
            spend=Spend(run.core.database, workspace, self._member.id),
        )
        turn.part.at = now
        with unsaved():
            turn = settle_question(turn)
            answer = await take_turn(turn)
        self._history += tuple(turn.output.exchange)
        return Played(turn=turn, answer=answer, reply=reply)
