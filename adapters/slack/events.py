"""Message events, handed to the core in each channel's order."""

import asyncio

from adapters.locks import Locks
from adapters.slack.blocks import Json
from adapters.slack.directory import PLATFORM
from adapters.slack.reading import is_written
from adapters.slack.workspace import Workspace
from bots.chat.gateway import Receiver
from bots.chat.inbound import Message, Place

_TWIN_SECONDS = 0.3
_REMEMBERED_MENTIONS = 1_000


class Events:
    """Passes Slack's events to the core."""

    def __init__(self, workspace: Workspace, receiver: Receiver) -> None:
        self._workspace = workspace
        self._receiver = receiver
        self._lanes = Locks()
        self._files: dict[tuple[str, str], asyncio.Future[list[Json]]] = {}
        self._twins_come = True
        self._last_taken: dict[str, str] = {}

    async def take(self, body: Json) -> None:
        """Returns once the core has the event. Order rests on awaiting nothing before the lock."""
        event, team = body["event"], self._workspace.team
        lane = self._lanes[event["channel"]]
        if deleted := _deleted(event):
            place = Place(platform=PLATFORM, workspace=team.id, channel=event["channel"])
            async with lane:
                await self._receiver.deleted(place, deleted)
        elif is_written(event) and not event.get("edited") and not team.wrote(event):
            # Look-ups run side by side; only the handing over is in order.
            message = asyncio.create_task(self._message(event, bool(body.get("is_ext_shared_channel"))))
            try:
                async with lane:
                    # The core would know a mention's second copy too, but only by a transaction.
                    if self._last_taken.get(event["channel"]) != event["ts"]:
                        await self._receiver.receive(await message)
                        self._last_taken[event["channel"]] = event["ts"]
            finally:
                message.cancel()

    async def _message(self, event: Json, shared: bool) -> Message:
        if f"<@{self._workspace.team.bot_user}" in (event.get("text") or ""):
            event = {**event, "files": await self._files_of_mention(event)}
        return await self._workspace.reader.from_event(event, shared=shared)

    async def _files_of_mention(self, event: Json) -> list[Json]:
        """A mention comes twice, and only its `message` copy is documented to carry the files."""
        key = (event["channel"], event["ts"])
        twin = self._files.setdefault(key, asyncio.get_running_loop().create_future())
        if len(self._files) > _REMEMBERED_MENTIONS:
            del self._files[next(iter(self._files))]
        if event["type"] == "message" or event.get("files"):
            self._twins_come |= event["type"] == "message"
            if not twin.done():
                twin.set_result(event.get("files") or [])
        elif self._twins_come and not twin.done():
            await asyncio.wait([twin], timeout=_TWIN_SECONDS)
            self._twins_come = twin.done()
        return twin.result() if twin.done() else []


def _deleted(event: Json) -> str | None:
    if event.get("subtype") == "message_deleted":
        return str(event["deleted_ts"])
    # A deleted message that has replies is changed into a placeholder.
    changed = event.get("message") or {}
    return str(changed["ts"]) if changed.get("subtype") == "tombstone" else None
