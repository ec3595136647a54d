"""What every bot of the tests would otherwise work out anew. Each has tests of its own, without these."""

import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pytest

from bots.config.search import SearchSettings
from bots.encoders.loading import load_ahead
from bots.encoders.local import LocalEncoder
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.reading.read import read_document
from bots.knowledge.sources.document import pack
from storage.database import Database

_SMALL_BYTES = 100_000
_vectors = {}


def put_empty_database(path):
    """Spares a new SQLite file its migrations."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(_migrated())
    return path


@cache
def _migrated():
    async def migrate(path):
        await (await Database.open(path)).close()

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as thread:
        path = Path(scratch, "walkon.db")
        thread.submit(asyncio.run, migrate(path)).result()
        return path.read_bytes()


@pytest.fixture(scope="session")
def default_models():
    """Held, so that they are loaded once."""
    return load_ahead(SearchSettings(), Path())


@pytest.fixture
def shortcuts(default_models, monkeypatch):
    """Small text files are read without starting the parser's process, and each text is embedded once."""
    exchange, embed = Parser._exchange, LocalEncoder._vector

    async def read_here(parser, task, name, data):
        if task != "document" or not name.endswith((".md", ".txt")) or len(data) > _SMALL_BYTES:
            return await exchange(parser, task, name, data)
        gaps = []
        try:
            passages = await asyncio.to_thread(read_document, name, data, gaps.append)
        except Unreadable as error:
            return b"unreadable", error.cause.encode(errors="replace")
        return b"passages", f"{'; '.join(gaps)}\n{pack(passages)}".encode(errors="replace")

    def embed_once(encoder, text):
        if (encoder.id, text) not in _vectors:
            _vectors[encoder.id, text] = embed(encoder, text).copy()
        return _vectors[encoder.id, text].copy()

    monkeypatch.setattr(Parser, "_exchange", read_here)
    monkeypatch.setattr(LocalEncoder, "_vector", embed_once)
