"""The documents of websites and repositories, as every worker finds them in the database."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bots.knowledge.passage import Passage
from bots.knowledge.sources.addresses import without_secrets
from bots.knowledge.sources.document import Skipped, unpack
from bots.knowledge.sources.links import address
from bots.knowledge.sources.remote import Coverage, Mention, Remote, remotes_of
from bots.knowledge.sources.source import Holdings, UnusedPattern
from bots.knowledge.sources.syncing import Report
from personas.schema import Persona
from storage import remote_sources
from storage.database import Database
from storage.remote_sources import AddedSource, Entry, SourceState
from storage.uploads import UploadKey

_Documents = dict[str, tuple[Entry, tuple[Passage, ...]]]


class FetchedDocuments:
    """What has been fetched for a cast and for the workspaces. It needs no network."""

    def __init__(self, folder: Path, database: Database) -> None:
        self._holdings = Holdings()
        self._folder = folder
        self._database = database
        self._cast: dict[str, Persona] = {}
        self._added: list[AddedSource] = []
        self._revisions: dict[str, str] = {}
        self._documents: dict[str, _Documents] = {}

    def holdings(self) -> Holdings:
        return self._holdings

    async def remotes(self) -> list[Remote]:
        """As of now: another process may have added or removed an address."""
        async with self._database.read() as connection:
            return remotes_of(self._cast, await remote_sources.added(connection))

    async def is_behind(self) -> bool:
        added, remotes, states = await self._read(self._cast)
        return (added, _revisions(remotes, states)) != (self._added, self._revisions)

    async def update(self, cast: Mapping[str, Persona]) -> None:
        added, remotes, states = await self._read(cast)
        revisions = _revisions(remotes, states)
        if (added, revisions, dict(cast)) == (self._added, self._revisions, self._cast):
            return
        self._documents = {
            each.key: self._documents[each.key]
            if revisions[each.key] == self._revisions.get(each.key)
            else await self._load(each)
            for each in remotes
        }
        holdings = await asyncio.to_thread(self._arrange, remotes)
        ran = [(each, Report(**states[each.key].report)) for each in remotes if each.key in states]
        # The admins of every workspace are shown these. Faults of single pages are in the reports.
        holdings.skipped = [
            Skipped(without_secrets(remote.title), without_secrets(cause))
            for remote, report in ran
            if not remote.workspace and (cause := _fault(report))
        ]
        holdings.unused_patterns = [
            UnusedPattern(persona=mention.persona, source=remote.title, pattern=pattern)
            for remote, report in ran
            for mention in remote.mentions
            for pattern in mention.source.exclude
            if pattern in report.unused_patterns
        ]
        self._holdings = holdings
        self._added, self._revisions, self._cast = added, revisions, dict(cast)

    async def _read(
        self, cast: Mapping[str, Persona]
    ) -> tuple[list[AddedSource], list[Remote], dict[str, SourceState]]:
        async with self._database.read() as connection:
            added = await remote_sources.added(connection)
            remotes = remotes_of(cast, added)
            return added, remotes, await remote_sources.states(connection) if remotes else {}

    async def _load(self, remote: Remote) -> _Documents:
        old = self._documents.get(remote.key, {})
        async with self._database.snapshot() as connection:
            stored = await remote_sources.entries(connection, remote.key)
            entries = {path: entry for path, entry in stored.items() if entry.has_text}
            changed = [path for path, entry in entries.items() if path not in old or old[path][0] != entry]
            packed = await remote_sources.passages(connection, remote.key, changed)
        name = remote.mentions[0].name
        return await asyncio.to_thread(
            lambda: {
                path: (entry, unpack(name(path), packed[path])) if path in packed else old[path]
                for path, entry in entries.items()
            }
        )

    def _arrange(self, remotes: list[Remote]) -> Holdings:
        arranged = Holdings()
        # From the widest to the narrowest, whose copy is taken where sources overlap.
        mentions = sorted((each for remote in remotes for each in remote.mentions), key=lambda m: len(m.root))
        coverages = {}
        for persona in dict.fromkeys(each.persona for each in mentions if not each.added):
            own = [each for each in mentions if each.persona == persona and not each.added]
            coverage = coverages[persona] = Coverage(own, self._folder)
            chosen = {
                mention.name(path): (coverage.terms(mention, path, entry.address), passages)
                for mention in own
                for path, (entry, passages) in self._documents[mention.key].items()
                if not (mention.excludes(path) or coverage.excludes(mention, path))
            }
            arranged.terms[persona] = {
                _place(arranged.documents, name, passages): terms
                for name, (terms, passages) in chosen.items()
            }
        for mention in mentions:
            if mention.added:
                self._arrange_added(arranged, mention, mention.added, coverages.get(mention.persona))
        return arranged

    def _arrange_added(
        self, arranged: Holdings, mention: Mention, added: AddedSource, filed: Coverage | None
    ) -> None:
        names = set()
        for path, (entry, passages) in self._documents[mention.key].items():
            name, site = mention.name(path), mention.site(path, entry.address)
            # A page that the bot folder gives the persona, or limits, keeps the operator's terms.
            is_limited = filed and filed.terms(mention, path).limits
            if not (is_limited or mention.excludes(path)) and name not in arranged.terms.get(
                added.persona, ()
            ):
                names.add(name)
                arranged.from_chat[UploadKey(added.workspace, added.persona, name)] = tuple(
                    replace(each, link=address(each, site) or "") for each in passages
                )
        arranged.addresses[added] = frozenset(names)


def _revisions(remotes: list[Remote], states: Mapping[str, SourceState]) -> dict[str, str]:
    return {each.key: states[each.key].revision if each.key in states else "" for each in remotes}


def _place(placed: dict[str, tuple[Passage, ...]], name: str, passages: tuple[Passage, ...]) -> str:
    """One address can show two personas different texts, if one of them signs in. Each keeps its own."""
    free, copies = name, 1
    while placed.setdefault(free, passages) != passages:
        copies += 1
        free = f"{name} ({copies})"
        passages = tuple(replace(each, document=free) for each in passages)
    return free


def _fault(report: Report) -> str:
    if report.failure:
        return report.failure + (" (what was fetched before is still in use)" if report.documents else "")
    if report.held:
        return (
            f"{report.held:,} of its documents seem gone, and are kept until `walkon sync --accept-removals`"
        )
    return ""
