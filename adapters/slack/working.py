"""Showing that an answer is coming. Slack gives bots no typing indicator."""

import asyncio
import logging
import time
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from adapters.slack.api import Api
from adapters.slack.errors import Rejected
from adapters.slack.streams import Streams
from bots.chat.inbound import Message, Place
from bots.chat.platform import PlatformError
from bots.util.tasks import Background

log = logging.getLogger(__name__)

# An answer that is there by then, or is being streamed, needs no sign and so costs no requests.
_DELAY_SECONDS = 0.7
# Slack drops a status after two minutes.
_REFRESH_SECONDS = 90
_UNSUPPORTED_SECONDS = 900
_REACTION = "eyes"


class Working:
    """Shows that a message is being answered."""

    def __init__(self, api: Api, streams: Streams, status: str) -> None:
        self._api = api
        self._streams = streams
        self._status = status
        self._background = Background()
        self._no_status_until = 0.0
        # Its successor is only for apps that are declared as agents.
        warnings.filterwarnings("ignore", message="assistant.threads.setStatus is deprecated")

    async def close(self) -> None:
        await self._background.close(grace=2)

    @asynccontextmanager
    async def on(self, place: Place, message: Message) -> AsyncIterator[None]:
        done = asyncio.Event()
        self._background.start(self._show(place, message, done))
        try:
            yield
        finally:
            done.set()

    async def _show(self, place: Place, message: Message, done: asyncio.Event) -> None:
        if await _within(done, _DELAY_SECONDS) or self._streams.is_writing_in(place):
            return
        try:
            if not await self._show_status(place, done):
                await self._show_reaction(message, done)
        except PlatformError as error:
            log.debug("Could not show that an answer is coming. %s", error)

    async def _show_status(self, place: Place, done: asyncio.Event) -> bool:
        if place.thread is None or time.monotonic() < self._no_status_until:
            return False
        try:
            await self._set_status(place, self._status)
        except Rejected:
            self._no_status_until = time.monotonic() + _UNSUPPORTED_SECONDS
            return False
        while not await _within(done, _REFRESH_SECONDS):
            await self._set_status(place, self._status)
        await self._set_status(place, "")
        return True

    async def _set_status(self, place: Place, status: str) -> None:
        await self._api.call(
            "assistant.threads.setStatus",
            wait=not status,
            channel_id=place.channel,
            thread_ts=place.thread,
            status=status,
        )

    async def _show_reaction(self, message: Message, done: asyncio.Event) -> None:
        if not self._api.may("reactions:write"):
            return
        target = {"channel": message.place.channel, "timestamp": message.id, "name": _REACTION}
        try:
            await self._api.call("reactions.add", wait=False, **target)
        except Rejected as error:
            # A process that died may have left it there.
            if error.code != "already_reacted":
                raise
        await done.wait()
        await self._api.read("reactions.remove", **target)


async def _within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()
