"""Documents added from chat, as every worker finds them in the database."""

import asyncio
import hashlib
import time
import unicodedata
from pathlib import PurePosixPath

from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import NO_TEXT
from bots.knowledge.reading.parser import Parser
from bots.knowledge.sources.document import Document, pack, unpack
from storage import uploads
from storage.database import Database
from storage.uploads import UploadKey

_LONGEST_STEM = 100


def safe_name(name: str) -> str:
    """The last part of a path, with nothing that a chat would take for markup or a mention."""
    last = unicodedata.normalize("NFC", name).replace("\\", "/").rpartition("/")[2]
    kept = "".join(
        each if unicodedata.category(each)[0] in "LMN" or each in " .,()+-" else "_" for each in last
    )
    path = PurePosixPath(kept.strip(". ") or "document")
    return path.stem[:_LONGEST_STEM] + path.suffix[:10]


def document_name(key: UploadKey) -> str:
    return f"uploads/{key.name}"


class Uploads:
    """The documents that were added from chat."""

    def __init__(self, database: Database, parser: Parser) -> None:
        self.documents: dict[UploadKey, Document] = {}
        self._database = database
        self._parser = parser

    async def update(self) -> None:
        current: dict[UploadKey, Document] = {}
        async with self._database.read() as connection:
            for key, digest in (await uploads.digests(connection)).items():
                if key in self.documents and self.documents[key].digest == digest:
                    current[key] = self.documents[key]
                elif packed := await uploads.passages(connection, key):
                    passages = await asyncio.to_thread(unpack, document_name(key), packed)
                    current[key] = Document(digest=digest, passages=passages)
        self.documents = current

    async def add(self, key: UploadKey, data: bytes, author: str) -> int:
        passages = await self._parser.read(key.name, data)
        if not passages:
            raise Unreadable(NO_TEXT)
        packed = await asyncio.to_thread(pack, passages)
        digest = await asyncio.to_thread(lambda: hashlib.sha256(packed.encode()).hexdigest())
        async with self._database.write() as connection:
            await uploads.save(
                connection, key, digest=digest, passages=packed, author=author, now=time.time()
            )
        return len(passages)

    async def remove(self, key: UploadKey) -> bool:
        async with self._database.write() as connection:
            return await uploads.remove(connection, key)
