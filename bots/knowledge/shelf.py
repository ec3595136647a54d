"""All documents at one moment, and who may see which."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bots.encoders.embedder import Vector
from bots.knowledge.limits import Limits, Reader
from bots.knowledge.passage import Passage
from bots.knowledge.search.finder import Finder, Findings, Said
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.sources.document import Skipped
from bots.knowledge.sources.links import address
from bots.knowledge.sources.source import Terms, UnusedPattern
from bots.knowledge.sources.uploads import FOLDER
from personas.schema import Persona
from storage.remote_sources import AddedSource
from storage.uploads import UploadKey

__all__ = ["DocumentInfo", "Layout", "Reader", "Shelf"]


@dataclass(frozen=True)
class DocumentInfo:
    """One document, as it is listed."""

    name: str
    passages: int
    uploaded: bool
    address: str = ""
    """If it was fetched from an address that was given in chat: that address."""
    start: int = field(default=0, compare=False)
    """The row of its first passage."""


class Layout:
    """Which rows of the index belong to whom. Slow to build: do it in a thread."""

    def __init__(
        self,
        files: Mapping[str, Sequence[Passage]],
        uploads: Mapping[UploadKey, Sequence[Passage]],
        terms: Mapping[str, Mapping[str, Terms]],
    ) -> None:
        passages: list[Passage] = []

        def place(document: Sequence[Passage]) -> range:
            passages.extend(document)
            return range(len(passages) - len(document), len(passages))

        self.terms = terms
        self.files = {name: place(files[name]) for name in sorted(files) if files[name]}
        self.uploads: dict[tuple[str, str], dict[str, range]] = {}
        for key in sorted(uploads):
            self.uploads.setdefault((key.persona, key.workspace), {})[key.name] = place(uploads[key])
        self.passages = tuple(passages)
        self.masks = {persona_id: self._masks(documents) for persona_id, documents in terms.items()}
        self.priorities = {
            persona_id: self._priorities(documents)
            for persona_id, documents in terms.items()
            if any(each.priority and name in self.files for name, each in documents.items())
        }

    def _priorities(self, documents: Mapping[str, Terms]) -> NDArray[np.int8]:
        priorities = np.zeros(len(self.passages), np.int8)
        for name, terms in documents.items():
            if rows := self.files.get(name):
                priorities[rows.start : rows.stop] = terms.priority
        priorities.flags.writeable = False
        return priorities

    def _masks(self, documents: Mapping[str, Terms]) -> dict[Limits, NDArray[np.bool_]]:
        masks: dict[Limits, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(len(self.passages), bool))
        for name, terms in documents.items():
            if rows := self.files.get(name):
                masks[terms.limits][rows.start : rows.stop] = True
        return dict(masks)


@dataclass(frozen=True, kw_only=True, eq=False)
class Shelf:
    """The index at one moment, and who may see what in it."""

    index: SearchIndex
    layout: Layout
    skipped: tuple[Skipped, ...] = ()
    partly_read: tuple[Skipped, ...] = ()
    """Documents that are in use, each with what is missing from it."""
    unsupported: tuple[str, ...] = ()
    """Pictures and other files that are no documents, and so no faults."""
    unused_patterns: tuple[UnusedPattern, ...] = ()
    addresses: Mapping[AddedSource, frozenset[str]] = field(default_factory=dict)
    """Those that were given in chat, each with the names of its documents."""

    @property
    def embedded(self) -> int:
        return int(np.count_nonzero(self.index.embedded))

    def has_documents(self, persona_id: str, workspace: str) -> bool:
        return bool(self.layout.masks.get(persona_id)) or (persona_id, workspace) in self.layout.uploads

    def visible(self, persona_id: str, reader: Reader) -> NDArray[np.bool_]:
        visible = np.zeros(len(self.index.passages), bool)
        for limits, mask in self.layout.masks.get(persona_id, {}).items():
            if limits.allows(reader):
                visible |= mask
        for rows in self.layout.uploads.get((persona_id, reader.workspace), {}).values():
            visible[rows.start : rows.stop] = True
        return visible

    def read(self, persona_id: str, reader: Reader, document: str) -> Sequence[Passage]:
        """Nothing if the reader may not see it."""
        rows = self._rows_of(persona_id, reader.workspace, document)
        return (
            self.index.passages[rows.start : rows.stop]
            if rows and self.visible(persona_id, reader)[rows.start]
            else ()
        )

    def passages_of(self, persona_id: str, workspace: str, document: str) -> Sequence[Passage]:
        """All of a document, by the name that its passages have. The caller checks their `limits`."""
        rows = self._rows_of(persona_id, workspace, document)
        return self.index.passages[rows.start : rows.stop]

    def _rows_of(self, persona_id: str, workspace: str, document: str) -> range:
        if document in self.layout.terms.get(persona_id, {}) and document in self.layout.files:
            return self.layout.files[document]
        passages = self.index.passages
        for name, rows in self.layout.uploads.get((persona_id, workspace), {}).items():
            if document.startswith(f"{FOLDER}{name}/"):  # One file of a zip.
                own = [row for row in rows if passages[row].document == document]
                return range(own[0], own[-1] + 1) if own else range(0)
            if rows and document in (FOLDER + name, passages[rows.start].document):
                return rows
        return range(0)

    def priorities(self, persona_id: str) -> NDArray[np.int8] | None:
        """For each row of the index: 1 for high, 0 for normal, -1 for low. None if all are normal."""
        return self.layout.priorities.get(persona_id)

    async def search(
        self,
        finder: Finder,
        persona: Persona,
        reader: Reader,
        question: str,
        *,
        history: Sequence[Said] = (),
        limit: int = 10,
        thorough: bool = True,
    ) -> Findings:
        """Among the persona's documents that the reader may see, with its synonyms and priorities."""
        return await finder.find(
            self.index,
            self.visible(persona.id, reader),
            question,
            history=history,
            synonyms=persona.synonyms,
            priorities=self.priorities(persona.id),
            limit=limit,
            thorough=thorough,
        )

    def limits(self, persona_id: str, passage: Passage) -> Limits:
        terms = self.layout.terms.get(persona_id, {}).get(passage.document)
        return terms.limits if terms else Limits()

    def url(self, persona_id: str, passage: Passage) -> str | None:
        terms = self.layout.terms.get(persona_id, {}).get(passage.document)
        return address(passage, terms.site if terms else None)

    def documents(self, persona_id: str, workspace: str) -> Sequence[DocumentInfo]:
        uploads = self.layout.uploads.get((persona_id, workspace), {})
        fetched = {
            name: added.address
            for added, names in self.addresses.items()
            if (added.persona, added.workspace) == (persona_id, workspace)
            for name in names
        }
        return [
            *(
                DocumentInfo(name, len(rows), uploaded=False, start=rows.start)
                for name, rows in self._files(persona_id).items()
            ),
            *(
                DocumentInfo(
                    name,
                    len(rows),
                    uploaded=name not in fetched,
                    address=fetched.get(name, ""),
                    start=rows.start,
                )
                for name, rows in uploads.items()
            ),
        ]

    def open_passages(self, persona_id: str) -> Sequence[tuple[Passage, Vector | None]]:
        """What anyone may see: routing on limited documents would tell outsiders what they are about."""
        mask = self.layout.masks.get(persona_id, {}).get(Limits())
        index = self.index
        return [
            (index.passages[row], index.vectors[row] if index.embedded[row] else None)
            for row in (() if mask is None else np.flatnonzero(mask).tolist())
        ]

    def _files(self, persona_id: str) -> dict[str, range]:
        own = self.layout.terms.get(persona_id, {})
        # Solved threads belong to one workspace's channel, and have a list of their own.
        listed = {name for name, terms in own.items() if not terms.limits.readers_of}
        return {name: rows for name, rows in self.layout.files.items() if name in listed}
