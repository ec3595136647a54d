"""A platform that this process has no connection to, such as under `walkon console`."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import NoReturn

from bots.chat.inbound import Attachment, Member, Message, Place
from bots.chat.outbound import Post
from bots.chat.platform import Capabilities, Envelope, Finding, Named, Sent, Unavailable


class Unconnected:
    """It knows nobody and nothing, and can post nothing."""

    capabilities = Capabilities(edit_interval=None, has_threads=False)

    def __init__(self, name: str) -> None:
        self.name = name

    def _refuse(self) -> NoReturn:
        raise Unavailable(f"This process is not connected to {self.name}. Use the console of `walkon run`.")

    def split(self, post: Post) -> Sequence[Post]:
        return (post,)

    async def send(self, envelope: Envelope, part: Post) -> Sent | None:
        self._refuse()

    async def edit(self, sent: Sent, part: Post) -> None:
        self._refuse()

    async def delete(self, sent: Sent) -> None:
        self._refuse()

    async def find(self, envelope: Envelope, part: Post, since: float) -> Sent | None:
        self._refuse()

    async def open_thread(self, message: Message, title: str) -> Place:
        self._refuse()

    async def open_direct(self, workspace: str, member: str) -> Place:
        self._refuse()

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        self._refuse()

    async def member(self, workspace: str, member: str) -> Member | None:
        self._refuse()

    def working(self, place: Place, message: Message) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    async def read_thread(self, message: Message, limit: int) -> Sequence[Message]:
        return ()

    async def read_since(self, place: Place, since: float, limit: int) -> Sequence[Message]:
        return ()

    async def channels(self, workspace: str) -> Sequence[Place]:
        return ()

    async def can_read(self, place: Place, member: Member) -> bool:
        return False

    async def check_channel(self, place: Place) -> Sequence[Finding]:
        return ()

    async def check_notify(
        self, workspace: str, targets: Sequence[str], channel: str | None
    ) -> Sequence[Finding]:
        return ()

    def link(self, place: Place, message: str) -> str | None:
        return None

    def parse_link(self, link: str) -> tuple[str, str] | None:
        return None

    def ids_in(self, typed: str) -> Sequence[Named]:
        return [Named(id, "people") for id in typed.replace(",", " ").split()]
