"""Keeps a running bot's websites, repositories and solved threads fresh."""

import asyncio
import time

from bots.admin.sources import resting
from bots.admission.solved import read_back_all, take_in_threads
from bots.runtime.core import Core

_LOOK_SECONDS = 20


async def fetch_when_due(core: Core) -> None:
    while True:
        if await core.directory.snapshot.library.sync("due", resting=await resting(core)):
            await core.reload()
        await asyncio.sleep(_LOOK_SECONDS)


async def take_in_fetched(core: Core) -> None:
    """What another process has fetched, and what a long run has saved so far."""
    while True:
        await asyncio.sleep(_LOOK_SECONDS)
        if await core.directory.snapshot.library.is_behind():
            await core.reload()


async def read_threads_when_due(core: Core) -> None:
    while True:
        await asyncio.sleep(_LOOK_SECONDS)
        await read_back_all(core)


async def follow_threads(core: Core) -> None:
    """What other processes have marked or erased. A large index is slow to build, and gets longer rests."""
    while True:
        began = time.monotonic()
        await take_in_threads(core)
        await asyncio.sleep(min(1 + 10 * (time.monotonic() - began), _LOOK_SECONDS))
