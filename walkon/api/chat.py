"""The Python API: one conversation."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar, overload

from pydantic import BaseModel

from bots.admission.admit import is_story, new_job
from bots.chat.inbound import Member, Message, Place
from bots.chat.outbound import Button
from bots.conversation.buttons import CueButton
from bots.conversation.job import Job
from bots.model.errors import BadJson
from bots.runtime.core import Core
from bots.turn.agent.consulting import consult, equip, speakers_consultation
from bots.turn.agent.specialist_tools import Ask
from bots.turn.agent.tree import keeping_tree
from bots.turn.direct import play
from bots.turn.run import begin_turn
from bots.turn.saving import after_turn, save_conversation
from bots.turn.turn import Turn
from personas.cast import Cast
from personas.faults import suggest
from personas.schema import Persona
from storage.consultations import Inherit
from walkon.api.json_reply import Schema, container_of, json_schema, reply_as_json, typed
from walkon.api.reply import Reply
from walkon.api.retry import Retry, retrying

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

# Calling a person and voting need a platform.
_PRESSABLE = ("choose", "make_primary", "back", "confirm", "decline")


def find_persona(cast: Cast, name: str) -> Persona:
    if persona := cast.find(name):
        return persona
    raise ValueError(f"There is no persona `{name}`. {suggest(name, set(cast))}")


class Chat:
    """Made by `Bot.chat`."""

    def __init__(
        self,
        core: Core,
        host: str | None,
        place: Place,
        member: Member,
        lock: asyncio.Lock,
        retry: Retry | None,
    ) -> None:
        """No `host`: the conversation's primary, else the default persona."""
        self._core, self._host, self._place, self._member = core, host, place, member
        self._lock, self._retry = lock, retry
        self._buttons: dict[str, Job] = {}

    async def say(self, text: str) -> Reply:
        """One whole turn, as in a channel."""
        async with self._lock:
            return await self._play(await self._job(_not_blank(text)))

    async def press(self, label: str) -> Reply:
        """One of the last reply's `buttons`."""
        async with self._lock:
            if label not in self._buttons:
                raise ValueError(f"The last reply has no button {label!r}. It has: {list(self._buttons)}.")
            job, self._buttons = self._buttons[label], {}
            return await self._play(job)

    async def ask_specialist(
        self, specialist: str, prompt: str, *, conversation: str | None = None, inherit: Inherit = "tools"
    ) -> Reply:
        """What a model does with `ask`. Any persona of the cast may be named."""
        ask = Ask(agent=specialist, prompt=prompt, conversation=conversation, inherit=inherit)
        async with self._lock:
            turn = await self._turn("")
            persona = find_persona(turn.cast, specialist)
            root = speakers_consultation(turn)
            await equip(root)
            async with keeping_tree(turn):
                result = await consult(root, ask.request(persona))
            return Reply(
                text=result.text,
                persona=persona.id,
                outcome="unknown" if result.failed else "answered",
                notes=tuple(turn.output.notes),
                files=tuple(turn.output.files),
                buttons=self._offer(turn, turn.output.offers),
                private=turn.private,
            )

    @overload
    async def json(self, prompt: str, *, schema: type[M]) -> M: ...
    @overload
    async def json(self, prompt: str, *, schema: Mapping[str, Any] | None = None) -> Any: ...
    async def json(self, prompt: str, *, schema: Schema | None = None) -> Any:
        """It sees the conversation and the persona's documents, and adds nothing to the conversation."""
        return await self._json(prompt, json_schema(schema), lambda value: typed(value, schema))

    async def iter_list(self, prompt: str, *, schema: Schema | None = None) -> AsyncIterator[Any]:
        """The elements of a list. `schema` is that of one element."""
        whole = container_of(schema, "array", "items")
        for element in await self._json(prompt, whole, lambda found: [typed(each, schema) for each in found]):
            yield element

    async def iter_dict(self, prompt: str, *, schema: Schema | None = None) -> AsyncIterator[tuple[str, Any]]:
        """The keys and values of a dictionary. `schema` is that of one value."""
        whole = container_of(schema, "object", "additionalProperties")
        pairs = await self._json(
            prompt, whole, lambda found: [(key, typed(found[key], schema)) for key in found]
        )
        for pair in pairs:
            yield pair

    async def _json(self, prompt: str, schema: dict[str, Any], convert: Callable[[Any], T]) -> T:
        turn = await self._turn(_not_blank(prompt))

        async def attempt() -> T:
            return convert(await reply_as_json(turn, schema))

        return await retrying(attempt, self._retry, BadJson)

    async def _job(self, text: str) -> Job:
        message = Message(
            id=uuid.uuid4().hex, place=self._place, author=self._member, text=text, sent_at=time.time()
        )
        workspace = await self._core.directory.get(self._place.workspace)
        story = is_story(workspace, message, self._host)
        job = new_job(message, workspace.settings, "a script asked", story=story)
        return replace(job, persona=self._host, alone=True)

    async def _turn(self, text: str) -> Turn:
        """One that has recalled the conversation, and gone no further."""
        turn = await begin_turn(self._core, await self._job(text), emit=lambda _event: None)
        primary = turn.cast.get(self._host or turn.state.primary or "") or turn.host
        turn.stage.host = turn.stage.speaker = primary
        return turn

    async def _play(self, job: Job) -> Reply:
        played = await play(self._core, job)
        turn, answer, posts = played.turn, played.answer, played.posts
        labels = self._offer(turn, [button for post in posts for button in post.buttons])
        turn.output.buttons.clear()
        self._host = self._host and turn.host.id  # A guest may have been made primary.
        async with self._core.database.write() as connection:
            await save_conversation(connection, turn)
        after_turn(turn)
        return Reply(
            text=answer.text,
            persona=turn.speaker.id,
            outcome=answer.outcome,
            sources=answer.sources,
            suggestions=played.suggestions,
            notes=tuple(note for post in posts for note in post.notes),
            files=tuple(turn.output.files),
            buttons=labels,
            support=turn.output.supported,
            private=turn.private,
        )

    def _offer(self, turn: Turn, buttons: list[Button]) -> tuple[str, ...]:
        cues = {row.id: cue for row, cue in CueButton.among(turn.output.buttons) if cue.cue in _PRESSABLE}
        self._buttons = {
            button.label: replace(cue.job, cue=cue.pressed(button.id, self._member))
            for button in buttons
            if (cue := cues.get(button.id))
        }
        return tuple(self._buttons)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("The text is empty.")
    return text
