"""What a running bot does by the clock."""

import asyncio
import logging
import time
from collections.abc import Collection, Coroutine
from typing import Any

from bots.runtime.core import Core
from bots.runtime.stored_responses import sweep_responses
from bots.util.tasks import keep_running
from storage import activity, inbox, marks, retention
from storage.errors import StorageError
from walkon.cli import process
from walkon.folder.watching import watch
from walkon.service import refreshing
from walkon.wiring import Parts

log = logging.getLogger(__name__)

_FOLLOW_SECONDS = 1
_RETENTION_SECONDS = 3600
_MEMORY_SECONDS = 30
_KEPT_WAITING_DAYS = 7
_DAY = 86_400


def staying_current(parts: Parts) -> list[Coroutine[Any, Any, None]]:
    """For every process that serves a bot: it follows the folder, and what others store or erase."""
    core = parts.core
    return [
        keep_running(lambda: watch(parts)),
        keep_running(lambda: follow_other_processes(core)),
        keep_running(lambda: apply_retention(core)),
        keep_running(lambda: refreshing.take_in_fetched(core)),
        keep_running(lambda: refreshing.follow_threads(core)),
    ]


async def warn_of_stranded(core: Core, platforms: Collection[str]) -> None:
    async with core.database.read() as connection:
        backlogs = await inbox.backlogs(connection)
    for backlog in backlogs:
        if backlog.platform not in platforms:
            log.warning(
                "%d messages wait for %s, for which this process has no token. They are kept.",
                backlog.waiting,
                backlog.platform,
            )


async def follow_other_processes(core: Core) -> None:
    """Takes in their uploads, and a restore. All else from chat is read by its workspace's revision."""
    known: tuple[object, object] | None = None
    while True:
        try:
            async with core.database.read() as connection:
                now = await marks.get(connection, marks.RESTORED), await activity.uploads_stamp(connection)
            if known and now[0] != known[0]:
                log.warning("The database has been restored from a backup. Carrying on with what it holds.")
            # At first, nothing says whether an upload came while this process was starting.
            if now != known and (known or not core.database.is_sqlite):
                await core.reload()
            known = now
        except StorageError as error:
            log.debug("%s", error)
        await asyncio.sleep(_FOLLOW_SECONDS)


async def apply_retention(core: Core) -> None:
    while True:
        privacy, now = core.directory.snapshot.settings.privacy, time.time()
        try:
            async with core.database.write() as connection:
                await inbox.abandon(connection, now - max(privacy.trace_days, _KEPT_WAITING_DAYS) * _DAY)
                await retention.prune(
                    connection,
                    traces_before=now - privacy.trace_days * _DAY,
                    history_before=now - privacy.history_days * _DAY if privacy.history_days else None,
                )
            await core.database.scrub()
            await sweep_responses(core)
        except StorageError as error:
            log.error("Old records could not be removed this hour. %s", error)
        await asyncio.sleep(_RETENTION_SECONDS)


async def look_for_damage(core: Core) -> None:
    """So that the log tells of it where nothing asks /health."""
    while True:
        try:
            await core.database.verify()
        except StorageError as error:
            log.error("%s", error)
        await asyncio.sleep(_DAY)


async def return_memory() -> None:
    while True:
        await asyncio.to_thread(process.return_free_memory)
        await asyncio.sleep(_MEMORY_SECONDS)
