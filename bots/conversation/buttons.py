"""What each kind of button stands for. The platform holds only the id of its row.

bots/commands says what a press does. A cue is a press that queues in its conversation like a message,
and bots/turn/stages/buttons.py follows it.
"""

import secrets
import time
from dataclasses import dataclass, field
from typing import ClassVar, Self

from bots.chat.inbound import Attachment, Member
from bots.chat.outbound import Post, Source
from bots.conversation.job import Cue, Job
from bots.util import codec
from storage.buttons import StoredButton
from storage.tables import Json


def new_button_id() -> str:
    return secrets.token_urlsafe(12)


@dataclass(frozen=True, kw_only=True)
class Payload:
    """The data of a button's row, or of a cue. Only add fields with a default: old rows must load."""

    kind: ClassVar[str]

    @classmethod
    def of(cls, holder: StoredButton | Cue) -> Self:
        return codec.load(cls, holder.data)

    @classmethod
    def among(cls, rows: list[StoredButton]) -> list[tuple[StoredButton, Self]]:
        return [(row, cls.of(row)) for row in rows if row.kind == cls.kind]

    def row(
        self, workspace: str, *, member: str, message: str = "", channel: str = "", id: str = ""
    ) -> StoredButton:
        """It is erased with that member, and with that message of that channel."""
        return StoredButton(
            id=id or new_button_id(),
            workspace=workspace,
            kind=self.kind,
            data=codec.dump(self),
            member=member,
            message=message,
            channel=channel,
            created_at=time.time(),
        )


@dataclass(frozen=True, kw_only=True)
class Shown:
    """A passage as a button shows it."""

    title: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Reference:
    """Where a passage was. Who may see it is settled when it is offered."""

    document: str
    position: int
    title: str


@dataclass(frozen=True, kw_only=True)
class ShowPassages(Payload):
    """Shows passages in full."""

    kind = "passage"
    passages: tuple[Shown, ...]
    private: bool
    limits: Json | None = None
    """Of the reply that offered them."""


@dataclass(frozen=True, kw_only=True)
class Reveal(Payload):
    """Shows a private reply to a member whose DMs are closed."""

    kind = "reveal"
    post: Post
    limits: Json | None = None


