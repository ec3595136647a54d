"""What the stages of one turn share."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Literal

from bots.chat.outbound import Button, File, Speaker
from bots.conversation.buttons import new_button
from bots.conversation.events import Event
from bots.conversation.job import Job
from bots.conversation.state import Part, State
from bots.conversation.trace import Trace
from bots.encoders.embedder import EncoderError, Vector
from bots.knowledge.limits import Limits
from bots.model.chat import ChatModel
from bots.runtime.core import Core
from bots.runtime.spend import Spend
from bots.runtime.workspace import Workspace
from bots.safety.verdict import Verdict
from bots.turn.tool_state import ToolState
from bots.util import codec
from personas.schema import Persona
from storage.buttons import StoredButton
from storage.conversations import Conversation
from storage.history import StoredLine
from storage.tables import Connection, Json

Write = Callable[[Connection], Awaitable[None]]


class Turn:
    def __init__(
        self,
        core: Core,
        workspace: Workspace,
        job: Job,
        *,
        emit: Callable[[Event], None],
        inbox_id: int | None = None,
        live: bool = False,
        stale: bool = False,
    ) -> None:
        """`live`: someone watches the text as it is written. No `inbox_id`: it is never run again."""
        self.core, self.workspace, self.job = core, workspace, job
        self.emit, self.inbox_id, self.live, self.stale = emit, inbox_id, live, stale
        self.now = time.time()
        self.member, self.place = job.message.author, job.message.place

        self.snapshot = workspace.snapshot
        self.settings, self.cast = workspace.settings, workspace.cast
        self.shelf = self.snapshot.library.shelf
        self.phrasebook = self.snapshot.phrasebook
        self.reader = workspace.reader(self.place, self.member)
        self.trace = Trace()
        self.tool_state = ToolState()
        self.spend = Spend(core.database, workspace, self.member.id)

        # Set by `recall`.
        self.conversation = Conversation(key=job.conversation, workspace=workspace.id)
        self.state = State()
        self.history: list[StoredLine] = []
        self.text = job.message.text
        """The message with its attachments."""
        self.borrowed = False
        """The message is a bare mention or a nudge, and `text` is the question that came before it."""
        self.vector: Vector | None = None
        self.masked = job.masked
        self.anonymous = False
        """A script asks for nobody in particular, so nothing is remembered of the member."""

        # Set by the stages.
        self.host = self.speaker = self.cast.default
        self.heard_by: list[str] = []
        """Who has had this message. Nobody gets it twice, so handoffs cannot bounce."""
        self.entrance: Literal["first", "again"] | None = None
        """How the guest came on in this turn, if one did."""
        self.verdict = Verdict()
        self.nobodys_job = False
        self.runner_up: str | None = None
        """The colleague whom the router liked best, though not enough."""
        self.limits = Limits()
        """Of all that the reply may rest on."""
        self.confided = False
        """A private persona has had a hand in the reply."""

        # What goes out with the reply, and what is stored with it.
        self.notes: list[str] = []
        self.supported = False
        """The support line goes with the reply, or after it."""
        self.files: list[File] = []
        self.offers: list[Button] = []
        """Buttons that wait for the member, such as a tool's confirmation."""
        self.afterwards: list[Event] = []
        """Messages for the staff."""
        self.new_lines: list[StoredLine] = []
        """Read from the thread."""
        self.exchange: list[StoredLine] = []
        self.buttons: list[StoredButton] = []
        self.writes: list[Write] = []
        self.changes: dict[str, object] = {}
        """To the conversation's row."""

    @property
    def part(self) -> Part:
        return self.state.members.setdefault(self.member.id, Part())

    @property
    def private(self) -> bool:
        return self.speaker.private or self.confided or bool(self.limits.roles)

    @property
    def goes_by_dm(self) -> bool:
        return self.private and not self.job.alone

    @property
    def was_asked(self) -> bool:
        return self.part.asked

    @property
    def has_documents(self) -> bool:
        return self.shelf.has_documents(self.speaker.id, self.workspace.id)

    def take_on(self, stored_limits: Json | None, *, private: bool) -> bool:
        """The reply is to rest on a stored text. False if the asker may not see that here."""
        limits = codec.load(Limits, stored_limits or {})
        if allowed := limits.allows(self.reader):
            self.limits |= limits
            self.confided |= private
        return allowed

    def model(self, persona: Persona, name: str | None = None) -> ChatModel | None:
        """The persona's model, or the named one, with each call counted against the budgets."""
        model = self.snapshot.models.get(name or persona.model)
        return model and self.spend.metered(model, persona.id)

    def checker(self) -> ChatModel | None:
        """The model that checks for a speaker in strict mode."""
        return (
            self.model(self.speaker, self.settings.safety.model) if self.speaker.safety == "strict" else None
        )

    async def embed(self, text: str) -> Vector | None:
        embedder = self.snapshot.embedder
        try:
            return await embedder.embed_query(text) if embedder and text else None
        except EncoderError:
            return None

    def button(
        self, kind: str, label: str, data: Json | None = None, *, style: Literal["plain", "primary"] = "plain"
    ) -> Button:
        row = new_button(self.workspace.id, kind, data, member=self.member.id, message=self.job.message.id)
        self.buttons.append(row)
        return Button(id=row.id, label=label, style=style)

    def cue_button(
        self, cue: str, label: str, data: Json | None = None, *, style: Literal["plain", "primary"] = "plain"
    ) -> Button:
        """A button that brings this message up again in its conversation, with a cue."""
        job = replace(self.job, cue=None, masked=(), overheard=False, trial=False, refusal=None)
        row = {"cue": cue, "data": data or {}, "job": codec.dump(job), "private": self.private}
        return self.button("cue", label, row, style=style)

    def line(self, role: Literal["user", "assistant"], text: str) -> StoredLine:
        return StoredLine(
            conversation=self.job.conversation,
            workspace=self.workspace.id,
            role=role,
            member=self.member.id,
            name=self.member.name if role == "user" else self.speaker.name,
            persona=self.speaker.id if role == "assistant" else None,
            text=text,
            message=self.job.message.id,
            private=self.private,
            limits=codec.dump(self.limits) if self.limits and role == "assistant" else None,
            at=self.now,
        )

    def link(self) -> str:
        """To the message, where staff could follow it."""
        platform = self.core.platforms.get(self.place.platform)
        return (
            platform and not self.job.confidential and platform.link(self.place, self.job.message.id)
        ) or ""


def speaker_of(persona: Persona) -> Speaker:
    return Speaker(persona=persona.id, name=persona.name, avatar=persona.avatar)
