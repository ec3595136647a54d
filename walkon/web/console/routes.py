"""The console's routes, and the checks that every request goes through."""

import hmac
import logging
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote, urlsplit

from aiohttp import web
from multidict import MultiDictProxy

from bots.admin import errors, signing_in
from bots.chat.platform import PlatformError
from bots.text.cleaning import scrubbed
from storage.errors import StorageError
from storage.sign_ins import Holder
from storage.workspaces import LOCAL
from walkon.web.console import rendering
from walkon.web.console.keeping import KEPT, Kept
from walkon.web.console.pages import (
    answers,
    cast,
    connecting,
    conversations,
    inbox,
    knowledge,
    overview,
    playground,
    previews,
    settings,
    threads,
)
from walkon.web.console.visit import REFUSALS, Refusal, Route, Visit, form_token
from walkon.web.context import PARTS

log = logging.getLogger(__name__)

# By the entry of the menu that is marked while they are shown.
SECTIONS = {
    "overview": overview.ROUTES,
    "playground": playground.ROUTES,
    "conversations": conversations.ROUTES,
    "inbox": inbox.ROUTES,
    "knowledge": (*knowledge.ROUTES, *answers.ROUTES, *threads.ROUTES),
    "cast": (*cast.ROUTES, *previews.ROUTES),
    "settings": (*settings.ROUTES, *connecting.ROUTES),
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_FILES = ("console.css", "console.js", "icon.svg", "vendor/htmx.js")
_NOT_ALLOWED = (errors.OnlyAdmins, errors.OnlyStaff, errors.CannotReadThere, errors.RolesNotYours)
_NOT_THERE = (errors.NoRecord, errors.NoSuchDocument, errors.NoSuchAnswer)
# By name, since a form's other fields may be tokens.
_WORTH_KEEPING = (
    *("text", "question", "answer", "say"),
    *("description", "system", "examples", "out_of_scope", "default", "off_limits"),
)
_FORGED = "That form did not come from this session. Go back, reload the page, and send it again."

_Plain = Callable[[web.Request], Awaitable[web.StreamResponse]]


def add_routes(app: web.Application, *, is_demo: bool) -> None:
    app[KEPT] = Kept(is_demo=is_demo)
    link = signing_in.LINK_PATH + "{secret}"
    outside: list[tuple[str, str, _Plain]] = [
        ("GET", "/", _home),
        ("GET", link, _offer_sign_in),
        ("POST", link, _sign_in),
        ("POST", "/sign-out", _sign_out),
    ]
    inside: list[tuple[str, str, _Plain]] = [
        (route.method, "/w/{workspace}" + route.path, partial(_visit, section, route))
        for section, routes in SECTIONS.items()
        for route in routes
    ]
    inside.append(("GET", "/w/{rest:.*}", _nowhere))
    for method, path, handler in outside + inside:
        app.router.add_route(method, path, partial(_guarded, handler))
    for name in _FILES:
        app.router.add_get(f"/static/{name}", partial(_file, name))


async def _guarded(handler: _Plain, request: web.Request) -> web.StreamResponse:
    """Browsers say where a request comes from. Signing in has no session yet, and so no other proof."""
    try:
        if request.method == "POST" and request.headers.get("Sec-Fetch-Site") not in (
            None,
            "same-origin",
            "none",
        ):
            response: web.StreamResponse = _outside(403, "Not sent from here", _FORGED)
        else:
            response = await handler(request)
    except (PlatformError, StorageError) as error:
        response = _outside(503, "That cannot be done just now", str(error), typed=await _typed(request))
    except ConnectionError:
        raise
    except Exception:
        log.exception("A page of the console failed.")
        details = "The bot's log has the details. Go back, and try again."
        response = _outside(500, "Something went wrong", details, typed=await _typed(request))
    response.headers.update(_HEADERS)
    return response


async def _visit(section: str, route: Route, request: web.Request) -> web.StreamResponse:
    session, holder = await _session(request)
    if holder is None:
        return _signed_out(request, typed=await _typed(request))
    try:
        workspace = scrubbed(request.match_info["workspace"])
        viewer = await signing_in.viewer(request.app[PARTS].core, holder, workspace)
    except errors.OnlyStaff:
        return _outside(403, "Not for you", "This address is for the staff and admins of one workspace.")
    visit = Visit(request=request, viewer=viewer, holder=holder, session=session, section=section)
    if not {"staff": True, "admin": viewer.is_admin, "operator": viewer.is_operator}[route.needs]:
        who = "this workspace's admins" if route.needs == "admin" else "whoever runs the bot"
        return await _fault(visit, 403, "Not for you", f"This page is only for {who}.")
    try:
        if route.method == "POST":
            visit.form = await _form(request, route.most_bytes)
            if not hmac.compare_digest(visit.typed("csrf").encode(), form_token(session).encode()):
                if visit.is_partial:
                    return web.Response(status=403, text=_FORGED)
                return _outside(403, "Not sent from here", _FORGED, typed=await _typed(request))
        return await route.handler(visit)
    except web.HTTPRequestEntityTooLarge:
        limit = f"One form takes up to {route.most_bytes // 2**20} MB. Go back, and send less at once."
        return await _fault(visit, 413, "That is too large", limit)
    except web.HTTPBadRequest:
        return await _fault(visit, 400, "That could not be read", "Go back, reload the page, and try again.")
    except web.HTTPNotFound:
        return await _fault(
            visit, 404, "Nothing is here", "It may have been removed, or the address is mistyped."
        )
    except REFUSALS as refusal:
        return await _refused(visit, refusal)
    finally:
        for each in visit.form.values():
            if isinstance(each, web.FileField):
                each.file.close()


async def _form(request: web.Request, most_bytes: int) -> MultiDictProxy[Any]:
    if (request.content_length or 0) > most_bytes:
        raise web.HTTPRequestEntityTooLarge(most_bytes, request.content_length or 0)
    try:
        is_usual = most_bytes == request.client_max_size
        return await (request if is_usual else request.clone(client_max_size=most_bytes)).post()
    except (ValueError, LookupError, AssertionError):
        raise web.HTTPBadRequest from None


async def _typed(request: web.Request) -> dict[str, str]:
    """The texts of a form that was not taken, to copy: going back may bring the form up empty."""
    if request.method != "POST" or request.content_type != "application/x-www-form-urlencoded":
        return {}
    try:
        form = await _form(request, request.client_max_size)
    except web.HTTPClientError:
        return {}
    return {name: text for name in _WORTH_KEEPING if (text := scrubbed(str(form.get(name, ""))))}


async def _refused(visit: Visit, refusal: Refusal) -> web.StreamResponse:
    said, came_from = visit.worded(refusal), urlsplit(visit.request.headers.get("Referer", ""))
    if isinstance(refusal, _NOT_ALLOWED):
        return await _fault(visit, 403, "Not for you", said)
    if visit.request.method == "POST" and came_from.path.startswith(visit.url()):
        back = came_from._replace(scheme="", netloc="").geturl()
        return visit.redirect(back, rendering.without_marks(said), is_fault=True)
    if isinstance(refusal, _NOT_THERE):
        return await _fault(visit, 404, "Nothing is here", said)
    return await _fault(visit, 409, "That cannot be done", said)


async def _fault(visit: Visit, status: int, title: str, text: str) -> web.Response:
    if visit.is_partial:
        return web.Response(status=status, text=rendering.without_marks(text))
    return await visit.page("fault", status=status, title=title, text=text)


def _outside(
    status: int, title: str, text: str = "", *, signs_in: bool = False, typed: Mapping[str, str] | None = None
) -> web.Response:
    return rendering.response(
        "outside",
        status=status,
        title=title,
        text=text,
        signs_in=signs_in,
        signed_out=status == 401,
        typed=typed,
    )


def _signed_out(
    request: web.Request, title: str = "Sign in with a link", *, typed: Mapping[str, str] | None = None
) -> web.Response:
    how = (
        "There are no passwords. In chat, `/walkon-admin console` sends you a link. "
        "On the bot's machine, `walkon console` prints one."
    )
    if "HX-Request" in request.headers:
        return web.Response(status=401, text=f"Your session has ended. {rendering.without_marks(how)}")
    return _outside(401, title, how, typed=typed)


def _cookie(request: web.Request) -> str:
    """Browsers share cookies between ports, and one machine may run several bots."""
    return f"walkon_session_{request.url.port}"


async def _session(request: web.Request) -> tuple[str, Holder | None]:
    secret = request.cookies.get(_cookie(request), "")
    database = request.app[PARTS].core.database
    return secret, await signing_in.holder_of(database, "session", secret) if secret else None


async def _home(request: web.Request) -> web.Response:
    _, holder = await _session(request)
    if holder is None:
        return _signed_out(request)
    known = await signing_in.workspaces_of(request.app[PARTS].core, holder)
    first = min(known, key=lambda each: each.platform == LOCAL, default=None)
    workspace = first.id if first else holder.workspace or LOCAL
    return web.Response(status=303, headers={"Location": f"/w/{quote(workspace, safe='')}"})


async def _offer_sign_in(request: web.Request) -> web.Response:
    """It spends nothing, since chat apps and scanners fetch a link before its owner does."""
    if await signing_in.holder_of(request.app[PARTS].core.database, "link", request.match_info["secret"]):
        return _outside(200, "Welcome backstage", "This link signs you in once.", signs_in=True)
    return _signed_out(request, "That link is spent or too old")


async def _sign_in(request: web.Request) -> web.Response:
    core = request.app[PARTS].core
    session = await signing_in.open_session(core.database, request.match_info["secret"])
    if session is None:
        return _signed_out(request, "That link is spent or too old")
    response = web.Response(status=303, headers={"Location": "/"})
    public = urlsplit(core.directory.snapshot.settings.web.public_url or "")
    response.set_cookie(
        _cookie(request),
        session,
        max_age=signing_in.SESSION_SECONDS,
        httponly=True,
        samesite="Lax",
        # A proxy ends TLS. Through a tunnel to loopback there is none, and the cookie must still be sent.
        secure=public.scheme == "https"
        and (public.hostname == request.url.host or "X-Forwarded-For" in request.headers),
    )
    return response


async def _sign_out(request: web.Request) -> web.Response:
    session, holder = await _session(request)
    if holder:
        try:
            token = str((await _form(request, 2**10)).get("csrf", ""))
        except web.HTTPClientError:
            token = ""
        if not hmac.compare_digest(token.encode(errors="replace"), form_token(session).encode()):
            return _outside(403, "Not sent from here", _FORGED)
        await signing_in.spend(request.app[PARTS].core.database, "session", session)
    response = web.Response(status=303, headers={"Location": "/"})
    response.del_cookie(_cookie(request))
    return response


async def _nowhere(_request: web.Request) -> web.Response:
    return _outside(404, "Nothing is here", "The address may be mistyped.")


async def _file(name: str, _request: web.Request) -> web.StreamResponse:
    headers = _HEADERS | {"Cache-Control": "public, max-age=31536000, immutable"}
    return web.FileResponse(rendering.STATIC / name, headers=headers)
