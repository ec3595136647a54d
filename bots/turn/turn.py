"""What the stages of one turn share."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

from bots.chat.inbound import PROGRAMS, Member, Place
from bots.chat.outbound import Button, ButtonStyle, Speaker
from bots.config.settings import Settings
from bots.conversation.buttons import CueButton, Payload
from bots.conversation.job import Job
from bots.conversation.state import Part, State
from bots.conversation.trace import Trace
from bots.encoders.embedder import Vector, vector_of
from bots.knowledge.limits import Reader
from bots.knowledge.shelf import Shelf
from bots.model.chat import ChatModel
from bots.model.types import PicturePart
from bots.runtime.core import Core
from bots.runtime.snapshot import Snapshot
from bots.runtime.spend import Spend
from bots.runtime.workspace import Workspace
from bots.safety.verdict import Verdict
from bots.turn.audience import Audience
from bots.turn.on_stage import OnStage
from bots.turn.output import Output
from bots.turn.tool_state import ToolState
from bots.util import codec
from bots.wording.phrasebook import Phrasebook
from personas.cast import Cast
from personas.schema import Persona
from storage.conversations import Conversation
from storage.history import StoredLine


@dataclass(frozen=True, kw_only=True)
class Turn:
    """All that is done about one message: what is given, and the few parts that change."""

    core: Core
    workspace: Workspace
    shelf: Shelf
    job: Job
    now: float
    inbox_id: int | None = None
    """None: it is never run again."""
    live: bool = False
    """Someone watches the text as it is written."""
    stale: bool = False
    anonymous: bool = False
    """A script asks for nobody in particular, so nothing is remembered of the member."""
    conversation: Conversation
    history: tuple[StoredLine, ...] = ()
    text: str
    """The message with its attachments."""
    pictures: tuple[PicturePart, ...] = ()
    """The message's, if some model can see. They are never stored."""
    clutter: tuple[str, ...] = ()
    """The parts of `text` that a screenshot shows around its error. They are screened, but not searched."""
    quoted: str = ""
    """The end of `text` that was forwarded or replied to, and so is not the member's own voice."""
    borrowed: bool = False
    """The message is a bare mention or a nudge, and `text` is the question that came before it."""

    stage: OnStage
    audience: Audience
    output: Output
    state: State
    """What the conversation remembers for the next turn."""
    spend: Spend
    trace: Trace = field(default_factory=Trace)
    tool_state: ToolState = field(default_factory=ToolState)

    def about(self, text: str, *, borrowed: bool) -> Self:
        """The same turn, answering other words than the message's."""
        return replace(self, text=text, borrowed=borrowed)

    @property
    def member(self) -> Member:
        return self.job.message.author

    @property
    def place(self) -> Place:
        return self.job.message.place

    @property
    def snapshot(self) -> Snapshot:
        return self.workspace.snapshot

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    @property
    def cast(self) -> Cast:
        return self.workspace.cast

    @property
    def phrasebook(self) -> Phrasebook:
        return self.snapshot.phrasebook

    @property
    def reader(self) -> Reader:
        return self.audience.asker

    @property
    def speaker(self) -> Persona:
        return self.stage.speaker

    @property
    def host(self) -> Persona:
        return self.stage.host

    @property
    def verdict(self) -> Verdict:
        return self.stage.verdict

    @property
    def part(self) -> Part:
        return self.state.members.setdefault(self.member.id, Part())

    @property
    def private(self) -> bool:
        return self.speaker.private or self.audience.asker_only

    @property
    def is_confidential(self) -> bool:
        """The reply is private, or the member asked where nobody else sees it."""
        return self.private or self.job.confidential

    @property
    def goes_by_dm(self) -> bool:
        return self.private and not self.job.alone

    @property
    def by_program(self) -> bool:
        """Asked through the API or MCP, where there are no buttons and the staff cannot follow."""
        return self.place.platform == PROGRAMS

    @property
    def was_asked(self) -> bool:
        return self.part.asked

    @property
    def has_documents(self) -> bool:
        return self.shelf.has_documents(self.speaker.id, self.workspace.id)

    def model(self, persona: Persona, name: str | None = None) -> ChatModel | None:
        """The persona's model, or the named one, with each call counted against the budgets."""
        model = self.snapshot.models.get(name or persona.model)
        return model and self.spend.metered(model, persona.id)

    @property
    def shown_pictures(self) -> tuple[PicturePart, ...]:
        """Those that go to the speaker's model."""
        return self.pictures if self.pictures and self.snapshot.models.sees(self.speaker.model) else ()

    def checker(self) -> ChatModel | None:
        """The model that checks for a speaker in strict mode."""
        return (
            self.model(self.speaker, self.settings.safety.model) if self.speaker.safety == "strict" else None
        )

    async def embed(self, text: str) -> Vector | None:
        return await vector_of(self.snapshot.embedder, text)

    def button(self, label: str, payload: Payload, *, style: ButtonStyle = "plain", id: str = "") -> Button:
        message, channel = self.job.message.id, self.place.channel
        row = payload.row(self.workspace.id, member=self.member.id, message=message, channel=channel, id=id)
        self.output.buttons.append(row)
        return Button(id=row.id, label=label, style=style)

    def cue_button(self, label: str, cue: Payload, *, style: ButtonStyle = "plain", id: str = "") -> Button:
        job = replace(self.job, cue=None, masked=(), overheard=False, trial=False, refusal=None)
        payload = CueButton(cue=cue.kind, data=codec.dump(cue), job=job, private=self.private)
        return self.button(label, payload, style=style, id=id)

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
            channel=self.place.channel,
            private=self.private,
            limits=self.audience.stored_limits if role == "assistant" else None,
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
