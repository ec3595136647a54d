"""Applies edits to the bot folder and the documents while the bot is up."""

import asyncio
import logging
import os
from contextlib import aclosing, suppress
from pathlib import Path

from watchfiles import awatch

from storage.errors import StorageError
from walkon.folder.env_file import ENV_FILE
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
    paths = _folders(parts)

    def matters(changed: str) -> bool:
        path = Path(changed)
        inside = min(
            (path.relative_to(root).parts for root in paths if path.is_relative_to(root)), key=len, default=()
        )
        hidden = any(part.startswith(".") or part == "__pycache__" for part in inside)
        return path.name == ENV_FILE or not (hidden or changed.endswith(_UNREAD_SUFFIXES))

    batches = awatch(
        *paths,
        # It would neither yield nor time out while only the database changes, and nothing would be polled.
        watch_filter=None,
        step=_QUIET_MILLISECONDS,
        rust_timeout=1000,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    # Unknown at first, so that the first round looks for edits from before the watch began.
    files = None
    async with aclosing(batches):
        async for batch in batches:
            before, files = files, _single_files(parts)
            if any(matters(changed) for _, changed in batch) or files != before:
                await parts.core.reload()
            if _folders(parts) != paths:
                return


def _sources(parts: Parts) -> tuple[Path, ...]:
    snapshot = parts.core.directory.snapshot
    return snapshot.library.watched_paths(snapshot.cast)


def _folders(parts: Parts) -> tuple[Path, ...]:
    return tuple(dict.fromkeys((parts.staging.folder.path, *filter(os.path.isdir, _sources(parts)))))


def _single_files(parts: Parts) -> dict[Path, tuple[int, int]]:
    """These are polled: editors replace a file, and its folder may be as large as a home folder."""
    stamps = {}
    for path in _sources(parts):
        with suppress(OSError):
            status = path.stat()
            if not path.is_relative_to(parts.staging.folder.path):
                stamps[path] = (0, 0) if path.is_dir() else (status.st_mtime_ns, status.st_size)
    return stamps
