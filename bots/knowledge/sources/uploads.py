"""Documents added from chat, as every worker finds them in the database."""

import asyncio
import hashlib
import io
import json
import logging
import time
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import PurePosixPath

from bots.knowledge.passage import Passage
from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.sources.document import Document, pack, unpack
from bots.knowledge.sources.source import Holdings
from bots.knowledge.sources.zips import NO_DOCUMENTS, Zip
from personas.schema import Persona
from storage import uploads
from storage.database import Database
from storage.uploads import UploadKey

log = logging.getLogger(__name__)

FOLDER = "uploads/"
"""What the name of each upload starts with."""
_LONGEST_STEM = 100
# Discord takes the answer to a command for fifteen minutes.
_ZIP_SECONDS = 600


def safe_name(name: str) -> str:
    """The last part of a path, with nothing that a chat would take for markup or a mention."""
    last = unicodedata.normalize("NFC", name).replace("\\", "/").rpartition("/")[2]
    kept = "".join(
        each if unicodedata.category(each)[0] in "LMN" or each in " .,()+-" else "_" for each in last
    )
    path = PurePosixPath(kept.strip(". ") or "document")
    return path.stem[:_LONGEST_STEM] + path.suffix[:10]


def document_name(key: UploadKey) -> str:
    return FOLDER + key.name


class Uploads:
    """The documents that were added from chat."""

    def __init__(self, database: Database, parser: Parser) -> None:
        self.documents: dict[UploadKey, Document] = {}
        self._database = database
        self._parser = parser

    def holdings(self) -> Holdings:
        return Holdings(from_chat={key: each.passages for key, each in self.documents.items()})

    async def update(self, cast: Mapping[str, Persona] | None = None) -> None:
        """The cast does not matter: a persona that was made in chat can have uploads too."""
        current: dict[UploadKey, Document] = {}
        async with self._database.read() as connection:
            for key, digest in (await uploads.digests(connection)).items():
                if key in self.documents and self.documents[key].digest == digest:
                    current[key] = self.documents[key]
                elif packed := await uploads.passages(connection, key):
                    passages = await asyncio.to_thread(_unpacked, document_name(key), packed)
                    current[key] = Document(digest=digest, passages=passages)
        self.documents = current

    async def add(
        self, key: UploadKey, data: bytes, author: str, on_gap: Callable[[str], None] | None = None
    ) -> int:
        """Returns the number of passages. What could not be read goes to `on_gap`, or else to the log."""
        gaps: list[str] = []
        count, packed = await self._read_packed(key, data, gaps)
        for gap in gaps:
            if on_gap:
                on_gap(gap)
            else:
                log.warning("Read only part of %s: %s", key.name, gap)
        digest = await asyncio.to_thread(lambda: hashlib.sha256(packed.encode()).hexdigest())
        async with self._database.write() as connection:
            await uploads.save(
                connection, key, digest=digest, passages=packed, author=author, now=time.time()
            )
        return count

    async def remove(self, key: UploadKey) -> bool:
        async with self._database.write() as connection:
            return await uploads.remove(connection, key)

    async def read(self, key: UploadKey, data: bytes, gaps: list[str]) -> tuple[Passage, ...]:
        """The passages that `add` would give it, with what could not be read in `gaps`. Nothing is stored."""
        _, packed = await self._read_packed(key, data, gaps)
        return await asyncio.to_thread(_unpacked, document_name(key), packed)

    async def _read_packed(self, key: UploadKey, data: bytes, gaps: list[str]) -> tuple[int, str]:
        if formats.is_zip(key.name):
            documents = await self._read_zip(key.name, data, gaps)
            count = sum(map(len, documents.values()))
            packed = await asyncio.to_thread(
                lambda: json.dumps({name: pack(each) for name, each in documents.items()}, ensure_ascii=False)
            )
        else:
            passages = await self._parser.read(key.name, data, gaps.append)
            count, packed = len(passages), await asyncio.to_thread(pack, passages)
        if not count:
            raise Unreadable(next(iter(gaps), NO_DOCUMENTS) if formats.is_zip(key.name) else formats.NO_TEXT)
        return count, packed

    async def _read_zip(self, name: str, data: bytes, gaps: list[str]) -> dict[str, tuple[Passage, ...]]:
        """Each file goes to the parser by itself, so that a bad one costs only itself."""
        formats.check(name, len(data))
        documents: dict[str, tuple[Passage, ...]] = {}
        room, late = formats.MOST_PASSAGES, f"reading it took over {_ZIP_SECONDS // 60} minutes"
        deadline = asyncio.get_running_loop().time() + _ZIP_SECONDS
        with closing(await asyncio.to_thread(Zip, io.BytesIO(data))) as archive:
            wanted = [
                inner
                for inner, member in archive.members.items()
                if member.cause or formats.format_of(inner) or formats.is_convertible(inner)
            ]
            # Pictures are slow, and an export's illustrations must not cost it its pages.
            wanted.sort(key=lambda inner: (formats.is_picture(inner), inner))
            for number, inner in enumerate(wanted):
                path, missing = "/".join(map(safe_name, inner.split("/"))), list[str]()
                try:
                    content = await asyncio.to_thread(archive.read, inner)
                    async with asyncio.timeout_at(deadline):
                        passages = await self._parser.read(inner, content, missing.append)
                except Unreadable as error:
                    passages, missing = (), [error.cause]
                except TimeoutError:
                    if not formats.is_picture(inner):
                        raise Unreadable(f"{late}; split it") from None
                    gaps.insert(0, f"{late}, so {len(wanted) - number:,} of its pictures are left out")
                    break
                gaps += (f"{path}: {cause}" for cause in missing)
                # Two names can be one once they are made safe.
                documents[f"{path} ({len(documents)})" if path in documents else path] = passages
                room -= len(passages)
                if room < 0:
                    raise Unreadable(f"it makes more than {formats.MOST_PASSAGES:,} passages; split it")
        return documents


def _unpacked(name: str, packed: str) -> tuple[Passage, ...]:
    """A zip is stored as an object, with the passages of each file under its path."""
    if not packed.startswith("{"):
        return unpack(name, packed)
    return tuple(each for path, own in json.loads(packed).items() for each in unpack(f"{name}/{path}", own))
