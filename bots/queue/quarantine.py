"""Telling a message that kills the process from those that only ran beside it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# A message whose turn was cut short this often may be the cause, and has one try left.
_SUSPECT_TRIES = 2
# One that has not killed the process by then is likely just slow, and holds up the others no longer.
_ALONE_SECONDS = 60


class Quarantine:
    """Suspects run one at a time. Other messages go on beside them, since they can spare a try."""

    def __init__(self) -> None:
        self._free = asyncio.Lock()

    @asynccontextmanager
    async def admit(self, tries: int) -> AsyncIterator[None]:
        if tries < _SUSPECT_TRIES:
            yield
            return
        await self._free.acquire()
        over = asyncio.get_running_loop().create_future()
        over.add_done_callback(lambda _: self._free.release())
        timer = asyncio.get_running_loop().call_later(_ALONE_SECONDS, over.cancel)
        try:
            yield
        finally:
            timer.cancel()
            over.cancel()
