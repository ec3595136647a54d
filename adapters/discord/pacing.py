"""Keeping under Discord's global rate limit, once it has been met."""

import asyncio
import time
from types import SimpleNamespace

import aiohttp

_GAP = 1 / 45
"""Seconds between requests. Discord allows most bots 50 a second."""
_CAUTION = 60.0
"""Seconds for which pacing goes on after the last refusal."""


class Pacer:
    """discord.py lets every waiting request retry at once, and 10,000 refusals get an address banned.

    It does nothing until Discord objects, since a large bot's limit is higher.
    """

    def __init__(self) -> None:
        self._until = self._next_slot = 0.0
        self.trace = aiohttp.TraceConfig()
        self.trace.on_request_start.append(self._wait_for_a_slot)
        self.trace.on_request_end.append(self._notice_refusal)

    @property
    def backlogged(self) -> bool:
        return self._next_slot > time.monotonic() + 1

    async def _wait_for_a_slot(
        self,
        _session: aiohttp.ClientSession,
        _context: SimpleNamespace,
        start: aiohttp.TraceRequestStartParams,
    ) -> None:
        now = time.monotonic()
        # Answers to interactions carry no token, and are exempt.
        if now < max(self._until, self._next_slot) and "Authorization" in start.headers:
            slot = max(now, self._next_slot)
            self._next_slot = slot + _GAP
            await asyncio.sleep(slot - now)

    async def _notice_refusal(
        self, _session: aiohttp.ClientSession, _context: SimpleNamespace, end: aiohttp.TraceRequestEndParams
    ) -> None:
        if end.response.status == 429 and "X-RateLimit-Global" in end.response.headers:
            self._until = time.monotonic() + _CAUTION
