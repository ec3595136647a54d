"""Message events, handed to the core in each channel's order."""

import asyncio
from dataclasses import replace

from adapters.locks import Locks
from adapters.slack import cards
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
        self._twins: dict[tuple[str, str], asyncio.Future[Json]] = {}
        self._twins_come = True
        self._last_taken: dict[str, tuple[str, str]] = {}

    async def take(self, body: Json) -> None:
        """Returns once the core has the event. Order rests on awaiting nothing before the lock."""
        event, team = self._unwrapped(body["event"]), self._workspace.team
        lane = self._lanes[event["channel"]]
        place = Place(platform=PLATFORM, workspace=team.id, channel=event["channel"])
        changed = event.get("message") or {}
        if deleted := _deleted(event):
            async with lane:
                await self._receiver.deleted(place, deleted)
        elif event.get("subtype") == "message_changed" and _is_reworded(event) and not team.wrote(changed):
            # It may cost a reading of the thread, which the channel's new messages need not wait for.
            await self._receiver.changed(place, changed["ts"])
        elif is_written(event) and not team.wrote(event):
            # Look-ups run side by side; only the handing over is in order.
            message = asyncio.create_task(self._message(event, bool(body.get("is_ext_shared_channel"))))
            try:
                async with lane:
                    # The core would know a mention's second copy too, but only by a transaction.
                    if self._last_taken.get(event["channel"]) != _version(event):
                        await self._receiver.receive(await message)
                        self._last_taken[event["channel"]] = _version(event)
            finally:
                message.cancel()

    def _unwrapped(self, event: Json) -> Json:
        """For an edit that adds the mention, the message itself. Previews and replies change one too."""
        now, before = event.get("message") or {}, event.get("previous_message") or {}
        if now.get("edited") and self._mentions_bot(now) and not self._mentions_bot(before):
            return {**now, "channel": event["channel"], "channel_type": event.get("channel_type")}
        return event

    def _mentions_bot(self, message: Json) -> bool:
        return f"<@{self._workspace.team.bot_user}" in cards.own_words(message)

    async def _message(self, event: Json, shared: bool) -> Message:
        if self._mentions_bot(event):
            event = {**event, **await self._extras_of_mention(event)}
        message = await self._workspace.reader.from_event(event, shared=shared)
        edited = _version(event)[1]
        return replace(message, edited_at=float(edited)) if edited else message

    async def _extras_of_mention(self, event: Json) -> Json:
        """A mention comes twice, and only its `message` copy is documented to carry files and forwards."""
        key = (event["channel"], event["ts"])
        twin = self._twins.setdefault(key, asyncio.get_running_loop().create_future())
        if len(self._twins) > _REMEMBERED_MENTIONS:
            del self._twins[next(iter(self._twins))]
        if event["type"] == "message" or event.get("files"):
            self._twins_come |= event["type"] == "message"
            if not twin.done():
                twin.set_result({name: event[name] for name in ("files", "attachments") if event.get(name)})
        elif self._twins_come and not twin.done():
            await asyncio.wait([twin], timeout=_TWIN_SECONDS)
            self._twins_come = twin.done()
        return twin.result() if twin.done() else {}


def _version(event: Json) -> tuple[str, str]:
    return event["ts"], (event.get("edited") or {}).get("ts", "")


def _is_reworded(event: Json) -> bool:
    now, before = event.get("message") or {}, event.get("previous_message") or {}
    return bool(now.get("edited")) and now.get("text") != before.get("text")


def _deleted(event: Json) -> str | None:
    if event.get("subtype") == "message_deleted":
        return str(event["deleted_ts"])
    # A deleted message that has replies is changed into a placeholder.
    changed = event.get("message") or {}
    return str(changed["ts"]) if changed.get("subtype") == "tombstone" else None
