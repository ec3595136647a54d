"""What every bot of the tests would otherwise work out anew. Each has tests of its own, without these."""

import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from sqlalchemy.util import LRUCache

import storage.database
from bots.config.search import SearchSettings
from bots.encoders.loading import load_ahead
from bots.encoders.local import LocalEncoder
from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.reading.read import read_document
from bots.knowledge.sources import files
from bots.knowledge.sources.document import pack
from bots.routing import router
from bots.routing.scorer import Scorer
from storage.database import Database

_SMALL_BYTES = 100_000
_PLAIN = (".md", ".txt", ".html")
_vectors = {}
_scorers = LRUCache(16)
_reader_version = files.reader_version
_open_sqlite, _prepare_engine = storage.database._sqlite, storage.database._prepare


def put_empty_database(path):
    """Spares a new SQLite file its migrations."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(_migrated())
    return path


@cache
def _migrated():
    async def migrate(path):
        database = Database(_open_sqlite(path))
        await database._migrate("The database")
        await database.close()

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as thread:
        path = Path(scratch, "walkon.db")
        thread.submit(asyncio.run, migrate(path)).result()
        return path.read_bytes()


class _Statements:
    """One cache of compiled statements for all engines, though each puts its own dialect in the key."""

    def __init__(self):
        self._compiled = LRUCache(2000)

    def get(self, key):
        return self._compiled.get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        self._compiled[type(key[0]), *key[1:]] = compiled


_statements = _Statements()


@pytest.fixture(autouse=True)
def quick_databases(request):
    """A new SQLite file is a copy of one that has been migrated, and each statement is compiled once."""

    def open_migrated(path):
        engine = _open_sqlite(path)
        with suppress(OSError):  # The real opening says what is wrong.
            put_empty_database(path)
        return engine

    def prepare(engine, set_up):
        _prepare_engine(engine, set_up)
        engine.update_execution_options(compiled_cache=_statements)

    with pytest.MonkeyPatch.context() as patch:
        if not migrates(request):
            patch.setattr(storage.database, "_sqlite", open_migrated)
            patch.setattr(storage.database, "_prepare", prepare)
        yield


def migrates(request):
    """Whether the test is marked as needing databases that start out empty."""
    return request.node.get_closest_marker("migrates") is not None


def _scorer_once(sentences, excerpts, personas, background):
    """It never changes once it is built."""
    key = (
        tuple((each.persona, each.text, each.is_example, _bytes(each.vector)) for each in sentences),
        tuple((each.personas, each.text, _bytes(each.vector)) for each in excerpts),
        personas,
        tuple((text, _bytes(vector)) for text, vector in background.items()),
    )
    scorer = _scorers.get(key) or Scorer(sentences, excerpts, personas, background)
    _scorers[key] = scorer
    return scorer


@cache
def _reader_version_with(_extras):
    return _reader_version()


def _bytes(vector):
    return None if vector is None else vector.tobytes()


@pytest.fixture(scope="session")
def default_models():
    """Held, so that they are loaded once."""
    return load_ahead(SearchSettings(), Path())


@pytest.fixture
def shortcuts(default_models, monkeypatch):
    """Small text files are read without the parser's process. Texts are embedded, and casts learnt, once."""
    exchange, embed = Parser._exchange, LocalEncoder._vector

    async def read_here(parser, task, name, data):
        if task != "document" or not name.endswith(_PLAIN) or len(data) > _SMALL_BYTES:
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
    monkeypatch.setattr(router, "Scorer", _scorer_once)
    monkeypatch.setattr(
        files, "reader_version", lambda: _reader_version_with(str(formats.installed_versions()))
    )
