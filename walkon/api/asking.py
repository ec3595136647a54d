"""Turns and searches for scripts: the whole core, with no rate limit and no statistics."""

import time
import uuid
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from bots.admission.admit import is_story, new_job
from bots.chat.inbound import Member, Message, Place
from bots.knowledge.search.findings import Hit, Said
from bots.runtime.core import Core
from bots.runtime.workspace import Workspace
from bots.turn.agent.retrieving import HISTORY_LINES
from bots.turn.direct import Played, play
from personas.faults import suggest
from personas.fields import OneOrMore
from personas.schema import Persona
from storage.text import storable_within

_NOBODY = "you"


class BadQuestion(ValueError):
    """Its text names what is wrong."""


class Earlier(BaseModel):
    """A line of a conversation that a caller supplies."""

    role: Literal["user", "assistant"]
    text: str


class Question(BaseModel):
    """One line of `--jsonl` input."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: str = Field(pattern=r"\S")
    persona: str | None = None
    history: tuple[Earlier, ...] = ()
    conversation: str | None = None
    user: str = _NOBODY
    workspace: str = "terminal"
    channel: str = "terminal"
    roles: OneOrMore[str] = ()

    @model_validator(mode="before")
    @classmethod
    def _storable(cls, given: object) -> object:
        """A null counts as left out."""
        if isinstance(given, dict):
            given = {key: value for key, value in given.items() if value is not None or key == "text"}
        return storable_within(given)

    def after(self, last: "Question | None") -> "Question":
        """As the next line of that one's conversation."""
        if last is None:
            return self
        history = (*last.history, Earlier(role="user", text=last.text), *self.history)[-HISTORY_LINES:]
        return self.model_copy(update={"history": history, "persona": self.persona or last.persona})

    @property
    def place(self) -> Place:
        return Place(
            platform="script", workspace=self.workspace, channel=self.channel, thread=self.conversation
        )

    @property
    def member(self) -> Member:
        return Member(id=self.user, name=self.user, roles=self.roles)

    @property
    def said(self) -> list[Said]:
        return [Said(role=earlier.role, text=earlier.text) for earlier in self.history]


async def ask(core: Core, question: Question) -> Played:
    """A named conversation is stored, and can be continued by a later run."""
    workspace = await core.directory.get(question.workspace)
    message_id = uuid.uuid4().hex
    place = replace(question.place, thread=question.conversation or message_id)
    message = Message(
        id=message_id, place=place, author=question.member, text=question.text, sent_at=time.time()
    )
    persona = _persona(workspace, question).id if question.persona else None
    story = is_story(workspace, message, persona)
    job = replace(new_job(message, workspace.settings, "a script asked", story=story), persona=persona)
    anonymous = question.user == _NOBODY and not question.conversation
    played = await play(
        core, job, history=question.said, keeps_tree=bool(question.conversation), anonymous=anonymous
    )
    if question.conversation:
        from bots.turn.saving import after_turn, save_conversation

        played.turn.output.buttons.clear()  # Nobody could press them.
        async with core.database.write() as connection:
            await save_conversation(connection, played.turn)
        after_turn(played.turn)
    return played


async def search(core: Core, question: Question) -> tuple[Hit, ...]:
    from bots.admin import documents
    from bots.admin.actor import Actor

    workspace = await core.directory.get(question.workspace)
    operator = Actor(
        core=core, workspace=workspace, member=question.member, place=question.place, is_operator=True
    )
    history = question.said[-HISTORY_LINES:]
    return (
        await documents.search(operator, _persona(workspace, question), question.text, history=history)
    ).hits


def _persona(workspace: Workspace, question: Question) -> Persona:
    if not question.persona:
        return workspace.persona_of(question.place)
    if persona := workspace.cast.find(question.persona):
        return persona
    raise BadQuestion(
        f"There is no persona `{question.persona}`. {suggest(question.persona, set(workspace.cast))}"
    )
