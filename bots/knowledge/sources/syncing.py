"""Brings what is stored of a remote source in step with it, in one process at a time."""

import asyncio
import json
import logging
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import ParserStopped, Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.sources import origin
from bots.knowledge.sources.document import pack
from bots.knowledge.sources.files import reader_version
from bots.knowledge.sources.origin import Before, End, Fetched, LeftOut, SourceFailed, Unavailable, Unchanged
from bots.knowledge.sources.remote import Remote
from bots.util.tasks import until_one_ends
from storage import remote_sources
from storage.database import Database
from storage.errors import StorageError
from storage.remote_sources import Entry, SourceState

log = logging.getLogger(__name__)

When = Literal["now", "due", "never fetched"]
Progress = Callable[[str, int], None]

_CLAIM_SECONDS = 30
_RENEW_SECONDS = 5
_RETRY_SECONDS = 900
_SAVE_SECONDS = 1
_LISTED_SKIPS = 5000


@dataclass(frozen=True, kw_only=True)
class Report:
    """How a source's last run went."""

    ran_at: float = 0
    fetched_at: float = 0
    """When a run last reached the source's end."""
    documents: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    held: int = 0
    """How many would have been removed, had that not been most of the source."""
    failure: str = ""
    skipped: dict[str, str] = field(default_factory=dict)
    """Causes, by path."""
    version: str = ""
    recipe: str = ""
    """The selection and the parsers that it ran with."""


@dataclass(frozen=True, kw_only=True)
class Status:
    """A source as an admin sees it."""

    title: str
    report: Report
    progress: int | None
    """While it is being fetched: the documents so far."""


class _Overtaken(Exception):
    """Another process has the source now, or it was dropped."""


class Syncer:
    """Fetches sources into the database."""

    def __init__(self, folder: Path, database: Database, parser: Parser) -> None:
        self._folder = folder
        self._database = database
        self._parser = parser
        self._reader = ""

    async def statuses(self, remotes: list[Remote]) -> list[Status]:
        states = [(each, await self._state(each)) for each in remotes]
        return [
            Status(
                title=remote.title,
                report=Report(**state.report),
                progress=state.progress if state.held_until > time.time() else None,
            )
            for remote, state in states
        ]

    async def forget_all_but(self, remotes: list[Remote]) -> None:
        async with self._database.read() as connection:
            unnamed = (await remote_sources.states(connection)).keys() - {each.key for each in remotes}
        if unnamed:
            async with self._database.write() as connection:
                await remote_sources.forget(connection, list(unnamed))

    async def sync(
        self,
        remote: Remote,
        env: Mapping[str, str],
        when: When,
        *,
        accept_removals: bool = False,
        on_progress: Progress | None = None,
    ) -> bool:
        """Whether it ran. Unless `when` is "due", it waits for another process that is at it."""
        self._reader = self._reader or (await asyncio.to_thread(reader_version)).hex()[:16]
        holder, recipe = uuid.uuid4().hex, f"{remote.selection} {self._reader}"
        last = await self._claim(remote, holder, when, recipe)
        if last is None:
            return False
        run = _Run(self._database, self._parser, remote, holder, self._reader, on_progress)
        try:
            work = run.go(lambda: remote.origin(self._folder, env), last, recipe, accept_removals)
            await until_one_ends(work, run.keep_claim())
        except _Overtaken:
            log.warning("Another process took over the fetching of %s.", remote.title)
        finally:
            with suppress(StorageError):
                async with self._database.write() as connection:
                    await remote_sources.release(connection, remote.key, holder)
        return True

    async def _state(self, remote: Remote) -> SourceState:
        async with self._database.read() as connection:
            states = await remote_sources.states(connection)
        return states.get(remote.key) or SourceState(key=remote.key, report={})

    async def _claim(self, remote: Remote, holder: str, when: When, recipe: str) -> Report | None:
        has_waited = False
        while True:
            state, now = await self._state(remote), time.time()
            last = Report(**state.report)
            rest = min(remote.refresh_seconds, _RETRY_SECONDS) if last.failure else remote.refresh_seconds
            if when == "never fetched" and last.fetched_at:
                return None
            if when == "due" and last.recipe == recipe and now < last.ran_at + rest:
                return None
            async with self._database.write() as connection:
                if await remote_sources.claim(connection, state, holder, now, now + _CLAIM_SECONDS):
                    return last
            if when == "due":
                return None
            if not has_waited:
                log.warning("Waiting for another process that is fetching %s.", remote.title)
            has_waited = True
            await asyncio.sleep(1)


