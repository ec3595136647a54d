"""The staff channel, whom to notify, and the budgets."""

import re
from contextlib import suppress

from bots.admin import channels
from bots.admin.actor import Actor
from bots.chat.inbound import Place
from bots.chat.menu import Option
from bots.chat.outbound import Field, Post
from bots.chat.platform import PlatformError
from bots.commands.actions import CommandAction, FormAction, Rights, Values
from bots.commands.call import Call, Declined, opener
from bots.config.settings import Budgets
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, code, fill, money, paragraphs, plain
from bots.wording.admin import AdminLines
from personas.faults import suggest
from personas.fields import Staff
from storage.buttons import StoredButton

_FORM_LABELS = {
    "staff_channel": "Staff channel (#name, an id, or here)",
    "notify": "Ids of roles, groups or users to notify",
    "tokens_per_workspace_per_day": "Tokens a day, in all (blank: no limit)",
    "cost_per_workspace_per_day": "Cost a day, in all (blank: no limit)",
    "tokens_per_user_per_day": "Tokens a day, for each member",
}
_NOTHING = ("", "none", "off")
_AMOUNT = re.compile(r"[$€£]?(\d{1,3}(?:[, _]\d{3})+|\d{1,12})(\.\d{1,6})? ?([km]?)")
_MENTION = re.compile(r"<[@!][\w&!^]+(?:\|([^<>]*))?>")
_SCALES = {"": 1, "k": 1000, "m": 1_000_000}


def amount(budget: str, value: float) -> str:
    return money(value) if budget.startswith("cost") else f"{value:,.0f}"


async def staffing(call: Call, workspace: Workspace, names: dict[str, str]) -> str:
    """`names`: of channels, by id."""
    staff = workspace.staff() or Staff()
    channel = (
        f"#{plain(names.get(staff.channel) or staff.channel)}"
        if staff.channel
        else call.words.setup_no_channel
    )
    notified = ", ".join([await _name_of(call, workspace, id) for id in staff.notify])
    return fill(call.words.setup_notifying, channel=channel, notified=notified or call.words.setup_nobody)


async def _name_of(call: Call, workspace: Workspace, id: str) -> str:
    with suppress(PlatformError):
        if member := await call.platform.member(workspace.id, id):
            return plain(member.name)
    return str(workspace.stored.overrides.get("staff_names", {}).get(id) or code(id))


def _mentioned(call: Call, text: str) -> dict[str, str]:
    """By id, each mention's label. One with no label is kept whole, for its platform to draw as a name."""
    return {
        named.id: plain(found[1]) if found[1] else found[0]
        for found in _MENTION.finditer(text)
        for named in call.platform.ids_in(found[0])
    }


async def channel_names(call: Call) -> dict[str, str]:
    return {place.channel: place.channel_name for place in await call.platform.channels(call.workspace.id)}


def as_typed(workspace: Workspace) -> dict[str, str]:
    staff = workspace.staff() or Staff()
    budgets = {
        name: "" if value is None else f"{value:f}".rstrip("0").rstrip(".")
        for name, value in workspace.budgets.model_dump().items()
    }
    return {"staff_channel": staff.channel or "", "notify": " ".join(staff.notify), **budgets}


async def _overview(call: Call, title: str) -> Post:
    workspace = await call.core.directory.get(call.workspace.id)
    budgets = workspace.budgets.model_dump(exclude_none=True)
    lines = [
        fill(call.words.setup_staff, staffing=await staffing(call, workspace, await channel_names(call)))
    ]
    if staff := workspace.staff():
        faults = await call.platform.check_notify(workspace.id, staff.notify, staff.channel)
        lines += [f"{plain(fault.subject)}: {fault.detail}" for fault in faults]
    lines += [f"`{name}`: {amount(name, value)}" for name, value in budgets.items()] or [
        call.words.setup_no_budgets
    ]
    models = (workspace.snapshot.models.get(persona.model) for persona in workspace.cast.values())
    unpriced = any(model and not (model.price.input or model.price.output) for model in models)
    warning = call.words.setup_unpriced
    current = as_typed(workspace)
    fields = (
        Field(name=name, label=label, value=current[name], required=False)
        for name, label in _FORM_LABELS.items()
    )
    return Post(
        text=paragraphs(
            title,
            bullets(lines),
            warning if unpriced and any(name.startswith("cost") for name in budgets) else "",
            call.words.setup_hint,
        ),
        buttons=(
            opener(
                call.form("setup", call.words.setup_form_title, *fields, data={"was": current}),
                call.words.setup_change_label,
            ),
        ),
    )


