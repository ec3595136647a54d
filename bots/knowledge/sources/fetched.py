"""The documents of websites and repositories, as every worker finds them in the database."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bots.knowledge.passage import Passage
from bots.knowledge.sources.document import Skipped, unpack
from bots.knowledge.sources.remote import Remote, mentions_of, remotes_of, terms_of
from bots.knowledge.sources.scanning import Terms
from bots.knowledge.sources.syncing import Report
from personas.schema import Persona
from storage import remote_sources
from storage.database import Database
from storage.remote_sources import Entry

_Documents = dict[str, tuple[Entry, tuple[Passage, ...]]]


@dataclass(kw_only=True)
class Arranged:
    """Fetched documents under their names, and who has which."""

    passages: dict[str, tuple[Passage, ...]] = field(default_factory=dict)
    terms: dict[str, dict[str, Terms]] = field(default_factory=dict)
    """By persona, then by document."""


class FetchedDocuments:
    """What has been fetched for a cast. It needs no network."""

    def __init__(self, database: Database) -> None:
        self.remotes: list[Remote] = []
        self.arranged = Arranged()
        self.faults: list[Skipped] = []
        """Of whole sources. Those of single pages are in each source's report."""
        self._database = database
        self._cast: dict[str, Persona] = {}
        self._revisions: dict[str, str] = {}
        self._documents: dict[str, _Documents] = {}

    async def is_behind(self) -> bool:
        return (await self._states(self.remotes))[0] != self._revisions

    async def update(self, cast: Mapping[str, Persona]) -> None:
        remotes = remotes_of(cast)
        revisions, reports = await self._states(remotes)
        if revisions == self._revisions and dict(cast) == self._cast:
            return
        self._documents = {
            each.key: self._documents[each.key]
            if revisions[each.key] == self._revisions.get(each.key)
            else await self._load(each)
            for each in remotes
        }
        self.arranged = await asyncio.to_thread(self._arrange, cast)
        self.faults = [
            Skipped(each.title, cause) for each in remotes if (cause := _fault(reports.get(each.key)))
        ]
        self.remotes, self._revisions, self._cast = remotes, revisions, dict(cast)

    async def _states(self, remotes: list[Remote]) -> tuple[dict[str, str], dict[str, Report]]:
        if not remotes:
            return {}, {}
        async with self._database.read() as connection:
            states = await remote_sources.states(connection)
        revisions = {each.key: states[each.key].revision if each.key in states else "" for each in remotes}
        return revisions, {key: Report(**state.report) for key, state in states.items()}

    async def _load(self, remote: Remote) -> _Documents:
        old = self._documents.get(remote.key, {})
        async with self._database.snapshot() as connection:
            entries = await remote_sources.entries(connection, remote.key)
            changed = [path for path, entry in entries.items() if path not in old or old[path][0] != entry]
            packed = await remote_sources.passages(connection, remote.key, changed)
        name = remote.mentions[0].name
        return await asyncio.to_thread(
            lambda: {
                path: (entry, unpack(name(path), packed[path])) if path in packed else old[path]
                for path, entry in entries.items()
            }
        )

    def _arrange(self, cast: Mapping[str, Persona]) -> Arranged:
        arranged = Arranged()
        for persona_id, persona in cast.items():
            mentions, terms = mentions_of(persona), arranged.terms.setdefault(persona_id, {})
            # Where sources overlap, the narrowest one's copy is taken.
            chosen = {
                mention.name(path): (mention.site(path, entry.address), passages)
                for mention in mentions
                for path, (entry, passages) in self._documents[mention.key].items()
                if not mention.excludes(path)
            }
            for name, (site, passages) in chosen.items():
                terms[_place(arranged.passages, name, passages)] = terms_of(name, site, mentions)
        return arranged


def _place(placed: dict[str, tuple[Passage, ...]], name: str, passages: tuple[Passage, ...]) -> str:
    """One address can show two personas different texts, if one of them signs in. Each keeps its own."""
    free, copies = name, 1
    while placed.setdefault(free, passages) != passages:
        copies += 1
        free = f"{name} ({copies})"
        passages = tuple(replace(each, document=free) for each in passages)
    return free


def _fault(report: Report | None) -> str:
    if report and report.failure:
        return report.failure + (" (what was fetched before is still in use)" if report.documents else "")
    if report and report.held:
        return (
            f"{report.held:,} of its documents seem gone, and are kept until `walkon sync --accept-removals`"
        )
    return ""
