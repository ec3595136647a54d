import pytest_asyncio

from bots.config.search import SearchSettings
from bots.encoders.loading import load_embedder
from bots.safety.screen import Screen
from personas.schema import Persona
from storage.database import Database


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def embedder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("safety")
    database = await Database.open(folder / "walkon.db")
    embedder = await load_embedder(SearchSettings(), database, folder)
    assert embedder, "the default embedding model could not be loaded"
    yield embedder
    await embedder.close()
    await database.close()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def classify(embedder):
    screen = await Screen.build(embedder)

    async def classify(text, *, has_history=False, embedded=True, circumstances=None, **persona):
        return await screen.classify(
            text,
            persona=Persona(**persona),
            has_history=has_history,
            circumstances=circumstances,
            by_words_alone=not embedded,
        )

    return classify
