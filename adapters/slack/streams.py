"""Drafts, shown by Slack's native streaming."""

import logging
import time
from dataclasses import dataclass

from adapters.slack import blocks, markup
from adapters.slack.api import Api
from adapters.slack.blocks import Json
from adapters.slack.errors import RateLimited, Rejected
from bots.chat.inbound import Place
from bots.chat.outbound import Post, Speaker
from bots.chat.platform import Envelope, Refused, Sent

log = logging.getLogger(__name__)

_UNSUPPORTED_SECONDS = 900
# Any other refusal is taken to be about its channel.
_WORKSPACE_FAULTS = {"method_deprecated", "missing_scope", "not_allowed_token_type", "unknown_method"}
_THREAD_FAULTS = {
    "cannot_reply_to_message",
    "invalid_thread_ts",
    "restricted_action_thread_locked",
    "user_not_found",
}
_ENDED = {"message_not_in_streaming_state", "stopped_by_user"}
_ABANDONED_SECONDS = 3_600


@dataclass(kw_only=True)
class _Stream:
    speaker: Speaker | None
    source: str
    """The draft as the core wrote it."""
    shown: str
    thread: str
    started: float


class Streams:
    """Knows a stream only while it is sure of the text that Slack shows."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._open: dict[tuple[str, str], _Stream] = {}
        self._refused_until: dict[str | None, float] = {}
        """By channel, and under None for all."""

    def is_open(self, sent: Sent) -> bool:
        return (sent.place.channel, sent.id) in self._open

    def is_writing_in(self, place: Place) -> bool:
        return any(
            (channel, stream.thread) == (place.channel, place.thread)
            for (channel, _), stream in self._open.items()
        )

    def forget(self, sent: Sent) -> _Stream | None:
        return self._open.pop((sent.place.channel, sent.id), None)

    async def start(self, envelope: Envelope, part: Post) -> str | None:
        place, source, now = envelope.place, markup.settled(part.text), time.monotonic()
        # A workflow has a bot's id, and cannot be a stream's recipient.
        has_recipient = place.is_direct or (envelope.asker is not None and not envelope.asker.startswith("B"))
        refused = any(now < self._refused_until.get(scope, 0) for scope in (None, place.channel))
        if not (place.thread and has_recipient and source) or part.notify or refused:
            return None
        shown = markup.guarded(source)
        customised = self._api.may("chat:write.customize")
        header = (
            markup.guarded(f"**{part.speaker.name}**") + "\n\n" if part.speaker and not customised else ""
        )
        try:
            answer = await self._api.call(
                "chat.startStream",
                wait=False,
                channel=place.channel,
                thread_ts=place.thread,
                recipient_team_id=place.workspace,
                recipient_user_id=envelope.asker,
                markdown_text=header + shown,
                **(blocks.identity(part) if customised else {}),
            )
        except RateLimited:
            return None
        except Rejected as error:
            if error.code not in _THREAD_FAULTS:
                log.info("Replies are posted whole for now. %s", error)
                scope = None if error.code in _WORKSPACE_FAULTS else place.channel
                self._refused_until[scope] = now + _UNSUPPORTED_SECONDS
            return None
        self._open = {key: old for key, old in self._open.items() if old.started > now - _ABANDONED_SECONDS}
        ts = str(answer["ts"])
        self._open[place.channel, ts] = _Stream(
            speaker=part.speaker, source=source, shown=shown, thread=place.thread, started=now
        )
        return ts

    async def extend(self, sent: Sent, part: Post) -> bool:
        """False: the message has to be replaced instead."""
        stream = self.forget(sent)
        if stream is None or stream.speaker != part.speaker:
            return False
        source = markup.settled(part.text)
        shown = markup.guarded(source)
        if not shown.startswith(stream.shown):
            # Text that was taken back must go now. Text that only looks different can wait.
            if not (part.text.startswith(stream.source) or stream.source.startswith(source)):
                return False
        elif shown != stream.shown:
            try:
                await self._call("chat.appendStream", sent, shown[len(stream.shown) :], wait=False)
                stream.source, stream.shown = source, shown
            except RateLimited:
                log.debug("An addition to a stream waits for the next one.")
            except Refused:
                return False
        self._open[sent.place.channel, sent.id] = stream
        return True

    async def finish(self, sent: Sent, part: Post, ending: Json) -> bool:
        """False: the message has to be replaced instead."""
        stream, shown = self.forget(sent), markup.guarded(part.text)
        if stream is None or stream.speaker != part.speaker or not shown.startswith(stream.shown):
            return False
        try:
            await self._call("chat.stopStream", sent, shown[len(stream.shown) :], **ending)
        except Refused:
            return False
        return True

    async def stop(self, sent: Sent) -> bool:
        """False if it was not streaming."""
        try:
            await self._call("chat.stopStream", sent, "")
        except Rejected as error:
            if error.code not in _ENDED:
                raise
            return False
        return True

    async def _call(self, method: str, sent: Sent, text: str, *, wait: bool = True, **more: object) -> None:
        # Read by itself, the second half of ann@here.com would be a mention.
        addition = markup.defuse(text) or None
        await self._api.call(
            method, wait=wait, channel=sent.place.channel, ts=sent.id, markdown_text=addition, **more
        )
