"""Whose solved threads may be shown in a place: only a platform knows who reads a channel."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping
from dataclasses import replace

from bots.chat.inbound import Member, Place
from bots.chat.platform import Platform, PlatformError
from bots.chat.threads import ThreadReader
from bots.knowledge.limits import Reader, channel_key
from bots.runtime.workspace import Workspace
from bots.util.tasks import Background

log = logging.getLogger(__name__)

_KNOWN_SECONDS = 30
# A turn that cannot learn it in time goes without those threads. The next one finds it known.
_PATIENCE_SECONDS = 3


class Readers:
    """Makes a `Reader` that knows which channels its whole audience can read."""

    def __init__(self, platforms: Mapping[str, Platform], background: Background) -> None:
        self._platforms, self._background = platforms, background
        self._known: dict[Hashable, tuple[float, asyncio.Future[bool]]] = {}

    async def at(
        self,
        workspace: Workspace,
        place: Place,
        member: Member,
        *,
        alone: bool = False,
        also: Iterable[Place] = (),
    ) -> Reader:
        """`alone`: only the member sees the reply. `also`: further places where it may be shown.

        It asks the platform nothing unless the workspace has solved threads.
        """
        reader, platform = workspace.reader(place, member), self._platforms.get(place.platform)
        if not (channels := _channels_in_question(workspace)) or not platform:
            return reader
        places = [place, *also]
        checks = {
            channel: [
                self._check(platform, each, channel, member if alone else None)
                for each in places
                if each.channel != channel
            ]
            for channel in channels
        }
        if waiting := [each for own in checks.values() for each in own if not each.done()]:
            await asyncio.wait(waiting, timeout=_PATIENCE_SECONDS)
        passed = (
            channel for channel, own in checks.items() if all(each.done() and each.result() for each in own)
        )
        return replace(reader, reads=frozenset(channel_key(workspace.id, channel) for channel in passed))

    def _check(
        self, platform: Platform, place: Place, channel: str, member: Member | None
    ) -> asyncio.Future[bool]:
        async def ask() -> bool:
            if member:
                there = Place(platform=place.platform, workspace=place.workspace, channel=channel)
                suits = not isinstance(platform, ThreadReader) or await platform.suits(place, channel)
                return suits and await platform.can_read(there, member)
            return isinstance(platform, ThreadReader) and await platform.all_can_read(place, channel)

        key, now = (place.workspace, channel, place.channel, member), time.monotonic()
        if key not in self._known or _is_over(self._known[key], now):
            self._known = {other: each for other, each in self._known.items() if not _is_over(each, now)}
            self._known[key] = (now, asyncio.get_running_loop().create_future())
            self._background.start(self._settle(key, ask))
        return self._known[key][1]

    async def _settle(self, key: Hashable, ask: Callable[[], Awaitable[bool]]) -> None:
        found, result = self._known[key][1], False
        try:
            result = await ask()
        except PlatformError as error:
            log.warning("Solved threads are left out where it is not known who reads. %s", error)
        finally:
            self._known[key] = (time.monotonic(), found)
            found.set_result(result)


def _is_over(entry: tuple[float, asyncio.Future[bool]], now: float) -> bool:
    return entry[1].done() and now - entry[0] > _KNOWN_SECONDS


def _channels_in_question(workspace: Workspace) -> set[str]:
    """Those with solved threads, and those on whose threads an approved answer rests."""
    masks = workspace.snapshot.library.shelf.layout.masks.values()
    keys = {key for own in masks for limits in own for key in limits.readers_of}
    keys.update(
        key for entry in workspace.faq.entries if entry.limits for key in entry.limits.get("readers_of", ())
    )
    prefix = channel_key(workspace.id, "")
    return {key.removeprefix(prefix) for key in keys if key.startswith(prefix)}
