from functools import cache
from pathlib import Path

import pytest

from bots.config.search import SearchSettings
from bots.encoders.embedder import Embedder
from bots.encoders.files import locate
from bots.encoders.local import LocalEncoder
from bots.encoders.reranker import Reranker
from storage.database import Database


@cache
def default_networks():
    settings = SearchSettings()
    return LocalEncoder(locate(settings.embedder, Path())), Reranker(locate(settings.reranker, Path()))


@pytest.fixture
async def models(tmp_path_factory):
    """On one database for all these tests, so that each page is embedded once."""
    encoder, reranker = default_networks()
    database = await Database.open(tmp_path_factory.getbasetemp() / "search.db")
    yield Embedder(encoder, database), reranker
    await database.close()


@pytest.fixture(params=["both models", "no reranker", "no embedder", "keywords alone"])
def any_models(request, models):
    embedder, reranker = models
    return (
        embedder if request.param in ("both models", "no reranker") else None,
        reranker if request.param in ("both models", "no embedder") else None,
    )
