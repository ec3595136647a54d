"""Turns a bot folder into a snapshot, and keeps that current while the folder is edited."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from adapters.registry import installed
from bots.config.model import ModelSettings
from bots.config.search import OFF
from bots.config.settings import Settings
from bots.encoders.embedder import Embedder
from bots.encoders.loading import load_embedder, load_reranker
from bots.knowledge.library import Changes, Library
from bots.knowledge.search.finder import Finder
from bots.knowledge.sources.remote import Remote
from bots.model.catalog import Models
from bots.runtime.snapshot import Snapshot, train_router
from bots.safety.screen import Screen
from bots.wording.phrasebook import Phrasebook
from bots.wording.prompts import ModelPrompts
from personas.faults import InvalidFiles
from storage.database import Database
from walkon.cli.logs import follow_folder
from walkon.folder.fetch_progress import fetch_progress
from walkon.folder.loading import BotFolder, load_folder

log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]

_Part = Embedder | Library | Models

_NEED_RESTART = ("database", "monitor", "web.listen")
# Longer than a turn may take.
_LINGER_SECONDS = 3600


class Staging:
    """Builds snapshots from the folder, and puts them in use."""

    def __init__(self, folder: BotFolder, database: Database, state: Path) -> None:
        self.folder = folder
        self.changes = Changes()
        """To the documents, at the latest load."""
        self.publish: Callable[[Snapshot], None] = lambda _snapshot: None
        self._database = database
        self._state = state
        self._snapshot: Snapshot | None = None
        self._routed_on = (-1, -1)
        self._loads = 0
        self._lacks_reranker = False
        self._lock = asyncio.Lock()
        self._open: dict[_Part, float] = {}
        """Each with the time at which it was last part of the snapshot."""

    async def load(self) -> Snapshot:
        """Documents can be searched by keyword when this returns; `embed` does the rest."""
        async with self._lock:
            return await self._stage(self.folder)

    async def fetch_new(self) -> Snapshot:
        """After `load`: fetches the websites and repositories that never were, and no others."""
        assert self._snapshot
        library = self._snapshot.library
        if all(each.report.fetched_at for each in await library.statuses(_is_of_the_folder)):
            return self._snapshot
        with fetch_progress() as on_progress:
            await library.sync("never fetched", only=_is_of_the_folder, on_progress=on_progress)
        first = self.changes
        snapshot = await self.load()
        self.changes = replace(first, added=(*first.added, *self.changes.added))
        return snapshot

    async def reload(self) -> list[str]:
        """Returns the faults. With any in the settings or the cast, the last good version stays."""
        async with self._lock:
            faults = []
            try:
                folder = await asyncio.to_thread(load_folder, self.folder.path)
            except InvalidFiles as invalid:
                folder, faults = self.folder, [str(fault) for fault in invalid.faults]
                for line in ("Keeping the last good settings and personas.", *faults):
                    log.error("%s", line)
            for warning in set(folder.warnings) - set(self.folder.warnings):
                log.warning("%s", warning)
            of_adapters = (
                f"{each.name}.{key}" for each in installed().values() for key in each.needs_restart
            )
            for key in (*_NEED_RESTART, *of_adapters):
                if attrgetter(key)(folder.settings) != attrgetter(key)(self.folder.settings):
                    log.warning("The change to `%s` applies at the next start.", key)
            follow_folder(folder)
            snapshot = await self._stage(folder)
            return faults + [f"{each.document}: {each.cause}" for each in snapshot.library.shelf.skipped]

    async def embed(self, on_progress: Progress | None = None) -> None:
        """Embeds what is missing, and lets the router learn from it."""
        embedded_for = -1
        # A reload that comes meanwhile may bring more documents, or another embedder.
        while self._snapshot and embedded_for != self._loads:
            embedded_for = self._loads
            await self._snapshot.library.fill(on_progress)
            async with self._lock:
                snapshot = self._snapshot
                if self._routed_on != _extent(snapshot.library):
                    self._routed_on = _extent(snapshot.library)
                    router = await train_router(snapshot.cast, snapshot.library, snapshot.embedder)
                    self._set(replace(snapshot, router=router))

    def log_skipped(self) -> None:
        for skipped in self.changes.skipped:
            log.warning("Skipped %s: %s", skipped.document, skipped.cause)
        for partial in self.changes.partly_read:
            log.warning("Read only part of %s: %s", partial.document, partial.cause)

    async def close(self) -> None:
        await self._close(list(self._open))

    async def _close(self, parts: list[_Part]) -> None:
        for part in reversed(parts):
            del self._open[part]
            await part.close()

    async def _keep_open(self, *parts: _Part | None) -> None:
        """Closes what earlier reloads replaced, once no turn can be using it."""
        now, old = time.monotonic(), self._snapshot
        in_use = (*((old.embedder, old.library, old.models) if old else ()), *parts)
        self._open |= {part: now for part in in_use if part}
        await self._close([part for part, used in self._open.items() if now - used > _LINGER_SECONDS])

    async def _stage(self, folder: BotFolder) -> Snapshot:
        """Keeps each part of the last snapshot whose settings have not changed."""
        old, settings = self._snapshot, folder.settings
        search = settings.search
        # A model that could not be had is tried again.
        same_embedder = old is not None and old.settings.search.embedder == search.embedder
        kept = old.embedder if old and same_embedder else None
        embedder = kept or await load_embedder(search, self._database, folder.path, again=same_embedder)
        if old and old.embedder is embedder:
            library, screen = old.library, old.screen
        else:
            library = Library(folder.path, self._database, embedder, self._state)
            screen = await Screen.build(embedder)
        same_search = old and old.settings.search == search and old.embedder is embedder
        if old and same_search and not self._lacks_reranker:
            finder = old.finder
        else:
            reranker = await load_reranker(search, folder.path, again=bool(same_search))
            finder = Finder(embedder, reranker)
            self._lacks_reranker = reranker is None and search.reranker != OFF
        phrasebook = Phrasebook().reworded(settings.wording)
        if old and _models_of(old.settings, old.phrasebook) == _models_of(settings, phrasebook):
            models = old.models
        else:
            models = Models(*_models_of(settings, phrasebook))

        await self._keep_open(embedder, library, models)

        self.changes = await library.refresh(folder.cast, folder.env)
        if old:
            self.log_skipped()
        if old and old.library is library and dict(old.cast) == dict(folder.cast) and not self.changes:
            router = old.router
        else:
            self._routed_on = _extent(library)
            router = await train_router(folder.cast, library, embedder)
        self.folder, self._loads = folder, self._loads + 1
        if old and router is old.router and finder is old.finder and old.settings == settings:
            return old
        return self._set(
            Snapshot(
                settings=settings,
                cast=folder.cast,
                phrasebook=phrasebook,
                models=models,
                embedder=embedder,
                library=library,
                finder=finder,
                screen=screen,
                router=router,
            )
        )

    def _set(self, snapshot: Snapshot) -> Snapshot:
        self._snapshot = snapshot
        self.publish(snapshot)
        return snapshot


def _models_of(
    settings: Settings, phrasebook: Phrasebook
) -> tuple[ModelSettings | None, dict[str, ModelSettings], ModelPrompts]:
    return settings.model, settings.models, phrasebook.model_prompts


def _is_of_the_folder(remote: Remote) -> bool:
    return not remote.workspace


def _extent(library: Library) -> tuple[int, int]:
    return len(library.shelf.index.passages), library.shelf.embedded
