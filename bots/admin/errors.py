"""Why an action was refused. Nothing has changed when one of these is raised, unless it says so."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from personas.faults import Fault
from storage.faq import FaqEntry

if TYPE_CHECKING:
    from bots.admin.preview import Tested


class AdminError(Exception):
    """Its fields are the facts. `typed` is the actor's own text, and `hint` suggests a fix.

    A field with `repr=False` is for the caller to use, and is no part of the line.
    """

    @property
    def line(self) -> str:
        """The name of the built-in line that words it: `no_such_persona` for NoSuchPersona."""
        return re.sub(r"(?<=.)([A-Z])", r"_\1", type(self).__name__).lower()


class OnlyAdmins(AdminError):
    """The actor is no admin."""


class OnlyStaff(AdminError):
    """The actor is neither staff nor an admin."""


class ResetNotYours(AdminError):
    """The conversation is another member's."""


class ForgetLeftAtProvider(AdminError):
    """The member is erased here, but the model's provider has yet to delete the responses that it stored."""


class ResetNothing(AdminError):
    """There is no conversation to reset."""


@dataclass
class NoSuchPersona(AdminError):
    """No persona has that id or name."""

    typed: str
    hint: str


class NotAChannel(AdminError):
    """It was asked in a DM, and is about a channel."""


@dataclass
class CannotAnswerThere(AdminError):
    """The bot lacks a permission in the channel."""

    channel: str
    faults: Sequence[str]


class TrialNeedsStaff(AdminError):
    """A trial's drafts would have nowhere to go."""


class NobodyToNotify(AdminError):
    """No staff are named."""


class PausedEverywhere(AdminError):
    """One channel cannot be resumed while all are paused."""


class SharedStaffChannel(AdminError):
    """The staff channel would be open to outsiders."""


@dataclass
class CannotPostThere(AdminError):
    """The bot lacks a permission in the staff channel."""

    faults: Sequence[str]


@dataclass
class AboveTheCeiling(AdminError):
    """The operator's budget may only be lowered."""

    budget: str
    most: float


@dataclass
class DocumentNotAdded(AdminError):
    """The file could not be read."""

    document: str
    cause: str


@dataclass
class DocumentNotReplaced(AdminError):
    """The file could not be read, and its earlier version stays."""

    document: str
    cause: str


@dataclass
class DocumentOfTheFolder(AdminError):
    """Only uploads can be removed."""

    document: str


@dataclass
class NoSuchUpload(AdminError):
    """The persona has no upload of that name."""

    document: str
    persona: str
    hint: str


@dataclass
class NotAnAddress(AdminError):
    """Only an http or https address can be added."""

    typed: str


class AddressHasSecret(AdminError):
    """Citations would show it to every member."""


@dataclass
class TooManyAddresses(AdminError):
    """The workspace has as many as it may."""

    most: int


@dataclass
class AddressNotAdded(AdminError):
    """Nothing could be read from it. The attempt is in the audit log."""

    typed: str
    why: str
    """It may quote another server."""


@dataclass
class AddressOfTheFolder(AdminError):
    """Only an address from chat can be removed."""

    typed: str


@dataclass
class NoSuchAddress(AdminError):
    """The persona was not given that address in this workspace."""

    typed: str
    persona: str
    hint: str


@dataclass
class PersonaIdTaken(AdminError):
    """A persona has that id or name already."""

    persona_id: str


@dataclass
class BadPersonaId(AdminError):
    """It is no valid id."""

    typed: str


class EmptyPersona(AdminError):
    """There is no YAML."""


@dataclass
class InvalidPersona(AdminError):
    """The YAML has faults, or sets what only the folder may."""

    faults: Sequence[Fault]


@dataclass
class PersonaChanged(AdminError):
    """Someone else has changed it since the editor was opened."""

    persona_id: str
    theirs: str = field(repr=False)
    """Its YAML now. Empty if it has been removed."""
    version: str = field(repr=False)
    """Save with this as `based_on` to replace theirs."""


@dataclass
class FailingTests(AdminError):
    """Tests would fail after the change."""

    failing: "Sequence[Tested]" = field(repr=False)


class NoSuchVersion(AdminError):
    """The persona has no such version, or no longer."""


@dataclass
class PersonaOfTheFolder(AdminError):
    """It has no edits to remove."""

    persona_id: str


@dataclass
class NothingToRestore(AdminError):
    """The persona has no edit to undo."""

    persona_id: str


@dataclass
class PersonaHasDocuments(AdminError):
    """It would go, and leave its uploads behind."""

    persona_id: str


@dataclass
class NoSuchAnswer(AdminError):
    """No approved answer has that number."""

    typed: str


@dataclass
class AnswerRemoved(AdminError):
    """It was removed while it was being edited."""

    number: int


@dataclass
class AnswerChanged(AdminError):
    """Someone else saved it while it was being edited."""

    number: int
    theirs: FaqEntry = field(repr=False)
    """Approve a draft that is `based_on` its time to replace it."""


@dataclass
class QuestionTooLong(AdminError):
    """The question of an approved answer is too long."""

    most: int


@dataclass
class AnswerTooLong(AdminError):
    """An approved answer is too long."""

    most: int


class SuggestionGone(AdminError):
    """It has been approved, dismissed or erased, or is in a thread that the actor cannot read."""


class OfferGone(AdminError):
    """It has been posted or declined, its answer has changed, or it is not the actor's to see."""


class ThreadsNotKept(AdminError):
    """No `threads` source names the channel."""


class ThreadsUnreadable(AdminError):
    """The platform is not connected to this process, or its adapter cannot read whole threads."""


class ThreadIsPrivate(AdminError):
    """Not all who read its channel can read it."""


class ThreadHasNoQuestion(AdminError):
    """There is no thread, or its opening post is gone or is the bot's own."""


class ThreadNotYours(AdminError):
    """The actor neither opened it nor is staff."""


class ThreadSettledByStaff(AdminError):
    """The asker cannot overrule them."""


@dataclass
class ThreadTooLong(AdminError):
    """The reply is beyond the messages that are read."""

    most: int


class ThreadStopped(AdminError):
    """The incoming filter would stop its question or its answer."""


class ThreadOfTheForgotten(AdminError):
    """Its asker or the writer of its answer has asked to be forgotten."""


class NobodyHasAnswered(AdminError):
    """The thread has no reply by a person that could be accepted."""


class NotAnAnswer(AdminError):
    """The message is a bot's, or has no words."""


class CannotReadThere(AdminError):
    """The actor cannot read the channel."""


class AnsweredInPrivate(AdminError):
    """Only its author may use it."""


class AuthorForgotten(AdminError):
    """Its words may not be kept."""


class QuotedThreadGone(AdminError):
    """The reply repeats a solved thread or an approved answer that was withdrawn or erased."""


class NothingToMark(AdminError):
    """The message has been erased."""


@dataclass
class NoRecord(AdminError):
    """No trace of the message exists that the actor may see."""

    days: float


class ConsoleOff(AdminError):
    """No console is served that a link could lead to."""


class NotWaitingAnyMore(AdminError):
    """Someone else has dealt with it, or it has been erased."""


class NotAnsweringThere(AdminError):
    """The bot is paused or off in that channel."""


class RolesNotYours(AdminError):
    """An admin may try the cast only with roles that they hold."""


class NoSuchDocument(AdminError):
    """The persona has no document of that name that the actor may see."""
