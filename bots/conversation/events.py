"""What a turn yields, and the messages that it adds up to. It may have several speakers, or none."""

from dataclasses import dataclass, field, replace
from typing import Literal

from bots.chat.inbound import Place
from bots.chat.outbound import Button, File, Post, Source, Speaker

Recipient = Literal["everyone", "asker"] | Place
"""Everyone in the conversation, the asker alone, or another place, such as the staff channel."""


@dataclass(frozen=True, kw_only=True)
class Begin:
    """Starts a message. One that was begun and not finished is withdrawn."""

    speaker: Speaker | None
    audience: Recipient = "everyone"
    titled: bool = True
    """A thread that is opened for it may take the member's words as its title."""


@dataclass(frozen=True)
class Text:
    """More words for the current post."""

    text: str


@dataclass(frozen=True)
class Replace:
    """Other words in place of the current post's."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Finish:
    """The current post is complete."""

    sources: tuple[Source, ...] = ()
    notes: tuple[str, ...] = ()
    buttons: tuple[Button, ...] = ()
    files: tuple[File, ...] = ()
    notify: tuple[str, ...] = ()
    private: bool = False
    pointer: Post | None = None
    """Shown in the conversation when a message for the asker has gone by DM."""
    otherwise: Post | None = None
    """Shown there instead when their DMs are closed."""


@dataclass(frozen=True, kw_only=True)
class Retire:
    """Takes buttons off the reply to an earlier message."""

    inbox_id: int
    buttons: tuple[str, ...]


Event = Begin | Text | Replace | Finish | Retire


@dataclass(frozen=True, kw_only=True)
class Outgoing:
    """A post, and where it is to go."""

    audience: Recipient
    post: Post
    titled: bool = True
    pointer: Post | None = None
    otherwise: Post | None = None


@dataclass
class Reply:
    """What a turn's events add up to."""

    outgoing: list[Outgoing] = field(default_factory=list)
    retired: list[Retire] = field(default_factory=list)

    def apply(self, event: Event) -> None:
        match event:
            case Begin():
                self.withdraw_draft()
                post = Post(text="", speaker=event.speaker, draft=True)
                self.outgoing.append(Outgoing(audience=event.audience, post=post, titled=event.titled))
            case Text():
                self.apply(Replace(self.outgoing[-1].post.text + event.text))
            case Replace():
                last = self.outgoing[-1]
                self.outgoing[-1] = replace(last, post=replace(last.post, text=event.text))
            case Finish():
                self.outgoing[-1] = _finished(self.outgoing[-1], event)
            case Retire():
                self.retired.append(event)

    def withdraw_draft(self) -> None:
        if self.outgoing and self.outgoing[-1].post.draft:
            self.outgoing.pop()


def _finished(outgoing: Outgoing, finish: Finish) -> Outgoing:
    post = Post(
        text=outgoing.post.text,
        speaker=outgoing.post.speaker,
        sources=finish.sources,
        notes=finish.notes,
        buttons=finish.buttons,
        files=finish.files,
        notify=finish.notify,
        private=finish.private,
    )
    return replace(outgoing, post=post, pointer=finish.pointer, otherwise=finish.otherwise)