async def _apply(call: Call, typed: Values) -> Post:
    defaults = {name for name, text in typed.items() if text.lower() == "default"}
    given = {name: text for name, text in typed.items() if name not in defaults}
    staff, filed = call.workspace.staff() or Staff(), call.workspace.filed_staff or Staff()
    staff = Staff(
        channel=filed.channel if "staff_channel" in defaults else staff.channel,
        notify=filed.notify if "notify" in defaults else staff.notify,
    )
    if "notify" in given:
        staff = staff.model_copy(update={"notify": tuple(targets_in(call, given["notify"], call.words))})
    if "staff_channel" in given:
        staff = staff.model_copy(update={"channel": await _channel(call, given["staff_channel"])})
    setup = channels.Setup(
        staff=staff if typed.keys() - Budgets.model_fields.keys() else None,
        names=_mentioned(call, given.get("notify", "")),
        default_staff=bool(defaults - Budgets.model_fields.keys()) and staff == filed,
        budgets={
            name: amount_of(name, text, call.words)
            for name, text in given.items()
            if name in Budgets.model_fields
        },
        default_budgets=sorted(defaults & Budgets.model_fields.keys()),
    )
    described = ", ".join(f"{name} to {_for_the_log(call, name, text)}" for name, text in typed.items())
    await channels.set_up(call, setup, described=described)
    return await _overview(call, call.words.setup_saved)


def _for_the_log(call: Call, name: str, text: str) -> str:
    if name in Budgets.model_fields:
        return text or "none"
    ids = " ".join(each.id for each in call.platform.ids_in(text))
    return call.here if text.lower() == "here" else ids or "none"


def amount_of(name: str, text: str, words: AdminLines) -> float | None:
    if text.lower() in _NOTHING:
        return None
    found = _AMOUNT.fullmatch(text.lower())
    value = float(re.sub(r"\D", "", found[1]) + (found[2] or "")) * _SCALES[found[3]] if found else None
    # "500.000" is half a million to some, and must not become five hundred.
    if value is None or (name.startswith("tokens") and found and found[2] and not found[3]):
        example = "`2.50`" if name.startswith("cost") else "`500000` or `500k`"
        raise Declined(fill(words.setup_bad_value, setting=name, typed=code(text), example=example))
    return value if name.startswith("cost") else round(value)


def targets_in(actor: Actor, text: str, words: AdminLines) -> list[str]:
    targets = [] if text.lower() in _NOTHING else list(dict.fromkeys(actor.platform.ids_in(text)))
    for target in targets:
        # The role that everyone has may bear the workspace's id.
        if target.id == actor.workspace.id or target.kind == "everyone":
            raise Declined(words.setup_never_everyone)
        if target.kind != "people":
            raise Declined(fill(words.setup_bad_id, typed=code(target.id)))
    return [target.id for target in targets]


async def _channel(call: Call, text: str) -> str | None:
    if text.lower() in _NOTHING:
        return None
    wanted = (
        call.place.channel
        if text.lower() == "here"
        else " ".join(each.id for each in call.platform.ids_in(text))
    )
    places = await call.platform.channels(call.workspace.id)
    found: list[Place] = [place for place in places if place.channel == wanted] or [
        place for place in places if place.channel_name.lower() == wanted.lower().lstrip("#")
    ]
    if len(found) > 1:
        raise Declined(fill(call.words.setup_several_channels, typed=code(text)))
    if not found:
        fix = suggest(text, {f"#{place.channel_name}" for place in places}, "")
        raise Declined(fill(call.words.setup_no_such_channel, typed=code(text), hint=fix).strip())
    return found[0].channel


async def _setup(call: Call, values: Values) -> Post:
    if values["setting"] and values["value"]:
        return await _apply(call, {values["setting"]: values["value"]})
    if values["setting"] or values["value"]:
        raise Declined(call.words.setup_usage)
    return await _overview(call, call.words.setup_title)


async def _submit(call: Call, row: StoredButton, values: Values) -> Post:
    # What was left as the form had it may have been changed by someone else since.
    current = row.data.get("was") or as_typed(call.workspace)
    changed = {name: text.strip() for name, text in values.items() if text.strip() != current[name]}
    return await _apply(call, changed) if changed else await _overview(call, call.words.setup_unchanged)


ACTIONS = (
    CommandAction(
        "setup",
        "See or set the staff channel, whom to notify, and the budgets.",
        Rights.ADMIN,
        _setup,
        (
            Option(
                name="setting",
                description="What to change",
                required=False,
                choices=("staff_channel", "notify", *Budgets.model_fields),
            ),
            Option(name="value", description="Its new value, `none` or `default`", required=False),
        ),
    ),
    FormAction("setup", Rights.ADMIN, _submit),
)
