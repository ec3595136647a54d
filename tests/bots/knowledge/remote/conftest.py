import numpy as np
import pytest

from bots.knowledge.library import Library
from bots.knowledge.limits import Reader
from bots.knowledge.reading.parser import Parser
from bots.knowledge.reading.read import read_document
from personas.schema import Persona
from tests.fakes.website import FakeSite


class Bot:
    """A library over the sources of the persona `it`, and of others."""

    def __init__(self, folder, database, sources, env=None, **others):
        self.library, self.env = Library(folder, database, None), env
        self.cast = {id: Persona(id=id, knowledge=each) for id, each in {"it": sources, **others}.items()}

    async def load(self):
        await self.library.refresh(self.cast, self.env)
        return self

    async def sync(self, when="now", **how):
        """The first source's report."""
        await self.load()
        self.ran = await self.library.sync(when, **how)
        await self.load()
        return (await self.library.statuses())[0].report

    def passages(self, persona="it", **reader):
        shelf = self.library.shelf
        rows = np.flatnonzero(shelf.visible(persona, Reader("w", **reader)))
        return [shelf.index.passages[row] for row in rows]

    def texts(self, persona="it", **reader):
        return sorted(each.text for each in self.passages(persona, **reader))

    def links(self):
        return sorted(self.library.shelf.url("it", each) for each in self.passages())


@pytest.fixture
def bot(tmp_path, database):
    return lambda *sources, **more: Bot(tmp_path, database, sources, **more)


@pytest.fixture
async def site():
    async with FakeSite() as fake:
        yield fake


@pytest.fixture
async def other_site():
    async with FakeSite() as fake:
        yield fake


@pytest.fixture(autouse=True)
def parsed(monkeypatch):
    """The names of the files parsed, here and not in a worker."""
    names = []

    async def read(_parser, name, data, on_gap=None):
        names.append(name)
        return read_document(name, data, on_gap or print)

    monkeypatch.setattr(Parser, "read", read)
    return names


@pytest.fixture
def proxy_at(monkeypatch):
    def name(address):
        monkeypatch.setenv("http_proxy", address)
        monkeypatch.setenv("no_proxy", "")

    return name
