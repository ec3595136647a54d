"""A platform in memory, for tests of the core. The real adapters have their own suites."""

import asyncio
import itertools
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from adapters.mentions import ids_in
from bots.chat.inbound import Place
from bots.chat.outbound import Post
from bots.chat.platform import Capabilities, Finding, Refused, Sent


@dataclass
class Shown:
    id: str
    place: Place
    key: str
    versions: list[Post] = field(default_factory=list)
    deleted: bool = False

    def __getattr__(self, name):
        return getattr(self.versions[-1], name)

    @property
    def persona(self):
        return self.speaker and self.speaker.persona

    @property
    def labels(self):
        return [button.label for button in self.buttons]

    def button(self, label):
        return next(button.id for button in self.buttons if button.label == label)


class MemoryPlatform:
    name = "memory"
    capabilities = Capabilities(edit_interval=0)

    def __init__(self):
        self.posts = []
        self.said = []
        self.files = {}
        self.members = {}
        self.channel_names = {"C1": "general", "C2": "it-help", "STAFF": "staff"}
        self.closed_dms = set()
        self.unreadable = set()
        self._ids = itertools.count(1)
        self._unseen = asyncio.Queue()

    async def next_post(self):
        """Each post once, in order, waiting for it if need be."""
        return await self._unseen.get()

    @property
    def shown(self):
        return [post for post in self.posts if not post.deleted]

    def split(self, post):
        return [post]

    async def send(self, envelope, part):
        if envelope.place.channel in {f"D{member}" for member in self.closed_dms}:
            raise Refused("Their DMs are closed.")
        self.posts.append(Shown(f"p{next(self._ids)}", envelope.place, envelope.key, [part]))
        self._unseen.put_nowait(self.posts[-1])
        return Sent(id=self.posts[-1].id, place=envelope.place)

    async def edit(self, sent, part):
        self._post(sent).versions.append(part)

    async def delete(self, sent):
        self._post(sent).deleted = True

    async def find(self, envelope, part, since):
        return next(
            (Sent(id=post.id, place=post.place) for post in self.shown if post.key == envelope.key), None
        )

    async def open_thread(self, message, title):
        return replace(message.place, thread=message.id)

    async def open_direct(self, workspace, member):
        return Place(platform=self.name, workspace=workspace, channel=f"D{member}", is_direct=True)

    def working(self, place, message):
        return nullcontext()

    async def read_thread(self, message, limit):
        earlier = itertools.takewhile(lambda other: other.id != message.id, self.said)
        return [other for other in earlier if message.place.thread in (other.place.thread, other.id)][-limit:]

    async def read_since(self, place, since, limit):
        here = (place.channel, place.thread)
        return [m for m in self.said if (m.place.channel, m.place.thread) == here and m.sent_at > since][
            :limit
        ]

    async def download(self, attachment, max_bytes):
        return self.files[attachment.url]

    async def member(self, workspace, member):
        return self.members.get((workspace, member))

    async def channels(self, workspace):
        names = self.channel_names if workspace == "W1" else {}
        return [
            Place(platform=self.name, workspace=workspace, channel=channel, channel_name=name)
            for channel, name in names.items()
        ]

    async def can_read(self, place, member):
        return (place.channel, member.id) not in self.unreadable

    async def check_channel(self, place):
        return [Finding(subject="posting", ok=True)]

    async def check_notify(self, workspace, targets, channel):
        return []

    def link(self, place, message):
        return f"https://chat.example.com/{place.channel}/{message}"

    def ids_in(self, typed):
        people, channel = r"<(?:@[&!]?|!subteam\^)(\w+)(?:\|[^>]*)?>", r"<#(\w+)(?:\|[^>]*)?>"
        return ids_in(typed, people=people, channel=channel, person_id=r"[USW][A-Z0-9]{8,}|[USW]?\d+")

    def parse_link(self, link):
        parts = link.strip("<>").removeprefix("https://chat.example.com/").split("/")
        return tuple(parts) if len(parts) == 2 else None

    def _post(self, sent):
        return next(post for post in self.posts if post.id == sent.id)
