"""The bot folder at one moment. A reload makes a new one; a running turn keeps its own."""

from dataclasses import dataclass

from bots.config.settings import Settings
from bots.encoders.embedder import Embedder
from bots.knowledge.library import Library
from bots.knowledge.search.finder import Finder
from bots.model.catalog import Models
from bots.routing.router import Router
from bots.safety.screen import Screen
from bots.wording.phrasebook import Phrasebook
from personas.cast import Cast


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """The settings, cast and models of one reading of the folder."""

    settings: Settings
    cast: Cast
    phrasebook: Phrasebook
    models: Models
    embedder: Embedder | None
    library: Library
    finder: Finder
    screen: Screen
    router: Router


async def train_router(cast: Cast, library: Library, embedder: Embedder | None) -> Router:
    documents = {persona: library.shelf.open_passages(persona) for persona in cast}
    return await Router.train(cast, documents, embedder)
