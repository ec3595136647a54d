"""Deleting the responses that providers keep for models with `store: true`."""

import asyncio
import logging
import time
from collections.abc import Sequence

from bots.model.errors import ModelError
from bots.model.types import StoredResponse
from bots.runtime.core import Core
from storage import stored_responses

log = logging.getLogger(__name__)

_KEPT_DAYS = 30
_AT_ONCE = 8


async def delete_responses(core: Core, unwanted: Sequence[tuple[str, str]]) -> bool:
    """False if some are left, for `sweep_responses` to try again."""
    models, waiting, failures = core.directory.snapshot.models, iter(unwanted), []

    async def work() -> None:
        for source, response in waiting:
            try:
                await models.delete(StoredResponse(source=source, id=response))
            except ModelError as error:
                failures.append(error)
                continue
            async with core.database.write() as connection:
                await stored_responses.deleted(connection, source, response)

    await asyncio.gather(*(work() for _ in unwanted[:_AT_ONCE]))
    if failures:
        log.warning("%d responses are still stored at the model's provider. %s", len(failures), failures[0])
    return not failures


async def sweep_responses(core: Core) -> None:
    """Deletes those that are old, and those that could not be deleted before."""
    days = min(core.directory.snapshot.settings.privacy.history_days or _KEPT_DAYS, _KEPT_DAYS)
    async with core.database.write() as connection:
        await stored_responses.give_up_old(connection, time.time() - days * 86_400)
        unwanted = await stored_responses.unwanted(connection)
    await delete_responses(core, unwanted)
