"""Keeps a current shelf of the cast's documents."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

from bots.encoders.embedder import Embedder, EncoderError, Vector
from bots.knowledge import vectors
from bots.knowledge.passage import Passage
from bots.knowledge.reading.parser import Parser
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.shelf import Layout, Shelf
from bots.knowledge.sources.document import Skipped
from bots.knowledge.sources.fetched import FetchedDocuments
from bots.knowledge.sources.files import Files
from bots.knowledge.sources.remote import Remote
from bots.knowledge.sources.scanning import source_path
from bots.knowledge.sources.source import Holdings, Source
from bots.knowledge.sources.syncing import Progress, Status, Syncer, When
from bots.knowledge.sources.threads import ThreadDocuments
from bots.knowledge.sources.uploads import Uploads, document_name, safe_name
from bots.util.kept import Kept
from personas.schema import Persona
from storage.database import Database
from storage.uploads import UploadKey

log = logging.getLogger(__name__)

_FILL_BATCH = 64
_PUBLISH_SECONDS = 3
_FAILURES_IN_A_ROW = 3

_Contents = dict[str | UploadKey, tuple[Passage, ...]]


@dataclass(frozen=True, kw_only=True)
class Changes:
    """Since the last refresh; for the first, since the last run."""

    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    """Faults that this process has not reported before."""
    partly_read: tuple[Skipped, ...] = ()
    """Of the documents that were added or changed."""

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed or self.skipped)


class Library:
    """All documents, kept read and indexed as they change."""

    def __init__(
        self, folder: Path, database: Database, embedder: Embedder | None, state: Path | None = None
    ) -> None:
        """`state`: a folder in which the index may be left for the next run."""
        self._kept = Kept(state / "index") if state else None
        self.shelf = Shelf(index=SearchIndex(()), layout=Layout({}, {}, {}))
        self._folder = folder
        self._database = database
        self._embedder = embedder
        self._parser = Parser()
        self._files = Files(folder, database, self._parser)
        self._uploads = Uploads(database, self._parser)
        self._fetched = FetchedDocuments(folder, database)
        self._threads = ThreadDocuments(database)
        self._sources: tuple[Source, ...] = (self._uploads, self._fetched, self._threads, self._files)
        self._syncer = Syncer(folder, database, self._parser)
        self._env: Mapping[str, str] = {}
        self._contents: _Contents = {}
        self._loaded = False
        self._publishing = asyncio.Lock()
        self._filling = asyncio.Lock()

    async def refresh(self, cast: Mapping[str, Persona], env: Mapping[str, str] | None = None) -> Changes:
        """Publishes a shelf with the vectors that are stored already; `fill` computes the rest.

        It fetches nothing. `env` holds the secrets that `sync` will need.
        """
        async with self._publishing:
            self._env = env or {}
            for source in self._sources:
                if source is self._files and not self._loaded:
                    # The first changes are told against what the last run stored.
                    await self._files.load()
                    self._contents, self._loaded = _contents(Holdings.of(self._sources)), True
                await source.update(cast)
            return await self._publish()

    async def fill(self, on_progress: Callable[[int, int], None] | None = None) -> str | None:
        """Embeds what is missing, reporting (done, to do). Returns the cause if some had to be left."""
        if self._embedder is None:
            return None
        async with self._filling:
            tried: set[Passage] = set()
            cause = None
            # A refresh may bring more while these are embedded.
            while cause is None and (missing := await asyncio.to_thread(self._missing, tried)):
                cause = await self._embed(self._embedder, missing, len(tried), on_progress)
                await asyncio.to_thread(tried.update, missing)
        if cause:
            log.warning("Some passages can be found by keyword only, for now: %s", cause)
        return cause

    async def sync(
        self,
        when: When,
        *,
        only: Callable[[Remote], bool] | None = None,
        resting: Collection[str] = (),
        accept_removals: bool = False,
        on_progress: Progress | None = None,
    ) -> bool:
        """Fetches websites and repositories, and says whether any ran. `refresh` then takes them in.

        `resting`: workspaces whose addresses keep what they have, and are not fetched.
        """
        remotes, ran = await self._fetched.remotes(), False
        if only is None and when != "never fetched":
            await self._syncer.forget_all_but(remotes, at_once=when == "now")
        named = {each.key for each in remotes}
        for remote in filter(only, (each for each in remotes if each.workspace not in resting)):
            if remote.key in named and await self._syncer.sync(
                remote, self._env, when, accept_removals=accept_removals, on_progress=on_progress
            ):
                # Another may have been removed while this one was fetched.
                named, ran = {each.key for each in await self._fetched.remotes()}, True
        return ran

    async def statuses(self, only: Callable[[Remote], bool] | None = None) -> list[Status]:
        return await self._syncer.statuses(list(filter(only, await self._fetched.remotes())))

    async def is_behind(self) -> bool:
        """Whether something has been fetched since the last refresh, by any process."""
        return await self._fetched.is_behind()

    async def follow_threads(self) -> bool:
        """Takes in the solved threads that any process has changed, and says whether there were some."""
        if is_behind := await self._threads.is_behind():
            async with self._publishing:
                await self._threads.update()
                await self._publish()
        return is_behind

    async def add_upload(
        self,
        workspace: str,
        persona_id: str,
        name: str,
        data: bytes,
        author: str,
        on_gap: Callable[[str], None] | None = None,
    ) -> int:
        """Returns the number of passages. Raises Unreadable, and then keeps the old version."""
        count = await self._uploads.add(
            UploadKey(workspace, persona_id, safe_name(name)), data, author, on_gap
        )
        async with self._publishing:
            await self._uploads.update()
            await self._publish()
        return count

    async def remove_upload(self, workspace: str, persona_id: str, name: str) -> bool:
        removed = await self._uploads.remove(UploadKey(workspace, persona_id, safe_name(name)))
        async with self._publishing:
            await self._uploads.update()
            await self._publish()
        return removed

    def watched_paths(self, cast: Mapping[str, Persona]) -> tuple[Path, ...]:
        """The cast's sources, but for those inside another. Some may be files, or missing."""
        sources = {
            source_path(self._folder, source)
            for each in cast.values()
            for source in each.knowledge
            if source.path
        }
        return tuple(sorted(path for path in sources if sources.isdisjoint(path.parents)))

    async def close(self) -> None:
        await self._parser.close()

    async def _publish(self) -> Changes:
        held = await asyncio.to_thread(Holdings.of, self._sources)
        before, contents, previous = self._contents, _contents(held), self.shelf
        layout = await asyncio.to_thread(Layout, held.documents, held.from_chat, held.terms)
        index = previous.index
        if layout.passages != index.passages:
            index = await vectors.rebuild(layout.passages, index, self._embedder, self._kept)
        elif self._kept and not index.passages:
            await asyncio.to_thread(self._kept.clear)
        changes, dropped = await asyncio.to_thread(_compare, before, contents)
        await vectors.retire(self._database, dropped, index.passages)
        self._contents = contents
        self.shelf = Shelf(
            index=index,
            layout=layout,
            skipped=tuple(sorted(held.skipped, key=attrgetter("document"))),
            partly_read=tuple(sorted(held.partly_read, key=attrgetter("document"))),
            unsupported=tuple(sorted(held.unsupported)),
            unused_patterns=tuple(held.unused_patterns),
            addresses=held.addresses,
        )
        reported, read = set(previous.skipped), {*changes.added, *changes.changed}
        changes = replace(
            changes, partly_read=tuple(each for each in held.partly_read if each.document in read)
        )
        return replace(changes, skipped=tuple(each for each in self.shelf.skipped if each not in reported))

    def _missing(self, tried: set[Passage]) -> list[Passage]:
        return [passage for passage in vectors.unembedded(self.shelf.index) if passage not in tried]

    async def _embed(
        self,
        embedder: Embedder,
        passages: list[Passage],
        done: int,
        on_progress: Callable[[int, int], None] | None,
    ) -> str | None:
        fresh: dict[Passage, Vector] = {}
        published, failures, cause = time.monotonic(), 0, None
        for start in range(0, len(passages), _FILL_BATCH):
            batch = passages[start : start + _FILL_BATCH]
            try:
                fresh.update(
                    zip(batch, await embedder.embed([each.searched_text for each in batch]), strict=True)
                )
                failures = 0
            except EncoderError as error:
                # One text that a server refuses must not hold up all that come after it.
                failures, cause = failures + 1, str(error)
                if failures == _FAILURES_IN_A_ROW:
                    break
            if time.monotonic() - published > _PUBLISH_SECONDS:
                await self._extend(fresh)
                fresh, published = {}, time.monotonic()
            if on_progress and not failures:
                on_progress(done + start + len(batch), done + len(passages))
        await self._extend(fresh)
        return cause

    async def _extend(self, fresh: Mapping[Passage, Vector]) -> None:
        if fresh:
            async with self._publishing:
                index = await asyncio.to_thread(vectors.extended, self.shelf.index, fresh)
                self.shelf = replace(self.shelf, index=index)


def _contents(held: Holdings) -> _Contents:
    return dict([*held.documents.items(), *held.from_chat.items()])


def _compare(before: _Contents, after: _Contents) -> tuple[Changes, set[Passage]]:
    def names(keys: list[str | UploadKey]) -> tuple[str, ...]:
        return tuple(sorted(key if isinstance(key, str) else document_name(key) for key in keys))

    changed = [key for key in after if key in before and before[key] != after[key]]
    removed = [key for key in before if key not in after]
    added = [key for key in after if key not in before]
    dropped = {passage for key in changed + removed for passage in set(before[key]) - set(after.get(key, ()))}
    return Changes(added=names(added), changed=names(changed), removed=names(removed)), dropped
