"""One request by someone who is signed in, and the routes that take it."""

import hashlib
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote, unquote

from aiohttp import web
from multidict import MultiDict, MultiDictProxy
from yarl import URL

from bots.admin import errors, reviews, signing_in
from bots.admin.signing_in import Viewer
from bots.commands.call import Declined, worded
from bots.text.cleaning import scrubbed
from personas.schema import Persona
from storage.sign_ins import Holder
from walkon.web.console import rendering
from walkon.web.console.keeping import KEPT, Kept

Needs = Literal["staff", "admin", "operator"]
Refusal = Declined | errors.AdminError
REFUSALS = (Declined, errors.AdminError)

_NOTICE = "walkon_notice"
_NOTICE_LENGTH = 300
_MOST_DIGITS = 15


@dataclass(kw_only=True)
class Visit:
    """What a page's handler is given."""

    request: web.Request
    viewer: Viewer
    holder: Holder
    session: str
    section: str
    form: MultiDictProxy[Any] = field(default_factory=lambda: MultiDictProxy(MultiDict()))

    @property
    def kept(self) -> Kept:
        return self.request.app[KEPT]

    @property
    def owner(self) -> tuple[Holder, str]:
        """Of what is kept for this person in this workspace."""
        return self.holder, self.viewer.workspace.id

    @property
    def is_partial(self) -> bool:
        return "HX-Request" in self.request.headers

    def path(self, name: str) -> str:
        return scrubbed(self.request.match_info[name])

    def asked(self, name: str) -> str:
        """From the address's query."""
        return scrubbed(self.request.query.get(name, "")).strip()

    def typed(self, name: str) -> str:
        value = self.form.get(name, "")
        return scrubbed(value).replace("\r\n", "\n") if isinstance(value, str) else ""

    def ticked(self, name: str) -> list[str]:
        return [scrubbed(value) for value in self.form.getall(name, ()) if isinstance(value, str)]

    def files(self, name: str) -> list[web.FileField]:
        return [each for each in self.form.getall(name, ()) if isinstance(each, web.FileField)]

    def persona(self) -> Persona:
        if persona := self.viewer.workspace.cast.get(self.path("persona")):
            return persona
        raise web.HTTPNotFound

    def url(self, *parts: object, **query: object) -> str:
        """Within the workspace. Empty values are left out of the query."""
        path = "/".join(quote(str(part), safe="") for part in ("w", self.viewer.workspace.id, *parts))
        given = {name: str(value) for name, value in query.items() if value not in (None, "")}
        return str(URL(f"/{path}", encoded=True).with_query(given))

    def worded(self, refusal: Refusal) -> str:
        """As Markdown, in the words that chat has for it."""
        return worded(refusal, self.viewer.workspace.snapshot.phrasebook)

    def part(self, template: str, /, *, status: int = 200, **values: object) -> web.Response:
        viewer = self.viewer
        shared = {
            "url": self.url,
            "viewer": viewer,
            "cast": viewer.workspace.cast,
            "csrf": form_token(self.session),
        }
        words = viewer.workspace.snapshot.phrasebook.admin_lines
        return rendering.response(template, status=status, words=words, **shared, **values)

    async def page(self, template: str, /, *, status: int = 200, **values: object) -> web.Response:
        """With the menu around it."""
        viewer = self.viewer
        kind, _, notice = scrubbed(unquote(self.request.cookies.get(_NOTICE, ""))).partition(":")
        response = self.part(
            template,
            status=status,
            section=self.section,
            waiting=await reviews.waiting(viewer),
            workspaces=await signing_in.workspaces_of(viewer.core, self.holder) if viewer.is_operator else (),
            notice=notice,
            notice_is_fault=kind == "fault",
            is_demo=self.kept.is_demo,
            **values,
        )
        if notice:
            response.del_cookie(_NOTICE)
        return response

    def redirect(self, address: str, notice: str = "", *, is_fault: bool = False) -> web.Response:
        """After a change, so that reloading the page does not make it again. `notice` is plain text."""
        is_partial = self.is_partial
        headers = {"HX-Redirect" if is_partial else "Location": address}
        response = web.Response(status=204 if is_partial else 303, headers=headers)
        if notice:
            said = quote(f"{'fault' if is_fault else 'done'}:{notice[:_NOTICE_LENGTH]}", safe="")
            response.set_cookie(_NOTICE, said, max_age=30, httponly=True, samesite="Strict")
        return response


Handler = Callable[[Visit], Awaitable[web.StreamResponse]]


@dataclass(frozen=True)
class Route:
    """A page or an action, below a workspace's address."""

    method: Literal["GET", "POST"]
    path: str
    needs: Needs
    handler: Handler
    most_bytes: int = 2**20


def form_token(session: str) -> str:
    """In every form. Another site cannot read it, and so cannot forge a request."""
    return hashlib.sha256(f"form:{session}".encode(errors="replace")).hexdigest()


def number(text: str, otherwise: int = 0) -> int:
    return int(text) if text.isascii() and text.isdecimal() and len(text) <= _MOST_DIGITS else otherwise


def numbers(text: str) -> list[int]:
    return [each for each in map(number, text.split(",")) if each]


def changed(visit: Visit, names: Mapping[str, object] | tuple[str, ...]) -> dict[str, str]:
    """Only the fields that were edited, so that saving a form does not undo what another admin has set."""
    typed = {name: visit.typed(name).strip() for name in names if name in visit.form}
    return {name: text for name, text in typed.items() if text != visit.typed(f"was_{name}").strip()}
