"""Keeps a running bot's websites and repositories fresh."""

import asyncio

from bots.runtime.core import Core

_LOOK_SECONDS = 20


async def fetch_when_due(core: Core) -> None:
    while True:
        if await core.directory.snapshot.library.sync("due"):
            await core.reload()
        await asyncio.sleep(_LOOK_SECONDS)


async def take_in_fetched(core: Core) -> None:
    """What another process has fetched, and what a long run has saved so far."""
    while True:
        await asyncio.sleep(_LOOK_SECONDS)
        if await core.directory.snapshot.library.is_behind():
            await core.reload()
