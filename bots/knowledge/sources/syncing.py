"""Brings what is stored of a remote source in step with it, in one process at a time."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import ParserStopped, Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.sources.document import STILL_IN_USE, pack
from bots.knowledge.sources.files import reader_version
from bots.knowledge.sources.origin import (
    Before,
    Fetched,
    LeftOut,
    Origin,
    SourceFailed,
    Unavailable,
    Unchanged,
    Version,
)
from bots.knowledge.sources.remote import Remote
from bots.knowledge.sources.zips import NO_DOCUMENTS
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
_WEEK = 7 * 24 * 3600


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
    failures: int = 0
    """In a row."""
    retry_at: float = 0
    """After a failure: when it is due again."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Causes, by path."""
    unused_patterns: list[str] = field(default_factory=list)
    """Those of `exclude` that matched nothing."""
    version: str = ""
    recipe: str = ""
    """The selection and the parsers that it ran with."""


@dataclass(frozen=True, kw_only=True)
class Status:
    """A source as an admin sees it."""

    title: str
    """For one from chat: the address that removes it."""
    personas: tuple[str, ...]
    workspace: str
    """The one in which it was added from chat; empty for a source of the bot folder."""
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
        self._recipes: dict[str, str] = {}
        """With which this process last ran each source."""

    async def statuses(self, remotes: list[Remote]) -> list[Status]:
        states = [(each, await self._state(each)) for each in remotes]
        return [
            Status(
                title=remote.title,
                personas=tuple(dict.fromkeys(each.persona for each in remote.mentions)),
                workspace=remote.workspace,
                report=Report(**state.report),
                progress=state.progress if state.held_until > time.time() else None,
            )
            for remote, state in states
        ]

    async def forget_all_but(self, remotes: list[Remote], *, at_once: bool) -> None:
        """Unless `at_once`, it spares what ran lately: another machine may have a newer folder."""
        async with self._database.read() as connection:
            states = await remote_sources.states(connection)
        named, since = {each.key for each in remotes}, time.time() - (0 if at_once else _WEEK)
        unnamed = [
            key
            for key, state in states.items()
            if key not in named and max(state.held_until, state.report.get("ran_at", 0)) <= since
        ]
        if unnamed:
            async with self._database.write() as connection:
                await remote_sources.forget(connection, unnamed)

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
        self._recipes[remote.key] = recipe
        run = _Run(self._database, self._parser, remote, holder, self._reader, on_progress)
        try:
            work = run.go(lambda: remote.origin(self._folder, env), last, recipe, accept_removals)
            await until_one_ends(work, run.keep_claim())
        except _Overtaken:
            log.info("Stopped fetching %s: it was removed, or another process took over.", remote.title)
        finally:
            with suppress(StorageError):
                async with self._database.write() as connection:
                    await remote_sources.release(connection, remote.key, holder)
        return True

    async def _state(self, remote: Remote) -> SourceState:
        async with self._database.read() as connection:
            return await remote_sources.state(connection, remote.key)

    def _due_at(self, remote: Remote, last: Report, recipe: str) -> float:
        if last.recipe == recipe:
            return last.retry_at if last.failure else last.ran_at + remote.refresh_seconds
        # Two machines with different folders or versions would otherwise take turns without a pause.
        return last.ran_at + _RETRY_SECONDS if self._recipes.get(remote.key) == recipe else 0

    async def _claim(self, remote: Remote, holder: str, when: When, recipe: str) -> Report | None:
        has_waited = False
        while True:
            state, now = await self._state(remote), time.time()
            last = Report(**state.report)
            if when == "never fetched" and (last.fetched_at or last.documents):
                return None
            if when == "due" and (now < state.held_until or now < self._due_at(remote, last, recipe)):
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
        self._had_text: set[str] = set()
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
        self, source: Callable[[], Origin], last: Report, recipe: str, accept_removals: bool
    ) -> None:
        remote = self._remote
        async with self._database.read() as connection:
            self._stored = await remote_sources.entries(connection, remote.key)
        self._had_text = {path for path, each in self._stored.items() if each.has_text}
        before = Before(
            entries={
                path: each if each.reader == self._reader else replace(each, digest="")
                for path, each in self._stored.items()
            },
            version=last.version if last.recipe == recipe else "",
            skipped=last.skipped.keys(),
            links=self._links,
        )
        report, gone = Report(fetched_at=last.fetched_at, held=last.held, recipe=recipe), set[str]()
        try:
            version = await self._read(source, before)
        except SourceFailed as error:
            failure: SourceFailed | None = error
        else:
            failure, unused = None, remote.unused_patterns()
            if version and version == before.version:
                self._kept, self._skipped, unused = set(self._stored), last.skipped, last.unused_patterns
            gone, held = await asyncio.to_thread(self._removals, last, accept_removals)
            version = "" if held or self._must_retry else version
            report = replace(
                report, held=held, version=version, fetched_at=time.time(), unused_patterns=unused
            )
        await self._save()
        documents = len(self._had_text - gone) + self._added
        if not documents and not failure:
            cause = next(iter(self._skipped.values()), NO_DOCUMENTS)
            failure, report = SourceFailed(cause), replace(report, fetched_at=last.fetched_at)
        if failure:
            pause = (
                remote.refresh_seconds if failure.will_recur else _RETRY_SECONDS * 2 ** min(last.failures, 10)
            )
            pause = max(min(pause, remote.refresh_seconds), min(failure.wait, _WEEK))
            report = replace(
                report, failure=str(failure), failures=last.failures + 1, retry_at=time.time() + pause
            )
        report = replace(
            report,
            ran_at=time.time(),
            documents=documents,
            added=self._added,
            changed=self._changed,
            removed=len(gone & self._had_text),
            skipped=dict(sorted(self._skipped.items())[:_LISTED_SKIPS]),
        )
        async with self._database.write() as connection:
            if not await remote_sources.finish(connection, remote.key, self._holder, asdict(report), gone):
                raise _Overtaken

    async def _read(self, source: Callable[[], Origin], before: Before) -> str:
        """Returns the version of the whole source, if it has one. Raises SourceFailed."""
        bounds, title, version = self._remote.bounds, self._remote.title, ""
        try:
            async with asyncio.timeout(bounds.minutes * 60), aclosing(source().read(before)) as findings:
                async for finding in findings:
                    match finding:
                        case Version(version):
                            continue
                        case Fetched():
                            await self._take(finding, before.entries.get(finding.path))
                        case Unchanged(path):
                            self._keep(path, self._stored[path].fault)
                        case Unavailable(path, cause) if path in self._stored:
                            self._keep(path, cause + STILL_IN_USE * (path in self._had_text))
                        case Unavailable(path, cause) | LeftOut(path, cause):
                            self._skipped[path] = cause
                    self._done += 1
                    if self._on_progress:
                        self._on_progress(title, self._done)
                    if time.monotonic() - self._saved_at > _SAVE_SECONDS:
                        await self._save()
        except (SourceFailed, StorageError, _Overtaken):
            raise
        except TimeoutError:
            raise bounds.passed(f"it took over {bounds.minutes:,} minutes") from None
        except Exception as error:
            # What one server sends must not stop the other sources, or a start.
            log.exception("Fetching %s failed.", title)
            raise SourceFailed(f"fetching it broke off ({type(error).__name__}); see the log") from None
        return version

    def _keep(self, path: str, fault: str) -> None:
        self._kept.add(path)
        if fault:
            self._skipped[path] = fault

    async def _take(self, fetched: Fetched, known: Entry | None) -> None:
        path, packed = fetched.path, None
        entry = Entry(
            path=path,
            address=fetched.address,
            version=fetched.version,
            digest=fetched.digest,
            reader=self._reader,
            fault=fetched.refusal,
            has_text=False,
        )
        if known and known.digest == entry.digest:
            entry = replace(entry, fault=known.fault, has_text=known.has_text)
        elif not fetched.refusal:
            entry, packed = await self._parse(fetched, entry)
        if path in self._had_text and not entry.has_text:
            # This is a removal, which waits for the end of the run and may be held.
            self._skipped[path] = entry.fault
            return
        self._keep(path, entry.fault)
        if entry != known:
            self._unsaved.append((entry, "\n".join(fetched.links), packed))

    async def _parse(self, fetched: Fetched, entry: Entry) -> tuple[Entry, str | None]:
        """The passages are None where those that are stored stay."""
        gaps: list[str] = []
        had_text = entry.path in self._had_text
        try:
            passages = await self._parser.read(fetched.filename, fetched.data, gaps.append)
        except Unreadable as error:
            may_pass = isinstance(error, ParserStopped)
            self._must_retry |= may_pass
            fault, reader = error.cause + STILL_IN_USE * had_text, "" if may_pass else self._reader
            return replace(entry, fault=fault, reader=reader, has_text=had_text), None
        if not (passages or gaps or had_text) and formats.is_picture(fetched.filename):
            return entry, None  # A repository's logos and photographs are no faults.
        if not passages:
            return replace(entry, fault="; ".join([fetched.if_empty or formats.NO_TEXT, *gaps])), None
        packed = await asyncio.to_thread(pack, passages)
        if had_text:
            # A page's bytes often change while its text does not.
            async with self._database.read() as connection:
                stored = await remote_sources.passages(connection, self._remote.key, [entry.path])
            self._changed += stored.get(entry.path) != packed
        else:
            self._added += 1
        return replace(entry, fault="; ".join(gaps) and f"in part: {'; '.join(gaps)}", has_text=True), packed

    def _removals(self, last: Report, accept_removals: bool) -> tuple[set[str], int]:
        """What goes, and how many documents are held back. What the operator has excluded always goes."""
        excluded = set(filter(self._remote.excludes, self._stored))
        missing, wanted = self._stored.keys() - self._kept - excluded, self._had_text - excluded
        lost = len(missing & wanted)
        # What a held or a killed run has added must not make the same loss look small.
        is_most = lost * 2 > min(len(wanted), last.documents or len(wanted)) or 0 < last.held <= lost
        return (excluded, lost) if is_most and not accept_removals else (excluded | missing, 0)

    async def _links(self, paths: Sequence[str]) -> dict[str, str]:
        async with self._database.read(brief=True) as connection:
            return await remote_sources.links(connection, self._remote.key, paths)

    async def _save(self) -> None:
        if self._unsaved:
            async with self._database.write() as connection:
                if not await remote_sources.save(connection, self._remote.key, self._holder, self._unsaved):
                    raise _Overtaken
        self._unsaved, self._saved_at = [], time.monotonic()
