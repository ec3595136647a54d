"""The API's routes, and what both halves share: the key, the size of a body, and the form of an error."""

import asyncio
import importlib
import logging
from collections.abc import Awaitable, Callable

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from bots.programs.caller import Caller, Channel, with_key
from bots.programs.errors import Refused
from storage.errors import StorageError
from storage.extras import needs
from walkon.web.api import completions
from walkon.web.api.errors import LARGEST_BODY, NoSuchRoute, NotInstalled, TooLarge, as_response
from walkon.web.context import PARTS

log = logging.getLogger(__name__)

_Keyed = Callable[[web.Request, Caller], Awaitable[web.StreamResponse]]


def add_routes(app: web.Application) -> None:
    app.router.add_get("/v1/models", _keyed("api", completions.list_models))
    app.router.add_get("/v1/models/{model}", _keyed("api", completions.show_model))
    app.router.add_post("/v1/chat/completions", _keyed("api", completions.complete))
    app.router.add_route("*", "/v1/{rest:.*}", _keyed("api", _no_such_route))
    app.router.add_route("*", "/v1", _keyed("api", _no_such_route))
    app.router.add_route("*", "/mcp", _keyed("mcp", _mcp))


def _keyed(channel: Channel, handler: _Keyed) -> Handler:
    """Nothing of a body is read before its key and its stated size have passed."""

    async def handle(request: web.Request) -> web.StreamResponse:
        scheme, _, secret = request.headers.get(hdrs.AUTHORIZATION, "").strip().partition(" ")
        try:
            given = secret.strip() if scheme.lower() == "bearer" else ""
            caller = await with_key(request.app[PARTS].core, given, channel)
            if (request.content_length or 0) > LARGEST_BODY:
                raise TooLarge
            return await handler(request, caller)
        except Refused as refusal:
            return as_response(refusal)
        except StorageError as error:
            log.error("A request to the API could not be served. %s", error)
            return as_response(error)

    return handle


async def _no_such_route(request: web.Request, caller: Caller) -> web.StreamResponse:
    raise NoSuchRoute("Walkon serves only GET /v1/models and POST /v1/chat/completions.")


async def _mcp(request: web.Request, caller: Caller) -> web.StreamResponse:
    if request.method != hdrs.METH_POST or request.headers.get(hdrs.UPGRADE, "").lower() == "websocket":
        raise web.HTTPMethodNotAllowed(request.method, [hdrs.METH_POST])
    try:
        # It takes about a second, and few bots need it.
        await asyncio.to_thread(importlib.import_module, "walkon.web.api.mcp_server")
    except ImportError:
        raise NotInstalled(needs("mcp", "MCP")) from None
    from walkon.web.api.mcp_server import over_http

    return await over_http(request, caller)
