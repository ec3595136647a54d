import pytest

from bots.config.search import SearchSettings
from bots.encoders.loading import load_embedder
from tests.fakes.embeddings import FakeEmbeddings


@pytest.fixture
async def server():
    async with FakeEmbeddings() as fake:
        yield fake


@pytest.fixture
async def connect(server, database, tmp_path):
    """Each call is a restart: a new embedder on the same server and database."""
    opened = []

    async def connect(**overrides):
        settings = SearchSettings(embedder=server.settings(**overrides))
        opened.append(await load_embedder(settings, database, tmp_path))
        return opened[-1]

    yield connect
    for embedder in opened:
        await embedder.close()
