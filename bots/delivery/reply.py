"""The messages that a turn's events add up to."""

from dataclasses import dataclass, field, replace

from bots.chat.outbound import Post
from bots.delivery.events import Audience, Begin, Event, Finish, Replace, Retire, Text


@dataclass(frozen=True, kw_only=True)
class Outgoing:
    audience: Audience
    post: Post
    pointer: Post | None = None
    otherwise: Post | None = None


@dataclass
class Reply:
    outgoing: list[Outgoing] = field(default_factory=list)
    retired: list[Retire] = field(default_factory=list)

    def apply(self, event: Event) -> None:
        match event:
            case Begin():
                self.withdraw_draft()
                post = Post(text="", speaker=event.speaker, draft=True)
                self.outgoing.append(Outgoing(audience=event.audience, post=post))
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