class _Run:
    """One pass through a source. It saves as it goes, and removes only at the end."""

    def __init__(
        self,
        database: Database,
        parser: Parser,
        remote: Remote,
        holder: str,
        reader: str,
        on_progress: Progress | None,
    ) -> None:
        self._database = database
        self._parser = parser
        self._remote = remote
        self._holder = holder
        self._reader = reader
        self._on_progress = on_progress
        self._stored: dict[str, Entry] = {}
        self._unsaved: list[tuple[Entry, str, str | None]] = []
        self._saved_at = time.monotonic()
        self._kept: set[str] = set()
        self._skipped: dict[str, str] = {}
        self._done = self._added = self._changed = 0
        self._must_retry = False

    async def keep_claim(self) -> None:
        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            async with self._database.write() as connection:
                until = time.time() + _CLAIM_SECONDS
                if not await remote_sources.extend(
                    connection, self._remote.key, self._holder, until, self._done
                ):
                    raise _Overtaken

    async def go(
        self, source: Callable[[], origin.Origin], last: Report, recipe: str, accept_removals: bool
    ) -> None:
        async with self._database.read() as connection:
            self._stored = await remote_sources.entries(connection, self._remote.key)
        before = Before(
            entries={path: each for path, each in self._stored.items() if each.reader == self._reader},
            version=last.version if last.recipe == recipe else "",
            links=self._links,
        )
        report, gone = Report(fetched_at=last.fetched_at, recipe=recipe), set[str]()
        try:
            async with asyncio.timeout(origin.MOST_SECONDS):
                end = await self._read(source(), before)
        except SourceFailed as failure:
            report = replace(report, failure=str(failure))
        except TimeoutError:
            hours = origin.MOST_SECONDS // 3600
            report = replace(report, failure=f"it took over {hours} hours; name a part, or use `exclude`")
        except (StorageError, _Overtaken):
            raise
        except Exception as error:
            # What one server sends must not stop the other sources, or a start.
            log.exception("Fetching %s failed.", self._remote.title)
            report = replace(report, failure=f"fetching it broke off ({type(error).__name__}); see the log")
        else:
            if end.version and end.version == before.version:
                self._kept, self._skipped = set(self._stored), last.skipped
            gone, held = await asyncio.to_thread(self._removals, end, accept_removals)
            version = "" if held or self._must_retry else end.version
            report = replace(report, held=held, version=version, fetched_at=time.time())
        await self._save()
        documents = len((self._stored.keys() | self._kept) - gone)
        if not documents and not report.failure:
            cause = next(iter(self._skipped.values()), "it has no documents in a format that Walkon reads")
            report = replace(report, failure=cause, fetched_at=last.fetched_at)
        report = replace(
            report,
            ran_at=time.time(),
            documents=documents,
            added=self._added,
            changed=self._changed,
            removed=len(gone),
            skipped=dict(sorted(self._skipped.items())[:_LISTED_SKIPS]),
        )
        async with self._database.write() as connection:
            if not await remote_sources.finish(
                connection, self._remote.key, self._holder, asdict(report), gone
            ):
                raise _Overtaken

    async def _read(self, source: origin.Origin, before: Before) -> End:
        end = End(complete=False)
        async with aclosing(source.read(before)) as findings:
            async for finding in findings:
                match finding:
                    case End():
                        end = finding
                        continue
                    case Fetched():
                        await self._take(finding, before.entries.get(finding.path))
                    case Unchanged(path):
                        self._keep(path, self._stored[path].fault)
                    case Unavailable(path, cause) if path in self._stored:
                        self._keep(path, cause)
                    case Unavailable(path, cause) | LeftOut(path, cause):
                        self._skipped[path] = cause
                self._done += 1
                if self._on_progress:
                    self._on_progress(self._remote.title, self._done)
                if time.monotonic() - self._saved_at > _SAVE_SECONDS:
                    await self._save()
        return end

    def _keep(self, path: str, fault: str = "") -> None:
        self._kept.add(path)
        if fault:
            self._skipped[path] = f"{fault} (its last good version is still in use)"

    async def _take(self, fetched: Fetched, known: Entry | None) -> None:
        path, packed = fetched.path, None
        entry = Entry(
            path=path,
            address=fetched.address,
            version=fetched.version,
            digest=fetched.digest,
            reader=self._reader,
            fault="",
        )
        if known and known.digest == entry.digest:
            entry = replace(entry, fault=known.fault)
        else:
            try:
                passages = await self._parser.read(fetched.filename, fetched.data)
            except Unreadable as error:
                may_pass = isinstance(error, ParserStopped)
                self._must_retry |= may_pass
                if path not in self._stored:
                    self._skipped[path] = error.cause
                    return
                entry = replace(entry, fault=error.cause, reader="" if may_pass else self._reader)
            else:
                if not passages:
                    self._skipped[path] = fetched.if_empty or formats.NO_TEXT
                    return
                packed = await asyncio.to_thread(pack, passages)
                await self._count(path, packed)
        self._keep(path, entry.fault)
        if entry != known:
            self._unsaved.append((entry, json.dumps(fetched.links), packed))

    async def _count(self, path: str, packed: str) -> None:
        """A page's bytes often change while its text does not."""
        if path not in self._stored:
            self._added += 1
            return
        async with self._database.read() as connection:
            self._changed += await remote_sources.passages(connection, self._remote.key, [path]) != {
                path: packed
            }

    def _removals(self, end: End, accept_removals: bool) -> tuple[set[str], int]:
        """What goes, and how many are held back. What the operator has excluded always goes."""
        excluded = set(filter(self._remote.excludes, self._stored))
        wanted = self._stored.keys() - excluded
        missing = {path for path in wanted - self._kept if end.complete or path in self._skipped}
        if len(missing) * 2 > len(wanted) and not accept_removals:
            return excluded, len(missing)
        return excluded | missing, 0

    async def _links(self, path: str) -> list[str]:
        async with self._database.read(brief=True) as connection:
            links: list[str] = json.loads(
                await remote_sources.links(connection, self._remote.key, path) or "[]"
            )
        return links

    async def _save(self) -> None:
        if self._unsaved:
            async with self._database.write() as connection:
                if not await remote_sources.save(connection, self._remote.key, self._holder, self._unsaved):
                    raise _Overtaken
        self._unsaved, self._saved_at = [], time.monotonic()
