"""What every kind of source gives the library, and on what terms a persona has a document."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from bots.knowledge.limits import Limits
from bots.knowledge.passage import Passage
from bots.knowledge.sources.document import Skipped
from bots.knowledge.sources.links import Site
from personas.schema import KnowledgeSource, Persona
from storage.remote_sources import AddedSource
from storage.uploads import UploadKey

_PRIORITIES = {"high": 1, "normal": 0, "low": -1}


@dataclass(frozen=True, kw_only=True, slots=True)
class Terms:
    """On what terms a persona has a document."""

    limits: Limits
    site: Site | None
    priority: int = 0
    """1 for high, -1 for low."""

    @classmethod
    def under(cls, entries: Iterable[KnowledgeSource], site: Site | None = None) -> "Terms":
        """Takes the entries that cover it, widest first. Every limit applies, and the last priority."""
        limits, priority = Limits(), 0
        for entry in entries:
            if entry.priority:
                priority = _PRIORITIES[entry.priority]
            if entry.roles:
                limits |= Limits(roles=(tuple(entry.roles),))
            if entry.channels:
                limits |= Limits(channels=(tuple(entry.channels),))
        return cls(limits=limits, site=site, priority=priority)


@dataclass(frozen=True, kw_only=True, slots=True)
class UnusedPattern:
    """An `exclude` pattern that matches nothing in its source."""

    persona: str
    source: str
    pattern: str


@dataclass(kw_only=True)
class Holdings:
    """Documents, who has which, and what is wrong with them."""

    documents: dict[str, tuple[Passage, ...]] = field(default_factory=dict)
    """Those that entries of `knowledge` name."""
    terms: dict[str, dict[str, Terms]] = field(default_factory=dict)
    """By persona, then by document."""
    from_chat: dict[UploadKey, tuple[Passage, ...]] = field(default_factory=dict)
    """Each belongs to one persona in one workspace. No entry names it, so it has no terms."""
    addresses: dict[AddedSource, frozenset[str]] = field(default_factory=dict)
    """Each address from chat, with the names of its documents."""
    skipped: list[Skipped] = field(default_factory=list)
    partly_read: list[Skipped] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    unused_patterns: list[UnusedPattern] = field(default_factory=list)

    @classmethod
    def of(cls, sources: Iterable["Source"]) -> "Holdings":
        whole = cls()
        for part in (source.holdings() for source in sources):
            whole.documents |= part.documents
            for persona, terms in part.terms.items():
                whole.terms.setdefault(persona, {}).update(terms)
            whole.from_chat |= part.from_chat
            whole.addresses |= part.addresses
            whole.skipped += part.skipped
            whole.partly_read += part.partly_read
            whole.unsupported += part.unsupported
            whole.unused_patterns += part.unused_patterns
        return whole


class Source(Protocol):
    """All documents of one kind: files, uploads, what was fetched, or solved threads."""

    async def update(self, cast: Mapping[str, Persona]) -> None:
        """Catches up with the disk or the database. It needs no network."""

    def holdings(self) -> Holdings:
        """As of the last update."""
