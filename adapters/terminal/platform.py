"""Delivery to a terminal."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from rich.console import Console, Group, RenderableType

from adapters.mentions import ids_in
from adapters.terminal import files
from adapters.terminal.render import Chips, indented, note, plain, show_post
from adapters.terminal.screen import Screen
from bots.chat.inbound import Attachment, Member, Message, Place
from bots.chat.outbound import Button, File, Post
from bots.chat.platform import Capabilities, Envelope, Finding, Named, Refused, Sent

TERMINAL = Place(platform="terminal", workspace="terminal", channel="terminal", channel_name="terminal")


def new_id() -> str:
    """Unique across runs, since the database outlives them, and in the order of time."""
    return f"{time.time_ns():x}{secrets.token_hex(3)}"


class TerminalPlatform:
    """Files that the bot sends are saved in `downloads`, by default the current folder."""

    name = TERMINAL.platform

    def __init__(self, console: Console, downloads: Path = Path()) -> None:
        self.screen = Screen(console)
        self.capabilities = Capabilities(
            has_unique_ids=True,
            edit_interval=0.08 if self.screen.is_live else None,
            has_threads=False,
            has_audience=False,
        )
        self._downloads = downloads
        self._posts: dict[str, Post] = {}
        self._sent: dict[str, Sent] = {}
        self._attached: dict[str, Path] = {}
        self._buttons: dict[int, Button | None] = {}
        self._restart_numbers = False
        self._last_reply: str | None = None

    # What `chat` needs.

    def begin_exchange(self) -> None:
        """The next buttons are numbered from 1 again. Until some come, the old numbers hold."""
        self._restart_numbers = True

    def button(self, number: int) -> Button | None:
        return self._buttons.get(number)

    def last_reply(self) -> Message | None:
        if self._last_reply not in self._posts:
            return None
        post = self._posts[self._last_reply]
        author = Member(id="walkon", name=post.speaker.name if post.speaker else "")
        return Message(
            id=self._last_reply,
            place=TERMINAL,
            author=author,
            text=post.text,
            sent_at=time.time(),
            from_bot=True,
        )

    def attach(self, typed: str) -> Attachment | None:
        """Let `download` read this file. None if there is no such file."""
        if not (path := files.find_file(typed)):
            return None
        attachment = files.describe(path)
        self._attached[attachment.url] = path
        return attachment

    async def show(self, post: Post, tags: Sequence[str] = ()) -> None:
        saved = [await self._save(file) for file in post.files]
        self.screen.print(self._render(post, tags, [*saved, *self._chips(post.buttons)]))

    # What the core needs.

    def split(self, post: Post) -> Sequence[Post]:
        return (post,)

    async def send(self, envelope: Envelope, part: Post) -> Sent | None:
        if part.draft and not self.screen.is_live:
            return None
        sent = self._sent[envelope.key] = Sent(id=new_id(), place=envelope.place)
        await self._put(sent, part)
        return sent

    async def edit(self, sent: Sent, part: Post) -> None:
        before = self._posts.get(sent.id)
        if before is None:  # from an earlier run, so no longer on screen
            return
        if before.draft:
            await self._put(sent, part)
            return
        if part.draft:
            return
        self._posts[sent.id] = part
        if (part.text, part.sources) != (before.text, before.sources):
            self._retire(before.buttons)
            new_files = tuple(file for file in part.files if file not in before.files)
            await self.show(replace(part, files=new_files), ["edited"])
            return
        self._retire([button for button in before.buttons if button not in part.buttons])
        added = [
            *(note(line) for line in part.notes if line not in before.notes),
            *[await self._save(file) for file in part.files if file not in before.files],
            *self._chips([button for button in part.buttons if button not in before.buttons]),
        ]
        if added:
            self.screen.print(Group(indented(*added), ""))

    async def delete(self, sent: Sent) -> None:
        self.screen.set_draft(sent.id, None)
        if post := self._posts.pop(sent.id, None):
            self._retire(post.buttons)

    async def find(self, envelope: Envelope, part: Post, since: float) -> Sent | None:
        sent = self._sent.get(envelope.key)
        return sent if sent and sent.id in self._posts else None

    async def open_thread(self, message: Message, title: str) -> Place:
        return message.place

    async def open_direct(self, workspace: str, member: str) -> Place:
        return TERMINAL

    @asynccontextmanager
    async def working(self, place: Place, message: Message) -> AsyncIterator[None]:
        with self.screen.busy():
            yield

    async def read_thread(self, message: Message, limit: int) -> Sequence[Message]:
        return ()

    async def read_since(self, place: Place, since: float, limit: int) -> Sequence[Message]:
        return ()

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        if attachment.url not in self._attached:
            raise Refused(f"{attachment.name} was not attached in this chat. Attach it again.")
        try:
            content = await asyncio.to_thread(files.read_start, self._attached[attachment.url], max_bytes + 1)
        except OSError as error:
            raise Refused(f"{attachment.name} cannot be read: {error.strerror}.") from error
        if len(content) > max_bytes:
            raise Refused(f"{attachment.name} is larger than {max_bytes:,} bytes.")
        return content

    async def member(self, workspace: str, member: str) -> Member | None:
        return Member(id=member, name=member, is_admin=True) if workspace == TERMINAL.workspace else None

    async def channels(self, workspace: str) -> Sequence[Place]:
        return (TERMINAL,)

    async def can_read(self, place: Place, member: Member) -> bool:
        return place.platform == TERMINAL.platform

    async def check_channel(self, place: Place) -> Sequence[Finding]:
        return ()

    async def check_notify(
        self, workspace: str, targets: Sequence[str], channel: str | None
    ) -> Sequence[Finding]:
        return ()

    def link(self, place: Place, message: str) -> str | None:
        return None

    def ids_in(self, typed: str) -> list[Named]:
        return ids_in(typed, people=r"@(?!everyone|here|channel)(\w+)", channel=r"<#(\w+)>", person_id=r"\w+")

    def parse_link(self, link: str) -> tuple[str, str] | None:
        return None

    async def _put(self, sent: Sent, part: Post) -> None:
        self._posts[sent.id] = part
        self.screen.set_draft(sent.id, self._render(part, (), ()) if part.draft else None)
        if part.draft:
            return
        if sent.place.channel == TERMINAL.channel:
            self._last_reply = sent.id
            await self.show(part)
        else:
            await self.show(part, [f"in {sent.place.channel_name or sent.place.channel}"])

    def _render(self, post: Post, tags: Sequence[str], footer: Sequence[RenderableType]) -> RenderableType:
        colour = self.screen.colour_of(post.speaker.name) if post.speaker else "default"
        private = ["only you can see this"] if post.private else []
        notified = [f"for {', '.join(post.notify)}"] if post.notify else []
        return show_post(post, colour, [*tags, *private, *notified], footer)

    async def _save(self, file: File) -> RenderableType:
        try:
            return plain(f"Saved {await asyncio.to_thread(files.save, file, self._downloads)}")
        except OSError as error:
            return plain(
                f"Could not save {file.name} in {self._downloads.absolute()}: {error.strerror}.", "red"
            )

    def _chips(self, buttons: Sequence[Button]) -> list[RenderableType]:
        if not buttons:
            return []
        if self._restart_numbers:
            self._buttons, self._restart_numbers = {}, False
        numbered = dict(enumerate(buttons, start=len(self._buttons) + 1))
        self._buttons.update(numbered)
        return [Chips(numbered)]

    def _retire(self, buttons: Sequence[Button]) -> None:
        self._buttons = {number: None if each in buttons else each for number, each in self._buttons.items()}