@dataclass(frozen=True, kw_only=True)
class CastVote(Payload):
    """Helpful, or not."""

    kind = "vote"
    persona: str
    helpful: bool
    others: tuple[Reference, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SavePersona(Payload):
    """Saves a persona although tests fail."""

    kind = "save_persona"
    persona: str
    text: str
    based_on: str | None


@dataclass(frozen=True, kw_only=True)
class ChangeDocument(Payload):
    """Adds a file, or with none removes an upload, although tests fail."""

    kind = "change_document"
    persona: str
    name: str
    file: Attachment | None = None


@dataclass(frozen=True, kw_only=True)
class GiveReason(Payload):
    """Why an answer did not help."""

    kind = "reason"
    persona: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Resolve(Payload):
    """Closes a request for a person."""

    kind = "resolve"
    conversation: str


Asked = tuple[str, str]
"""A question's channel and message id."""


@dataclass(frozen=True, kw_only=True)
class MoreGaps(Payload):
    """The next page. It names what was listed, since dismissing or teaching moves the rest up."""

    kind = "gaps_more"
    listed: tuple[Asked, ...]


@dataclass(frozen=True, kw_only=True)
class DismissGap(Payload):
    """Takes a gap's questions off the list or, with `undo`, puts them back."""

    kind = "gap_dismiss"
    questions: tuple[Asked, ...]
    undo: bool = False


@dataclass(frozen=True, kw_only=True)
class ReviewSuggestion(Payload):
    """Opens a suggested answer in the form that approves it."""

    kind = "suggestion_review"
    id: int


@dataclass(frozen=True, kw_only=True)
class DismissSuggestion(Payload):
    """Drops a suggested answer."""

    kind = "suggestion_dismiss"
    id: int


@dataclass(frozen=True, kw_only=True)
class SettleOffer(Payload):
    """Posts an answer in the threads that asked for it, or declines to."""

    kind = "offer"
    id: str
    post: bool


@dataclass(frozen=True, kw_only=True)
class MarkSolved(Payload):
    """Accepts a reply as a thread's answer or, with no `answer`, asks which."""

    kind = "solved"
    channel: str
    thread: str
    answer: str = ""


@dataclass(frozen=True, kw_only=True)
class WithdrawSolved(Payload):
    """Takes a solved thread out of use."""

    kind = "solved_withdraw"
    channel: str
    thread: str


@dataclass(frozen=True, kw_only=True)
class ReadThreads(Payload):
    """Reads the history of the channels whose solved threads are kept."""

    kind = "threads_read"


@dataclass(frozen=True, kw_only=True)
class ChooseWorkspace(Payload):
    """Says which workspace a member's DMs are about."""

    kind = "home"
    workspace: str
    job: Job | None = None


@dataclass(frozen=True, kw_only=True)
class Alarm(Payload):
    """No button: it keeps what staff need to mark a stopped message as a false alarm."""

    kind = "alarm"
    fingerprints: list[Json]


@dataclass(frozen=True, kw_only=True)
class MarkFalseAlarm(Payload):
    """With `discreet`, nothing may tell whether the filter had a hand in the turn."""

    kind = "false_alarm"
    message: str
    channel: str = ""
    discreet: bool


@dataclass(frozen=True, kw_only=True)
class UnmarkFalseAlarm(Payload):
    """Takes that mark back."""

    kind = "false_alarm_undo"
    message: str
    digest: str


@dataclass(frozen=True, kw_only=True)
class UndoReset(Payload):
    """Brings conversations back."""

    kind = "restore"
    conversations: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ForgetMe(Payload):
    """Confirms a member's own erasure."""

    kind = "forget_me"


@dataclass(frozen=True, kw_only=True)
class Forget(Payload):
    """Confirms another member's erasure."""

    kind = "forget"
    member: str


@dataclass(frozen=True, kw_only=True)
class StatsCsv(Payload):
    """The statistics as a file."""

    kind = "stats_csv"
    since: str


@dataclass(frozen=True, kw_only=True)
class AuditCsv(Payload):
    """The audit log as a file."""

    kind = "audit_csv"


@dataclass(frozen=True, kw_only=True)
class Choose(Payload):
    """A cue: this persona is to take the message."""

    kind = "choose"
    persona: str


@dataclass(frozen=True, kw_only=True)
class MakePrimary(Payload):
    """A cue: the guest becomes the host."""

    kind = "make_primary"
    persona: str


@dataclass(frozen=True, kw_only=True)
class Back(Payload):
    """A cue: the guest leaves."""

    kind = "back"


@dataclass(frozen=True, kw_only=True)
class Escalate(Payload):
    """A cue: call a person."""

    kind = "escalate"
    persona: str
    private: bool


@dataclass(frozen=True, kw_only=True)
class PostDraft(Payload):
    """A cue: post a trial's draft."""

    kind = "post_draft"
    persona: str
    text: str
    sources: tuple[Source, ...]


@dataclass(frozen=True, kw_only=True)
class ComeBack(Payload):
    """A cue: give this answer to a question that had none."""

    kind = "come_back"
    speaker: str
    text: str
    answer: int | None = None
    """The approved answer that it is."""
    passages: tuple[tuple[str, str], ...] = ()
    """Or else the document and digest of each passage that it quotes."""


@dataclass(frozen=True, kw_only=True)
class Confirm(Payload):
    """A cue: run a tool call that waits for the asker."""

    kind = "confirm"
    call: str
    persona: str
    owner: str | None
    tool: str
    arguments: Json
    limits: Json
    private: bool
    offered_at: float
    inbox_id: int | None
    buttons: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Decline(Confirm):
    """A cue: drop that call."""

    kind = "decline"


@dataclass(frozen=True, kw_only=True)
class CueButton(Payload):
    """Brings a message up again in its conversation, with a cue."""

    kind = "cue"
    cue: str
    data: Json = field(default_factory=dict)
    job: Job
    private: bool

    def pressed(self, button: str, by: Member) -> Cue:
        return Cue(kind=self.cue, button=button, by=by, data=self.data)
