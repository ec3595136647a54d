"""The personas: who hands off to whom, editing one by form or as YAML, and its versions."""

import asyncio
import math
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from aiohttp import web

from bots.admin import errors, personas
from bots.admin.persona_faults import checked
from bots.admin.preview import PersonaEdit
from bots.commands.call import Declined
from bots.routing.router import Router
from personas.cast import Cast
from personas.faults import Fault, InvalidFiles
from personas.loader import parse_persona
from personas.schema import Persona
from walkon.web.console import persona_form
from walkon.web.console.pages import previews
from walkon.web.console.visit import REFUSALS, Refusal, Route, Visit, number

_MOST_DRAWN = 12
_WIDTH, _HEIGHT, _CLEARANCE = 640, 300, 32
# Finding them trains the router several times.
_overlaps: WeakKeyDictionary[Router, list[tuple[str, str, float]]] = WeakKeyDictionary()

Point = tuple[float, float]


async def _cast(visit: Visit) -> web.Response:
    cast = visit.viewer.workspace.cast
    points = _points(cast) if 1 < len(cast) <= _MOST_DRAWN else {}
    return await visit.page("cast", points=points, arrows=_arrows(cast, points), size=(_WIDTH, _HEIGHT))


def _points(cast: Cast) -> dict[str, Point]:
    """On an ellipse, from the default persona on."""
    ids = sorted(cast, key=lambda id: id != cast.default.id)
    start = -math.pi / 2 if len(ids) > 2 else math.pi
    angles = (start + 2 * math.pi * index / len(ids) for index in range(len(ids)))
    return {
        id: (
            round(_WIDTH / 2 + (_WIDTH / 2 - 90) * math.cos(angle)),
            round(_HEIGHT / 2 + (_HEIGHT / 2 - 50) * math.sin(angle)),
        )
        for id, angle in zip(ids, angles, strict=True)
    }


def _arrows(cast: Cast, points: dict[str, Point]) -> list[tuple[Point, Point, bool]]:
    """From, to, and whether it is a specialist who is consulted out of sight."""
    arrows = []
    for id, (x, y) in points.items():
        persona = cast[id]
        others = dict.fromkeys(persona.specialists, True) | {
            each.id: False for each in cast.colleagues(persona)
        }
        for other in others.keys() & points.keys() - {id}:
            to_x, to_y = points[other]
            share = _CLEARANCE / math.dist((x, y), (to_x, to_y))
            dx, dy = (to_x - x) * share, (to_y - y) * share
            arrows.append(
                ((round(x + dx), round(y + dy)), (round(to_x - dx), round(to_y - dy)), others[other])
            )
    return sorted(arrows)


async def _overlapping(visit: Visit) -> web.Response:
    router = visit.viewer.workspace.router
    if router not in _overlaps:
        _overlaps[router] = await asyncio.to_thread(router.overlaps)
    if visit.is_partial:
        return visit.part("overlaps", overlaps=_overlaps[router])
    return await visit.page(
        "framed", title="Overlapping scopes", inner="overlaps.html", overlaps=_overlaps[router]
    )


async def _create(visit: Visit) -> web.Response:
    personas.require_free_id(visit.viewer, id := visit.typed("id").strip())
    return visit.redirect(visit.url("cast", id))


def _current(visit: Visit) -> tuple[str, str, str]:
    """The persona's id, its YAML (empty for a new one) and its version."""
    viewer, id = visit.viewer, visit.path("persona")
    if id not in viewer.workspace.cast:
        personas.require_free_id(viewer, id)
        return id, "", personas.version(viewer, id)
    return id, personas.editable(viewer, viewer.workspace.cast[id]), personas.version(viewer, id)


def _parsed(id: str, text: str) -> Persona | None:
    try:
        return parse_persona(id, text, id)[0]
    except InvalidFiles:
        return None


async def _form(visit: Visit) -> web.Response:
    id, text, version = _current(visit)
    if (persona := _parsed(id, text)) is None:
        return visit.redirect(visit.url("cast", id, "yaml"))
    return await _show_form(visit, id, persona_form.fields_of(persona), text, version)


async def _show_form(
    visit: Visit, id: str, fields: dict[str, Any], base: str, version: str, faults: Sequence[Fault] = ()
) -> web.Response:
    return await visit.page(
        "persona_form",
        status=400 if faults else 200,
        id=id,
        fields=fields,
        base=base,
        version=version,
        faults=faults,
    )


