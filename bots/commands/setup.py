"""The staff channel, whom to notify, and the budgets."""

import re

from bots.chat.inbound import Place
from bots.chat.menu import Option
from bots.chat.outbound import Field, Post
from bots.commands.actions import CommandAction, FormAction, Rights, Values
from bots.commands.call import Call, Declined, opener
from bots.commands.channels import faults_in
from bots.commands.parsing import id_in, ids_in, names_people
from bots.config.settings import Budgets
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, code, money, paragraphs, plain
from personas.faults import suggest
from personas.fields import Staff
from storage import workspaces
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
_SCALES = {"": 1, "k": 1000, "m": 1_000_000}


def amount(budget: str, value: float) -> str:
    return money(value) if budget.startswith("cost") else f"{value:,.0f}"


def staffing(workspace: Workspace, names: dict[str, str]) -> str:
    """`names`: of channels, by id."""
    staff = workspace.staff() or Staff()
    channel = f"#{plain(names.get(staff.channel) or staff.channel)}" if staff.channel else "no channel"
    return f"{channel}, notifying {', '.join(map(code, staff.notify)) or 'nobody'}"


async def channel_names(call: Call) -> dict[str, str]:
    return {place.channel: place.channel_name for place in await call.platform.channels(call.workspace.id)}


def _as_typed(workspace: Workspace) -> dict[str, str]:
    staff = workspace.staff() or Staff()
    budgets = {
        name: "" if value is None else f"{value:f}".rstrip("0").rstrip(".")
        for name, value in workspace.budgets.model_dump().items()
    }
    return {"staff_channel": staff.channel or "", "notify": " ".join(staff.notify), **budgets}


async def _overview(call: Call, title: str) -> Post:
    workspace = await call.core.directory.get(call.workspace.id)
    budgets = workspace.budgets.model_dump(exclude_none=True)
    lines = [f"**Staff:** {staffing(workspace, await channel_names(call))}"]
    lines += [f"`{name}`: {amount(name, value)}" for name, value in budgets.items()] or ["**Budgets:** none"]
    models = (workspace.snapshot.models.get(persona.model) for persona in workspace.cast.values())
    unpriced = any(model and not (model.price.input or model.price.output) for model in models)
    warning = "A model has no `price` in walkon.yaml, so its calls do not count toward a cost budget."
    current = _as_typed(workspace)
    fields = (
        Field(name=name, label=label, value=current[name], required=False)
        for name, label in _FORM_LABELS.items()
    )
    return Post(
        text=paragraphs(
            title,
            bullets(lines),
            warning if unpriced and any(name.startswith("cost") for name in budgets) else "",
            "To change one thing: `/walkon-admin setup notify @ROLE`. `none` clears a setting, "
            "and `default` goes back to walkon.yaml.",
        ),
        buttons=(opener(call.form("setup", "Set up Walkon", *fields), "Change"),),
    )


async def _apply(call: Call, typed: Values) -> Post:
    """All of it is checked before any of it is stored."""
    workspace = call.workspace
    budgets = dict(workspace.stored.overrides.get("budgets") or {})
    staff = (workspace.staff() or Staff()).model_dump()
    changes: dict[str, object] = {}
    for name, text in typed.items():
        if name in Budgets.model_fields:
            budgets.pop(name, None)
            changes["budgets"] = budgets
            if text.lower() != "default":
                budgets[name] = _budget(name, text)
        elif text.lower() == "default":
            changes["staff"] = None
        else:
            staff |= (
                {"notify": _targets(call, text)}
                if name == "notify"
                else {"channel": await _channel(call, text)}
            )
            changes["staff"] = staff
    said = ", ".join(f"{name} to {_for_the_log(call, name, text)}" for name, text in typed.items())
    async with call.change(f"set {said}") as connection:
        await workspaces.override(connection, workspace.id, **changes)
    return await _overview(call, "**Saved.**")


def _for_the_log(call: Call, name: str, text: str) -> str:
    if name in Budgets.model_fields:
        return text or "none"
    return call.here if text.lower() == "here" else " ".join(ids_in(text)) or "none"


def _budget(name: str, text: str) -> float | None:
    if text.lower() in _NOTHING:
        return None
    found = _AMOUNT.fullmatch(text.lower())
    value = float(re.sub(r"\D", "", found[1]) + (found[2] or "")) * _SCALES[found[3]] if found else None
    # "500.000" is half a million to some, and must not become five hundred.
    if value is None or (name.startswith("tokens") and found and found[2] and not found[3]):
        example = "`2.50`" if name.startswith("cost") else "`500000` or `500k`"
        raise Declined(f"`{name}` cannot be {code(text)}. Write it like {example}, or `none`.")
    return value if name.startswith("cost") else round(value)


def _targets(call: Call, text: str) -> list[str]:
    targets = [] if text.lower() in _NOTHING else list(dict.fromkeys(ids_in(text)))
    for target in targets:
        # On Discord, the role that everyone has bears the server's id.
        if target == call.workspace.id or target.strip("@<!>") in ("everyone", "here", "channel"):
            raise Declined("I never notify everyone. Name a role, a group or a user.")
        if not names_people(text, target, call.place.platform):
            raise Declined(
                f"{code(target)} is not an id of a role, a group or a user. "
                "Use `/walkon-admin setup notify`, type @ and pick one."
            )
    return targets


async def _channel(call: Call, text: str) -> str | None:
    if text.lower() in _NOTHING:
        return None
    wanted = call.place.channel if text.lower() == "here" else id_in(text)
    places = await call.platform.channels(call.workspace.id)
    found: list[Place] = [place for place in places if place.channel == wanted] or [
        place for place in places if place.channel_name.lower() == wanted.lower().lstrip("#")
    ]
    if len(found) > 1:
        raise Declined(f"Several channels are called {code(text)}. Go to the right one, and write `here`.")
    if not found:
        fix = suggest(text, {f"#{place.channel_name}" for place in places}, "")
        raise Declined(f"I can't see a channel {code(text)}. Is the bot in it? {fix}".strip())
    if found[0].is_shared:
        raise Declined("That channel is shared with another organisation, which must not see staff notices.")
    if faults := await faults_in(call, found[0]):
        raise Declined(paragraphs("I could not post there, so nothing has changed.", bullets(faults)))
    return found[0].channel


async def _setup(call: Call, values: Values) -> Post:
    if values["setting"] and values["value"]:
        return await _apply(call, {values["setting"]: values["value"]})
    if values["setting"] or values["value"]:
        raise Declined("Give a setting and its value, such as `/walkon-admin setup staff_channel here`.")
    return await _overview(call, "**Set-up**")


async def _submit(call: Call, _: StoredButton, values: Values) -> Post:
    current = _as_typed(call.workspace)
    changed = {name: text.strip() for name, text in values.items() if text.strip() != current[name]}
    return await _apply(call, changed) if changed else await _overview(call, "**Nothing has changed.**")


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
