"""Loading the models that settings name. The bot carries on without one that cannot be had."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from bots.config.search import OFF, SearchSettings
from bots.encoders.embedder import Embedder, EncoderError
from bots.encoders.files import locate
from bots.encoders.local import LocalEncoder
from bots.encoders.reranker import Reranker
from storage.database import Database

log = logging.getLogger(__name__)


def load_ahead(settings: SearchSettings, folder: Path) -> list[object]:
    """Those of the models that are ready on disk. While the result is held, loading them takes no time."""
    loaded: list[object] = []
    for kind, name in ((LocalEncoder, settings.embedder), (Reranker, settings.reranker)):
        if isinstance(name, str) and name != OFF:
            with suppress(EncoderError, OSError):  # The real loading says what is wrong.
                loaded.append(kind(locate(name, folder, prepares=False)))
    return loaded


async def load_embedder(
    settings: SearchSettings, database: Database, folder: Path, *, again: bool = False
) -> Embedder | None:
    """`again`: it has failed before, and the admin has been told."""
    name = settings.embedder
    if not isinstance(name, str):
        from bots.encoders.server import ServerEncoder

        return Embedder(ServerEncoder(name), database)
    if name == OFF:
        return None
    try:
        return Embedder(await asyncio.to_thread(lambda: LocalEncoder(locate(name, folder))), database)
    except (EncoderError, OSError) as error:
        log.log(
            logging.DEBUG if again else logging.WARNING,
            "Working on keywords alone, without the embedding model %s: %s. "
            "Set search.embedder to a model's folder, or to `off` to stop trying.",
            name,
            error,
        )
        return None


async def load_reranker(settings: SearchSettings, folder: Path, *, again: bool = False) -> Reranker | None:
    if settings.reranker == OFF:
        return None
    try:
        return await asyncio.to_thread(lambda: Reranker(locate(settings.reranker, folder)))
    except (EncoderError, OSError) as error:
        log.log(
            logging.DEBUG if again else logging.WARNING,
            "Searching without the reranker %s: %s. "
            "Set search.reranker to a model's folder, or to `off` to stop trying.",
            settings.reranker,
            error,
        )
        return None
