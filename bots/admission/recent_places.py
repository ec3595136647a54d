"""Where a missed message may be. No platform can list what is new, so each place costs a request."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from bots.chat.inbound import Place
from bots.chat.platform import Platform, Refused
from bots.runtime.core import Core
from bots.util import codec
from storage import activity

# A platform may allow only about 50 readings of threads a minute, and turns need some of them.
_THREADS = 40
_THREAD_IDLE_SECONDS = 3 * 86_400
_DIRECTS = 100


def spot(place: Place) -> tuple[str, str | None]:
    return place.channel, place.thread


async def haunts(core: Core, platform: Platform, is_ours: Callable[[str], bool]) -> list[Place]:
    """The likeliest first: channels where the bot is used, its DMs and threads, then the other channels."""
    served = {stored.id for stored in await core.directory.attended(platform.name) if is_ours(stored.id)}
    channels: dict[str, Place] = {}
    for workspace in sorted(served):
        with suppress(Refused):
            channels |= {place.channel: place for place in await platform.channels(workspace)}
    async with core.database.read() as connection:
        sightings = await activity.sightings(connection, platform.name)
    used: dict[str, Place] = {}
    directs: dict[str, Place] = {}
    threads: dict[tuple[str, str | None], Place] = {}
    for sighting in sightings:
        if sighting.place["workspace"] not in served:
            continue
        place = codec.load(Place, sighting.place)
        if place.is_direct:
            directs.setdefault(place.channel, replace(place, thread=None))
        if place.channel in channels:
            used.setdefault(place.channel, channels[place.channel])
            place = replace(channels[place.channel], thread=place.thread)
        if place.thread and time.time() - sighting.at < _THREAD_IDLE_SECONDS:
            threads.setdefault(spot(place), place)
    others = [place for channel, place in channels.items() if channel not in used]
    return [*used.values(), *list(directs.values())[:_DIRECTS], *list(threads.values())[:_THREADS], *others]
