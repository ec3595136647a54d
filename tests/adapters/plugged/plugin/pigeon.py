"""The least of platforms, as another package would add it: lines of JSON on a socket.

It has no threads, buttons, forms, edits or history, and each channel counts its messages from 1.
"""

import asyncio
import json
import time
from contextlib import asynccontextmanager, nullcontext

from adapters.registry import Adapter
from bots.chat.inbound import Command, Member, Message, Place
from bots.chat.platform import Capabilities, Refused, Sent
from personas.fields import Section


class Settings(Section):
    loft: str = "loft"


class Pigeon:
    name = "pigeon"
    capabilities = Capabilities(edit_interval=None, has_threads=False)
    healthy = True

    def __init__(self, reader, writer, workspace):
        self._reader, self._writer, self._workspace = reader, writer, workspace
        self._receipts = {}

    async def serve(self, receiver):
        await receiver.connected(self.name, {self._workspace: "The loft"})
        async for line in self._reader:
            event = json.loads(line)
            if "receipt" in event:
                self._receipts.pop(event["receipt"]).set_result(event["id"])
                continue
            place = self._place(event["channel"])
            if "deleted" in event:
                await receiver.deleted(place, event["deleted"])
                continue
            facts = {"id": event["id"], "place": place, "author": Member(id=event["by"], name=event["by"])}
            if event["text"].startswith("/walkon "):
                command = Command(**facts, admin=False, line=event["text"].removeprefix("/walkon "))
                self._write(told="\n".join(post.text for post in await receiver.respond(command)))
            else:
                await receiver.receive(
                    Message(**facts, text=event["text"], mentions_bot=True, sent_at=time.time())
                )

    def split(self, post):
        return [post]

    async def send(self, envelope, part):
        receipt = self._receipts[envelope.key] = asyncio.get_running_loop().create_future()
        place = envelope.place
        self._write(key=envelope.key, workspace=place.workspace, channel=place.channel, text=part.text)
        return Sent(id=await receipt, place=place)

    def working(self, place, message):
        return nullcontext()

    async def can_read(self, place, member):
        return True

    def link(self, place, message):
        return None

    def parse_link(self, link):
        return None

    async def _cannot(self, *_):
        raise Refused("A pigeon cannot do that.")

    async def _none(self, *_):
        return None

    async def _empty(self, *_):
        return []

    edit = delete = open_thread = open_direct = download = _cannot
    find = member = _none
    read_thread = read_since = channels = check_channel = check_notify = _empty

    def _place(self, channel):
        return Place(platform=self.name, workspace=self._workspace, channel=channel)

    def _write(self, **facts):
        self._writer.write(json.dumps(facts).encode() + b"\n")


class PigeonAdapter(Adapter):
    name, title = "pigeon", "Pigeon"
    tokens = ("PIGEON_PORT",)
    settings = Settings

    @asynccontextmanager
    async def connect(self, setup):
        reader, writer = await asyncio.open_connection("127.0.0.1", int(setup.env["PIGEON_PORT"]))
        pigeon = Pigeon(reader, writer, setup.settings.loft)
        try:
            yield pigeon, pigeon
        finally:
            writer.close()


ADAPTER = PigeonAdapter()
