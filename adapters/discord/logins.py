"""Backing off in a crash loop: Discord resets the token of a bot that logs in 1,000 times in a day."""

import asyncio
import logging
import time

from storage import marks
from storage.database import Database

log = logging.getLogger(__name__)

# At most 80 + 480 logins in a day, which leaves room for the ones that Discord itself asks for.
_BURST = 80
_REFILL_SECONDS = 180
_MARK = "Discord logins are paid off"


async def wait_for_login(database: Database, sessions: int) -> None:
    while pause := await take_logins(database, sessions, time.time()):
        log.error(
            "The bot has restarted very often. To keep its Discord token, it connects in %.0f s.", pause
        )
        await asyncio.sleep(pause)


async def take_logins(database: Database, sessions: int, now: float) -> float:
    """A token bucket, kept as the time at which it is full again. Returns 0, or else the seconds to wait."""
    allowance = max(_BURST, sessions) * _REFILL_SECONDS
    async with database.write() as connection:
        stored = await marks.earliest(connection, _MARK, now)
        # It can only lie further ahead than that if the clock has been set back.
        full_at = min(max(stored, now), now + allowance)
        pause = max(0, full_at + sessions * _REFILL_SECONDS - allowance - now)
        await marks.put(connection, _MARK, full_at if pause else full_at + sessions * _REFILL_SECONDS)
    return pause
