"""The web port: one server for the console and the API."""

import ipaddress
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from bots.config.settings import WebSettings
from bots.runtime.core import Core
from storage.workspaces import LOCAL
from walkon.web.api.routes import add_routes
from walkon.web.console import routes as console
from walkon.web.context import PARTS
from walkon.wiring import Parts

log = logging.getLogger(__name__)

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


@asynccontextmanager
async def web_server(parts: Parts, listen: str, *, is_demo: bool = False) -> AsyncIterator[str]:
    """Yields the address at which a browser on this machine reaches it. Raises OSError if it cannot."""
    app = web.Application(middlewares=[_own_host_only])
    app[PARTS] = parts
    add_routes(app)
    console.add_routes(app, is_demo=is_demo)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        host, _, port = listen.rpartition(":")
        await web.TCPSite(runner, host.strip("[]"), int(port)).start()
        await parts.core.directory.enrol(LOCAL, {LOCAL: "Terminal"})
        address = parts.core.web_port.address = address_of(f"{host}:{runner.addresses[0][1]}")
        yield address
    finally:
        parts.core.web_port.address = None
        await runner.cleanup()


def address_of(listen: str) -> str:
    host, _, port = listen.rpartition(":")
    return f"http://{_LOOPBACK_FOR.get(host, host)}:{port}"


@asynccontextmanager
async def web_beside_platforms(parts: Parts, listen: str) -> AsyncIterator[None]:
    """A port that is taken does not keep a bot from its chats."""
    if listen == "off":
        yield
        return
    started = False
    try:
        async with web_server(parts, listen) as address:
            started = True
            log.info("Console and API: %s (`walkon console` prints a link that signs you in)", address)
            yield
    except OSError as error:
        if started:
            raise
        log.warning(
            "Running without the console and the API: cannot listen on %s (%s). "
            "Give `web.listen` or --web another address, or `off`.",
            listen,
            error.strerror,
        )
        yield


@web.middleware
async def _own_host_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A stranger's site could point its own name at this machine, and so read the replies."""
    if not _is_ours(request, request.app[PARTS].core):
        raise web.HTTPMisdirectedRequest(
            text="Walkon does not answer to that name. Set `web.public_url` in walkon.yaml to this address."
        )
    return await handler(request)


def _is_ours(request: web.Request, core: Core) -> bool:
    settings: WebSettings = core.directory.snapshot.settings.web
    try:
        host = request.url.host or ""
    except ValueError:
        return False
    named = (URL(settings.public_url or "").host, settings.listen.rpartition(":")[0], *settings.hosts)
    if host == "localhost" or host in (name.lower() for name in named if name):
        return True
    try:
        return bool(ipaddress.ip_address(host))
    except ValueError:
        return False
