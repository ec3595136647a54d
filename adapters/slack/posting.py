"""Sending, editing and finding the bot's messages in one workspace."""

from contextlib import suppress
from dataclasses import replace

from adapters.slack import blocks, files
from adapters.slack.api import Api
from adapters.slack.blocks import Json
from adapters.slack.directory import Installation
from adapters.slack.errors import RateLimited, Rejected
from adapters.slack.reading import Reader
from adapters.slack.streams import Streams
from bots.chat.outbound import Post
from bots.chat.platform import Envelope, Sent
from bots.wording.lines import PlatformLines

_EVENT_TYPE = "walkon_post"
_CLOCK_SKEW_SECONDS = 5
_NO_THREAD = {
    "cannot_reply_to_message",
    "restricted_action_non_threadable_channel",
    "restricted_action_thread_locked",
}


class Poster:
    """`Sent.via` holds the envelope's key, which a stream can be given only when it stops."""

    def __init__(
        self, api: Api, team: Installation, reader: Reader, streams: Streams, wording: PlatformLines
    ) -> None:
        self._api = api
        self._team = team
        self._reader = reader
        self._wording = wording
        self._streams = streams

    def as_speaker(self, part: Post) -> Json:
        """Without the scope, Slack drops the name and says nothing."""
        if self._api.may("chat:write.customize"):
            return blocks.content(part, self._wording, name_header=False) | blocks.identity(part)
        return blocks.content(part, self._wording, name_header=True)

    async def send(self, envelope: Envelope, part: Post) -> Sent | None:
        place = envelope.place
        if part.draft:
            ts = await self._streams.start(envelope, part)
            return Sent(id=ts, place=place, via=envelope.key) if ts else None
        try:
            return await self._post(envelope, part)
        except Rejected as error:
            if not (place.thread and error.code in _NO_THREAD):
                raise
        return await self._post(replace(envelope, place=replace(place, thread=None)), part)

    async def _post(self, envelope: Envelope, part: Post) -> Sent:
        place = envelope.place
        answer = await self._api.call(
            "chat.postMessage",
            channel=place.channel,
            thread_ts=place.thread,
            metadata=_metadata(envelope.key),
            unfurl_links=False,
            unfurl_media=False,
            **self.as_speaker(part),
        )
        await files.share(self._api, place, part.files)
        return Sent(id=answer["ts"], place=place, via=envelope.key)

    async def edit(self, sent: Sent, part: Post) -> None:
        if part.draft:
            if not await self._streams.extend(sent, part):
                with suppress(RateLimited):
                    await self._replace(sent, part)
            return
        ending = {"blocks": blocks.footer(part, self._wording) or None, "metadata": _metadata(sent.via)}
        if not await self._streams.finish(sent, part, ending):
            await self._replace(sent, part)
        await self._share_missing(sent, part)

    async def delete(self, sent: Sent) -> None:
        self._streams.forget(sent)
        try:
            await self._change("chat.delete", sent)
        except Rejected as error:
            if error.code != "message_not_found":
                raise

    async def find(self, envelope: Envelope, part: Post, since: float) -> Sent | None:
        """Also completes what it finds: files that did not follow, or a stream left half-way."""
        found = await self._find(envelope, part, since)
        if found or not envelope.place.thread or part.draft:
            return found
        # The channel may have refused the thread.
        return await self._find(replace(envelope, place=replace(envelope.place, thread=None)), part, since)

    async def _find(self, envelope: Envelope, part: Post, since: float) -> Sent | None:
        place = envelope.place
        history = await self._reader.history(place, since - _CLOCK_SKEW_SECONDS)
        ours = [raw for raw in history if self._team.wrote(raw)]
        for raw in ours:
            if _key(raw) == envelope.key:
                sent = Sent(id=raw["ts"], place=place, via=envelope.key)
                await self._share_missing(sent, part)
                return sent
        # Only a stream has no key. Stopping it proves that it was one, before anything is overwritten.
        keyless = [raw["ts"] for raw in ours if not (raw.get("metadata") or raw.get("files"))]
        strays = [Sent(id=ts, place=place, via=envelope.key) for ts in keyless if place.thread]
        if not strays or self._streams.is_open(strays[-1]) or not await self._streams.stop(strays[-1]):
            return None
        await self.edit(strays[-1], part)
        return strays[-1]

    async def _replace(self, sent: Sent, part: Post) -> None:
        # chat.update takes no name, and reports differ on whether it keeps the old one.
        content = blocks.content(part, self._wording, name_header=True)
        await self._change("chat.update", sent, wait=not part.draft, metadata=_metadata(sent.via), **content)

    async def _change(self, method: str, sent: Sent, *, wait: bool = True, **arguments: object) -> None:
        arguments |= {"channel": sent.place.channel, "ts": sent.id}
        try:
            await self._api.call(method, wait=wait, **arguments)
        except Rejected as error:
            if error.code != "streaming_state_conflict":
                raise
            await self._streams.stop(sent)
            await self._api.call(method, wait=wait, **arguments)

    async def _share_missing(self, sent: Sent, part: Post) -> None:
        """Files are messages of their own, which follow the text."""
        if part.files:
            later = await self._reader.history(sent.place, float(sent.id))
            there = {
                file.get("name") for raw in later if self._team.wrote(raw) for file in raw.get("files", ())
            }
            await files.share(self._api, sent.place, [file for file in part.files if file.name not in there])


def _metadata(key: str) -> Json | None:
    return {"event_type": _EVENT_TYPE, "event_payload": {"key": key}} if key else None


def _key(raw: Json) -> object:
    return ((raw.get("metadata") or {}).get("event_payload") or {}).get("key")
