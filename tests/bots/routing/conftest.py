import asyncio
from pathlib import Path

import pytest

from bots.config.search import SearchSettings
from bots.encoders.embedder import Embedder
from bots.encoders.files import locate
from bots.encoders.local import LocalEncoder
from storage.database import Database


@pytest.fixture(scope="package")
def routing_encoder():
    encoder = LocalEncoder(locate(SearchSettings().embedder, Path()))
    yield encoder
    asyncio.run(encoder.close())


@pytest.fixture
async def embedder(routing_encoder, tmp_path_factory):
    """The default model, on one database for all these tests, so that each text is embedded once."""
    database = await Database.open(tmp_path_factory.getbasetemp() / "routing.db")
    yield Embedder(routing_encoder, database)
    await database.close()


@pytest.fixture(params=["embeddings", "n-grams alone"])
def any_embedder(request, embedder):
    return embedder if request.param == "embeddings" else None
