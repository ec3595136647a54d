"""Keeps the passages of the bot folder's files in step with the disk."""

import asyncio
import hashlib
import os
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import ParserStopped, Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.sources.document import Document, pack, unpack
from bots.knowledge.sources.scanning import File
from personas import decoding
from storage import documents
from storage.database import Database

# FAT keeps times to 2 s, so a file that young can change again and still look the same.
_SETTLED_NS = 3_000_000_000
_BATCH_FILES = 64
_BATCH_BYTES = 4 * formats.MEGABYTE


class Files:
    """The documents of the bot folder, read again only when they change."""

    def __init__(self, database: Database, parser: Parser) -> None:
        self.documents: dict[str, Document] = {}
        self._database = database
        self._parser = parser
        self._settled: dict[str, File] = {}
        self._tried: dict[str, str] = {}
        self._reader = b""

    async def load(self) -> None:
        self._reader = await asyncio.to_thread(_reader_version)
        async with self._database.read() as connection:
            stored = await documents.load(connection)
        self.documents = await asyncio.to_thread(lambda: {each.name: _restored(each) for each in stored})
        self._tried = {name: document.digest for name, document in self.documents.items()}

    async def update(self, files: Mapping[str, File]) -> None:
        """Saves batch by batch, so that an interrupted run resumes."""
        for batch in _batches(
            {name: file for name, file in files.items() if self._settled.get(name) != file}
        ):
            await self._update(batch)
        if gone := self.documents.keys() - files.keys():
            async with self._database.write() as connection:
                await documents.remove(connection, gone)
            for name in gone:
                del self.documents[name]
                self._settled.pop(name, None)
                self._tried.pop(name, None)

    async def _update(self, batch: Mapping[str, File]) -> None:
        now = time.time_ns()
        contents = await asyncio.to_thread(
            lambda: {name: self._open(name, file) for name, file in batch.items()}
        )
        read = {
            name: await self._read(name, digest, content)
            for name, (digest, content) in contents.items()
            if self._tried.get(name) != digest
        }
        if read:
            rows = await asyncio.to_thread(lambda: [_stored(name, each) for name, each in read.items()])
            async with self._database.write() as connection:
                await documents.save(connection, rows)
        self.documents |= read
        for name, (digest, content) in contents.items():
            self._tried[name], file = digest, batch[name]
            if isinstance(content, bytes) and now - file.changed > _SETTLED_NS < abs(now - file.modified):
                self._settled[name] = file
            else:
                self._settled.pop(name, None)

    def _open(self, name: str, file: File) -> tuple[str, bytes | Unreadable]:
        try:
            formats.check(name, file.size)
            with open(file.path, "rb", opener=_no_link) as stream:
                data = stream.read(min(os.fstat(stream.fileno()).st_size, formats.LARGEST_FILE + 1))
        except Unreadable as error:
            return error.cause, error
        except OSError as error:
            cause = f"it cannot be opened ({error.strerror})"
            return cause, Unreadable(cause)
        return hashlib.blake2b(data, digest_size=16, key=self._reader).hexdigest(), data

    async def _read(self, name: str, digest: str, content: bytes | Unreadable) -> Document:
        last = self.documents.get(name, Document(digest=""))
        if isinstance(content, Unreadable):
            return replace(last, digest=digest, fault=content.cause)
        try:
            passages = await self._parser.read(name, content)
        except Unreadable as error:
            return replace(last, digest="" if isinstance(error, ParserStopped) else digest, fault=error.cause)
        # An admin who empties a file means to withdraw what it said.
        return Document(digest=digest, passages=passages, fault="" if passages else formats.NO_TEXT)


def _no_link(path: str, flags: int) -> int:
    """A link or a pipe may have taken the file's place since the scan."""
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0))


def _reader_version() -> bytes:
    """Part of each digest, so that an upgrade which reads files better reads them again."""
    modules = [*sorted(Path(formats.__file__).parent.rglob("*.py")), Path(decoding.__file__)]
    return hashlib.sha256(b"".join(module.read_bytes() for module in modules)).digest()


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
    return documents.StoredDocument(
        name=name, digest=document.digest, passages=pack(document.passages), fault=document.fault
    )


def _restored(stored: documents.StoredDocument) -> Document:
    return Document(digest=stored.digest, passages=unpack(stored.name, stored.passages), fault=stored.fault)
