"""Members' pictures take seconds each and are read one at a time, so only a few turns may wait for that."""

import asyncio
from collections.abc import Awaitable, Callable

from bots.knowledge.reading.parser import Parser
from bots.knowledge.reading.screenshot import Screenshot

_MOST_PICTURES, _MOST_OF_ONE_MEMBER = 8, 2
_WAIT_SECONDS = _READ_SECONDS = 60


class Busy(Exception):
    """Too many pictures are ahead of this one."""


class PictureQueue:
    """Reads pictures in a process apart from the library's, so that no member waits for a long document."""

    def __init__(self) -> None:
        self._parser = Parser(seconds=_READ_SECONDS)
        self._reading = asyncio.Lock()
        self._members: list[str] = []

    async def look(
        self, member: str, download: Callable[[], Awaitable[bytes]], *, for_model: bool, turns: int
    ) -> Screenshot:
        """`turns`: how many the bot takes at once. Half of them stay free for other messages.

        Raises Busy, Unreadable, or what the download does.
        """
        room = max(min(_MOST_PICTURES, turns // 2), 1)
        if len(self._members) >= room or self._members.count(member) >= _MOST_OF_ONE_MEMBER:
            raise Busy
        self._members.append(member)
        try:
            # The reading has its own time. With one limit for both, a backlog would start each and end none.
            try:
                async with asyncio.timeout(_WAIT_SECONDS):
                    data = await download()
                    await self._reading.acquire()
            except TimeoutError:
                raise Busy from None
            try:
                return await self._parser.look(data, for_model=for_model)
            finally:
                self._reading.release()
        finally:
            self._members.remove(member)

    async def close(self) -> None:
        await self._parser.close()
