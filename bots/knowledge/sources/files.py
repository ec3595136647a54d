"""Keeps the passages of the bot folder's files in step with the disk."""

import ast
import asyncio
import hashlib
import os
import sys
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import ParserStopped, Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.sources.document import STILL_IN_USE, Document, Skipped, pack, unpack
from bots.knowledge.sources.including import with_includes
from bots.knowledge.sources.scanning import File, Scan, open_file, scan
from bots.knowledge.sources.source import Holdings
from bots.knowledge.sources.zips import Zip
from bots.util import kept
from personas import decoding
from personas.schema import Persona
from storage import documents
from storage.database import Database

# FAT keeps times to 2 s, so a file that young can change again and still look the same.
_SETTLED_NS = 3_000_000_000
_BATCH_FILES = 64
_BATCH_BYTES = 4 * formats.MEGABYTE
# Starts a stored fault that is only a gap.
_PARTLY = "partly read: "


@dataclass(frozen=True)
class _Opened:
    digest: str
    content: bytes | Unreadable
    stands_alone: bool = False
    """Whether it can change only when its own file does."""


class _Disk:
    """Reads files for one update. It keeps the last zip open, since its files come in a row."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._zip: tuple[str, Zip] | None = None

    def read(self, path: str, limit: int) -> bytes:
        if file := self._scan.zipped.get(path):
            if self._zip is None or self._zip[0] != file.archive:
                self.close()
                self._zip = (file.archive, Zip(open_file(file.archive)))
            return self._zip[1].read(file.member)[: limit + 1]
        with open_file(path) as stream:
            return stream.read(min(os.fstat(stream.fileno()).st_size, limit + 1))

    def included(self, page: str, path: str) -> bytes | None:
        try:
            return self.read(path, formats.LARGEST_TEXT) if self._scan.may_include(page, path) else None
        except (OSError, Unreadable):
            return None

    def close(self) -> None:
        if self._zip:
            self._zip[1].close()
        self._zip = None


class Files:
    """The documents of the bot folder, read again only when they change."""

    def __init__(self, folder: Path, database: Database, parser: Parser) -> None:
        self.documents: dict[str, Document] = {}
        self._folder = folder
        self._scan = Scan()
        self._database = database
        self._parser = parser
        self._settled: dict[str, File] = {}
        self._tried: dict[str, str] = {}
        self._reader = b""

    async def load(self) -> None:
        self._reader = await asyncio.to_thread(reader_version)
        async with self._database.read() as connection:
            stored = await documents.load(connection)
        self.documents = await asyncio.to_thread(lambda: {each.name: _restored(each) for each in stored})
        self._tried = {name: document.digest for name, document in self.documents.items()}

    def holdings(self) -> Holdings:
        found, read = self._scan, self.documents.items()
        faults = (
            Skipped(name, each.fault + STILL_IN_USE * bool(each.passages))
            for name, each in read
            if each.fault
        )
        return Holdings(
            documents={name: each.passages for name, each in read if each.passages},
            terms=found.terms,
            skipped=[*found.skipped.values(), *faults],
            partly_read=[Skipped(name, each.gap) for name, each in read if each.gap],
            unsupported=list(found.unsupported),
            unused_patterns=found.unused_patterns,
        )

    async def update(self, cast: Mapping[str, Persona]) -> None:
        """Saves batch by batch, so that an interrupted run resumes."""
        found = await asyncio.to_thread(scan, self._folder, cast, list(self.documents))
        files = found.files
        unsettled = {name: file for name, file in files.items() if self._settled.get(name) != file}
        with closing(_Disk(found)) as disk:
            for batch in _batches(unsettled):
                await self._update(batch, disk)
        if gone := self.documents.keys() - files.keys() - found.kept:
            async with self._database.write() as connection:
                await documents.remove(connection, gone)
            for name in gone:
                del self.documents[name]
                self._settled.pop(name, None)
                self._tried.pop(name, None)
        self._scan = found

    async def _update(self, batch: Mapping[str, File], disk: _Disk) -> None:
        now = time.time_ns()
        contents = await asyncio.to_thread(
            lambda: {name: self._open(name, file, disk) for name, file in batch.items()}
        )
        read = {
            name: await self._read(name, each.digest, each.content)
            for name, each in contents.items()
            if self._tried.get(name) != each.digest
        }
        if read:
            rows = await asyncio.to_thread(lambda: [_stored(name, each) for name, each in read.items()])
            async with self._database.write() as connection:
                await documents.save(connection, rows)
        self.documents |= read
        for name, each in contents.items():
            self._tried[name], file = each.digest, batch[name]
            if each.stands_alone and now - file.changed > _SETTLED_NS < abs(now - file.modified):
                self._settled[name] = file
            else:
                self._settled.pop(name, None)

    def _open(self, name: str, file: File, disk: _Disk) -> _Opened:
        try:
            formats.check(name, file.size)
            data = disk.read(file.path, formats.LARGEST_FILE)
            whole = with_includes(file.path, data, lambda path: disk.included(file.path, path))
        except Unreadable as error:
            return _Opened(error.cause, error)
        except OSError as error:
            cause = f"it cannot be opened ({error.strerror})"
            return _Opened(cause, Unreadable(cause))
        digest = hashlib.blake2b(whole or data, digest_size=16, key=self._reader).hexdigest()
        return _Opened(digest, whole or data, stands_alone=whole is None)

    async def _read(self, name: str, digest: str, content: bytes | Unreadable) -> Document:
        last = self.documents.get(name, Document(digest=""))
        if isinstance(content, Unreadable):
            return replace(last, digest=digest, fault=content.cause)
        gaps: list[str] = []
        try:
            passages = await self._parser.read(name, content, gaps.append)
        except Unreadable as error:
            return replace(last, digest="" if isinstance(error, ParserStopped) else digest, fault=error.cause)
        if not (passages or gaps) and formats.is_picture(name):
            return Document(digest=digest)
        # An admin who empties a file means to withdraw what it said.
        if not passages:
            return Document(digest=digest, fault="; ".join([formats.NO_TEXT, *gaps]))
        return Document(digest=digest, passages=passages, gap="; ".join(gaps))


def reader_version() -> bytes:
    """Part of each digest, so that an upgrade or an extra which reads files better reads them again."""
    modules = [*sorted(Path(formats.__file__).parent.rglob("*.py")), Path(decoding.__file__)]
    versions = str(formats.installed_versions())
    # Parsing all those modules takes half a second.
    key = kept.key_of([sys.version, versions, Path(__file__), *modules])
    if found := kept.fits().load(key):
        return found["digest"].tobytes()
    code = "".join(_code(module.read_bytes()) for module in modules)
    digest = hashlib.sha256(f"{code}{versions}".encode()).digest()
    kept.fits().save(key, {"digest": np.frombuffer(digest, np.uint8)})
    return digest


def _code(source: bytes) -> str:
    """A module without its comments, docstrings and layout, which change nothing that is read."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = [
                each
                for each in node.body
                if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
            ]
    return ast.dump(tree)


def _batches(files: Mapping[str, File]) -> list[dict[str, File]]:
    batches: list[dict[str, File]] = []
    size = 0
    for name, file in files.items():
        if not batches or len(batches[-1]) == _BATCH_FILES or size + file.size > _BATCH_BYTES:
            batches.append({})
            size = 0
        batches[-1][name] = file
        size += file.size
    return batches


def _stored(name: str, document: Document) -> documents.StoredDocument:
    fault = document.fault or (document.gap and _PARTLY + document.gap)
    return documents.StoredDocument(
        name=name, digest=document.digest, passages=pack(document.passages), fault=fault
    )


def _restored(stored: documents.StoredDocument) -> Document:
    fault, _, gap = stored.fault.partition(_PARTLY)
    return Document(digest=stored.digest, passages=unpack(stored.name, stored.passages), fault=fault, gap=gap)
