"""What a turn has to show and to store. Nothing in it is written before the turn is committed."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from bots.chat.outbound import Button, File, Source
from bots.conversation.events import Event
from storage.buttons import StoredButton
from storage.faq import FaqEntry
from storage.history import StoredLine
from storage.tables import Connection
from storage.traces import Review

Write = Callable[[Connection], Awaitable[None]]


@dataclass(kw_only=True)
class Output:
    """Everything that a turn produces, besides its answer."""

    emit: Callable[[Event], None]

    # With the next message that is said.
    notes: list[str] = field(default_factory=list)
    masked: tuple[str, ...] = ()
    """The kinds of secret that were masked, which a note names."""
    files: list[File] = field(default_factory=list)
    offers: list[Button] = field(default_factory=list)
    """Buttons that wait for the member, such as a tool's confirmation."""
    afterwards: list[Event] = field(default_factory=list)
    """Messages for the staff, or for the asker alone."""
    supported: bool = False
    """The support line goes with the reply, or after it."""

    # For the database.
    question: str | None = None
    """What the trace may keep of the message."""
    cited: tuple[Source, ...] = ()
    reused: tuple[int, ...] = ()
    review: Review | None = None
    new_lines: list[StoredLine] = field(default_factory=list)
    """Said by others, and read from the thread."""
    exchange: list[StoredLine] = field(default_factory=list)
    buttons: list[StoredButton] = field(default_factory=list)
    changes: dict[str, object] = field(default_factory=dict)
    """To the conversation's row."""
    writes: list[Write] = field(default_factory=list)

    def draws_on(self, answer: FaqEntry) -> None:
        """So that a member's words, once erased, cannot be approved again from this reply."""
        if answer.writer:
            self.reused += (answer.id,)

    def next_message(self) -> None:
        """What has gone out with one speaker's message must not go out with the next one's."""
        self.notes, self.files, self.offers, self.afterwards, self.masked = [], [], [], [], ()