async def _save_form(visit: Visit) -> web.Response:
    """The form carries the YAML that it was made from, so that a rival edit shows as one."""
    id, base, version = _current(visit)[0], visit.typed("base"), visit.typed("based_on")
    fields: dict[str, Any] = {name: visit.typed(name) for name in persona_form.FIELDS}
    fields["handoff"] = visit.ticked("handoff")
    if (persona := _parsed(id, base)) is None:
        raise web.HTTPBadRequest
    is_untouched = base and persona_form.yaml_with(persona, fields) == persona_form.yaml_with(
        persona, persona_form.fields_of(persona)
    )
    if is_untouched:
        return visit.redirect(visit.url("cast", id), "Nothing had changed.")
    text = persona_form.yaml_with(persona, fields)
    try:
        return await previews.begin(visit, [PersonaEdit(id, text)], based_on=version)
    except errors.InvalidPersona as invalid:
        return await _show_form(visit, id, fields, base, version, invalid.faults)
    except REFUSALS as refusal:
        return await _show_yaml(visit, id, text, version, refusal)


async def _yaml(visit: Visit) -> web.Response:
    """`pending`: a previewed edit to go on with."""
    id, text, version = _current(visit)
    if visit.asked("pending"):
        pending = previews.pending_of(visit, visit.asked("pending"))
        if pending.edit and pending.edit.persona_id == id:
            text, version = pending.edit.text, pending.based_on or version
            try:
                await asyncio.to_thread(checked, visit.viewer.workspace, id, text)
                await personas.differs(visit.viewer, id, text, based_on=version)
            except REFUSALS as refusal:
                return await _show_yaml(visit, id, text, version, refusal)
    return await _show_yaml(visit, id, text, version)


async def _show_yaml(
    visit: Visit, id: str, text: str, version: str, refusal: Refusal | None = None
) -> web.Response:
    rival = refusal if isinstance(refusal, errors.PersonaChanged) else None
    faults = refusal.faults if isinstance(refusal, errors.InvalidPersona) else ()
    return await visit.page(
        "persona_yaml",
        status=409 if rival else 400 if refusal else 200,
        id=id,
        text=text,
        version=rival.version if rival else version,
        rival=rival,
        faults=faults,
        fault=visit.worded(refusal) if refusal and not (rival or faults) else "",
    )


async def _save_yaml(visit: Visit) -> web.Response:
    id, text, version = _current(visit)[0], visit.typed("text"), visit.typed("based_on")
    try:
        return await previews.begin(visit, [PersonaEdit(id, text)], based_on=version)
    except REFUSALS as refusal:
        return await _show_yaml(visit, id, text, version, refusal)


async def _versions(visit: Visit) -> web.Response:
    """`old` and `new`: the two to compare. Left out: the one in use, and the one before it."""
    persona = visit.persona()
    versions = await personas.versions(visit.viewer, persona)
    by_id = {each.id: each for each in versions}
    return await visit.page(
        "versions",
        id=persona.id,
        versions=versions,
        old=by_id.get(number(visit.asked("old"), -1), versions[:2][-1]),
        new=by_id.get(number(visit.asked("new"), -1), versions[0]),
        version=personas.version(visit.viewer, persona.id),
    )


async def _restore(visit: Visit) -> web.Response:
    persona = visit.persona()
    text = await personas.text_of(visit.viewer, persona, number(visit.typed("version"), -1))
    return await previews.begin(visit, [PersonaEdit(persona.id, text)], based_on=visit.typed("based_on"))


async def _withdraw(visit: Visit) -> web.Response:
    persona = visit.persona()
    if visit.typed("based_on") != personas.version(visit.viewer, persona.id):
        raise Declined("Someone has changed this persona meanwhile. Look at their version first.")
    withdrawn = await personas.withdraw(visit.viewer, persona, only_last=False)
    gone = withdrawn.leaves == "nothing"
    return visit.redirect(
        visit.url("cast"), f"{persona.name} {'is removed' if gone else 'follows its file again'}."
    )


ROUTES = (
    Route("GET", "/cast", "admin", _cast),
    Route("POST", "/cast", "admin", _create),
    Route("GET", "/overlaps", "admin", _overlapping),
    Route("GET", "/cast/{persona}", "admin", _form),
    Route("POST", "/cast/{persona}", "admin", _save_form),
    Route("GET", "/cast/{persona}/yaml", "admin", _yaml),
    Route("POST", "/cast/{persona}/yaml", "admin", _save_yaml),
    Route("GET", "/cast/{persona}/versions", "admin", _versions),
    Route("POST", "/cast/{persona}/restore", "admin", _restore),
    Route("POST", "/cast/{persona}/withdraw", "admin", _withdraw),
)
