"""Applies edits to the bot folder and the documents while the bot is up."""

import asyncio
import logging
from contextlib import aclosing
from pathlib import Path

from watchfiles import Change, awatch

from storage.errors import StorageError
from walkon.env_file import ENV_FILE
from walkon.wiring import Parts

log = logging.getLogger(__name__)

_QUIET_MILLISECONDS = 300
_UNREAD_SUFFIXES = (".log", ".out", ".pyc", ".swp", "~")


async def watch(parts: Parts) -> None:
    """Until cancelled."""
    while True:
        try:
            await _watch_paths(parts)
        except (OSError, RuntimeError, StorageError) as error:
            log.warning("Edits cannot be followed for now: %s", error)
            await asyncio.sleep(30)


async def _watch_paths(parts: Parts) -> None:
    """Returns when there are other folders to watch."""
    paths = _paths(parts)

    def matters(_change: Change, changed: str) -> bool:
        path = Path(changed)
        inside = min(
            (path.relative_to(root).parts for root in paths if path.is_relative_to(root)), key=len, default=()
        )
        hidden = any(part.startswith(".") or part == "__pycache__" for part in inside)
        return path.name == ENV_FILE or not (hidden or changed.endswith(_UNREAD_SUFFIXES))

    # The first time-out shows that the watch has begun; an edit before that is found by looking once.
    batches = awatch(
        *paths,
        watch_filter=matters,
        step=_QUIET_MILLISECONDS,
        rust_timeout=1000,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    looked = False
    async with aclosing(batches):
        async for batch in batches:
            if batch or not looked:
                looked = True
                await parts.core.reload()
            if _paths(parts) != paths:
                return


def _paths(parts: Parts) -> tuple[Path, ...]:
    snapshot = parts.core.directory.snapshot
    return tuple(dict.fromkeys((parts.staging.folder.path, *snapshot.library.watched_paths(snapshot.cast))))
