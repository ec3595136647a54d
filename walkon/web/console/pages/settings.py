"""Channels, staff and budgets, the audit log, and what is wrong with the set-up."""

from dataclasses import replace
from typing import cast, get_args

from aiohttp import web

from bots.admin import channels, errors, exchanges, reports
from bots.admin.actor import Actor
from bots.chat.inbound import PROGRAM_CHANNELS, Place
from bots.chat.platform import Finding
from bots.commands.call import Declined
from bots.commands.setup import amount_of, as_typed, targets_in
from bots.config.settings import Budgets, Listen, OnUnknown
from personas.fields import Staff
from walkon.cli.diagnosis import diagnose
from walkon.web.console.visit import REFUSALS, Route, Visit, changed, number
from walkon.web.context import PARTS

_AUDIT_PAGE = 50
_MOST_CHECKED = 30
_STAFF_FIELDS = ("staff_channel", "notify")


async def _places(actor: Actor) -> list[Place]:
    """Without the stand-ins for other programs, which nothing can be bound to."""
    names = await exchanges.channels_in_use(actor)
    return [
        replace(actor.place, channel=id, channel_name=name)
        for id, name in names.items()
        if id not in PROGRAM_CHANNELS
    ]


async def _channels(visit: Visit) -> web.Response:
    return await visit.page("channels", places=await _places(visit.viewer))


async def _in_channel(visit: Visit) -> Actor:
    """Acting as from that channel, since that is how the actions name one."""
    place = next(
        (each for each in await _places(visit.viewer) if each.channel == visit.path("channel")), None
    )
    if place is None:
        raise errors.CannotReadThere
    return replace(visit.viewer, place=place)


async def _set_channel(visit: Visit) -> web.Response:
    actor, typed = await _in_channel(visit), changed(visit, ("persona", "listen", "on_unknown"))
    match visit.typed("action"):
        case "pause":
            await channels.pause(actor, everywhere=False)
        case "resume":
            await channels.resume(actor, everywhere=False)
        case "unbind":
            await channels.unbind(actor)
        case _:
            await _apply_to_channel(actor, typed)
    return visit.redirect(visit.url("channels"), f"{actor.here} is saved.")


async def _apply_to_channel(actor: Actor, typed: dict[str, str]) -> None:
    mode, on_unknown = (
        typed.get("listen", actor.workspace.channel(actor.place).listen),
        typed.get("on_unknown"),
    )
    if mode not in get_args(Listen) or on_unknown not in (None, *get_args(OnUnknown)):
        raise web.HTTPBadRequest
    persona = actor.persona(typed["persona"]) if "persona" in typed else None
    if typed.keys() - {"persona"}:
        await channels.listen(actor, cast(Listen, mode), cast(OnUnknown | None, on_unknown))
    if persona:
        await channels.bind(actor, persona)


async def _pause(visit: Visit) -> web.Response:
    pauses = visit.typed("action") == "pause"
    await (channels.pause if pauses else channels.resume)(visit.viewer, everywhere=True)
    return visit.redirect(
        visit.url("channels"), f"The bot {'is paused' if pauses else 'answers again'} everywhere."
    )


async def _settings(visit: Visit) -> web.Response:
    values = as_typed(visit.viewer.workspace)
    return await _show_settings(visit, values, values)


async def _show_settings(
    visit: Visit, values: dict[str, str], was: dict[str, str], fault: str = ""
) -> web.Response:
    viewer = visit.viewer
    staff = viewer.workspace.staff() or Staff()
    return await visit.page(
        "settings",
        status=400 if fault else 200,
        values=values,
        was=was,
        fault=fault,
        places=await _places(viewer),
        used=await reports.status(viewer),
        warnings=await viewer.platform.check_notify(viewer.workspace.id, staff.notify, staff.channel),
    )


async def _save_settings(visit: Visit) -> web.Response:
    viewer, names = visit.viewer, (*_STAFF_FIELDS, *Budgets.model_fields)
    typed, words = changed(visit, names), viewer.workspace.snapshot.phrasebook.admin_lines
    staff = viewer.workspace.staff() or Staff()
    # Only the platform can tell whether the staff channel of walkon.yaml is in this workspace.
    is_unknown = (
        viewer.place.platform not in viewer.core.platforms and viewer.workspace.settings.staff.channel
    )
    try:
        if is_unknown and not staff.channel and typed.keys() & _STAFF_FIELDS:
            raise Declined("Change the staff in walkon.yaml, or here while the bot is running.")
        if "notify" in typed:
            staff = staff.model_copy(update={"notify": tuple(targets_in(viewer, typed["notify"], words))})
        if "staff_channel" in typed:
            staff = staff.model_copy(update={"channel": typed["staff_channel"] or None})
        budgets = {
            name: amount_of(name, text, words) for name, text in typed.items() if name not in _STAFF_FIELDS
        }
        setup = channels.Setup(staff=staff if typed.keys() - budgets.keys() else None, budgets=budgets)
        if typed:
            described = ", ".join(f"{name} to {text or 'none'}" for name, text in typed.items())
            await channels.set_up(viewer, setup, described=described)
    except REFUSALS as refusal:
        values, was = ({name: visit.typed(prefix + name) for name in names} for prefix in ("", "was_"))
        return await _show_settings(visit, values, was, visit.worded(refusal))
    return visit.redirect(visit.url("settings"), "Saved." if typed else "Nothing had changed.")


async def _audit(visit: Visit) -> web.Response:
    page = number(visit.asked("page"))
    entries = await reports.changes(visit.viewer, _AUDIT_PAGE + 1, page * _AUDIT_PAGE)
    return await visit.page(
        "audit", entries=entries[:_AUDIT_PAGE], page=page, has_more=len(entries) > _AUDIT_PAGE
    )


async def _health(visit: Visit) -> web.Response:
    return await visit.page("health")


async def _findings(visit: Visit) -> web.Response:
    """`doctor` names paths and other workspaces, so an admin gets the part that is about their channels."""
    viewer = visit.viewer
    if viewer.is_operator:
        findings = [finding async for finding in diagnose(visit.request.app[PARTS].staging.folder)]
    else:
        findings = await _of_channels(viewer)
    if visit.is_partial:
        return visit.part("findings", findings=findings)
    return await visit.page("framed", title="Health", inner="findings.html", findings=findings)


async def _of_channels(actor: Actor) -> list[Finding]:
    workspace, staff = actor.workspace, actor.workspace.staff() or Staff()
    in_use = {*workspace.bindings, *workspace.pins.values(), *workspace.settings.channels, staff.channel}
    places = sorted(await _places(actor), key=lambda place: place.channel not in in_use)[:_MOST_CHECKED]
    findings = list(await actor.platform.check_notify(workspace.id, staff.notify, staff.channel))
    for place in places:
        lacking = [each for each in await actor.platform.check_channel(place) if each.detail or not each.ok]
        findings += [replace(each, warning=each.ok) for each in lacking] or [
            Finding(subject=f"#{place.channel_name}", ok=True, detail="The bot can read and post there.")
        ]
    return findings


ROUTES = (
    Route("GET", "/channels", "admin", _channels),
    Route("POST", "/channels/{channel}", "admin", _set_channel),
    Route("POST", "/pause", "admin", _pause),
    Route("GET", "/settings", "admin", _settings),
    Route("POST", "/settings", "admin", _save_settings),
    Route("GET", "/audit", "admin", _audit),
    Route("GET", "/health", "admin", _health),
    Route("POST", "/health", "admin", _findings),
)
