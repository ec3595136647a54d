"""For the operator: the steps that connect a platform or a model, each checked once it is done."""

import asyncio
import os
from collections.abc import Iterable

from aiohttp import web

from adapters.registry import Adapter, installed
from bots.commands.call import Declined
from bots.knowledge.sources.addresses import without_secrets
from walkon.cli.diagnosis import diagnose_models, diagnose_platform
from walkon.folder import editing
from walkon.folder.loading import BotFolder
from walkon.web.console.visit import Route, Visit
from walkon.web.context import PARTS

_MODEL = "model"


def _folder(visit: Visit) -> BotFolder:
    return visit.request.app[PARTS].staging.folder


def _adapter(visit: Visit) -> Adapter:
    if adapter := installed().get(visit.path("what")):
        return adapter
    raise web.HTTPNotFound


def _model_address(folder: BotFolder) -> str:
    return without_secrets(folder.settings.model.base_url) if folder.settings.model else ""


def _require_unset(names: Iterable[str]) -> None:
    if overruled := next(filter(os.environ.get, names), None):
        raise Declined(
            f"`{overruled}` is set in the bot's environment, which wins over .env. Change it there."
        )


async def _steps(visit: Visit) -> web.Response:
    folder = _folder(visit)
    tokens = [token for adapter in installed().values() for token in adapter.tokens]
    return await visit.page(
        "connect",
        adapters=list(installed().values()),
        set_tokens={token for token in tokens if folder.env.get(token)},
        connected=set(visit.viewer.core.platforms),
        model=folder.settings.model,
        model_address=_model_address(folder),
    )


async def _save(visit: Visit) -> web.Response:
    if visit.kept.is_demo:
        raise Declined("The demo keeps nothing. Make a bot of your own first, with `walkon init mybot`.")
    what, folder = visit.path("what"), _folder(visit)
    try:
        if what == _MODEL:
            address, name, key = (visit.typed(each).strip() for each in ("base_url", "name", "api_key"))
            _require_unset([editing.MODEL_KEY] if key else [])
            # The file may have a variable or a secret where the form showed none.
            base_url = None if address and address == _model_address(folder) else address
            await asyncio.to_thread(editing.set_model, folder.path, base_url=base_url, name=name, api_key=key)
        else:
            tokens = {name: text for name in _adapter(visit).tokens if (text := visit.typed(name).strip())}
            _require_unset(tokens)
            await asyncio.to_thread(editing.set_secrets, folder.path, tokens)
    except editing.NotEdited as error:
        raise Declined(str(error)) from None
    await visit.viewer.changed(f"set up the connection to {'the model' if what == _MODEL else what}")
    await visit.viewer.core.reload()
    return visit.redirect(visit.url("connect") + f"#{what}", "Saved in the bot folder.")


async def _check(visit: Visit) -> web.Response:
    folder, is_model = _folder(visit), visit.path("what") == _MODEL
    findings = await (diagnose_models(folder) if is_model else diagnose_platform(folder, _adapter(visit)))
    if visit.is_partial:
        return visit.part("findings", findings=findings)
    return await visit.page("framed", title="The check", inner="findings.html", findings=findings)


ROUTES = (
    Route("GET", "/connect", "operator", _steps),
    Route("POST", "/connect/{what}", "operator", _save),
    Route("POST", "/connect/{what}/check", "operator", _check),
)
