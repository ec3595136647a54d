"""How the bot stands, at a glance."""

from bots.chat.inbound import Place
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call
from bots.commands.channels import faults_in, listening
from bots.commands.setup import amount, channel_names, staffing
from bots.runtime.spend import today
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, code, count, money, paragraphs, plain
from storage import counters, escalations, inbox

_CHANNELS_LISTED = 25


async def _status(call: Call, _: Values) -> str:
    workspace, names = call.workspace, await channel_names(call)
    async with call.core.database.read() as connection:
        used = await counters.totals(connection, workspace.id, today(), {"workspace"})
        waiting = (await inbox.load(connection, workspace.id, call.member.id, call.now)).waiting
        requests = await escalations.of(connection, workspace.id)
    tokens, cost = (used.get(("workspace", name), 0) for name in ("tokens", "cost"))
    answers = sum(not entry.expired(call.now) for entry in workspace.faq.entries)
    host, channel = workspace.persona_of(call.place), workspace.channel(call.place)
    facts = [
        f"**Here:** {plain(host.name)}; {listening(channel)}",
        f"**Model:** {_models(workspace)}",
        f"**Knowledge:** {_knowledge(workspace)}, {count(answers, 'approved answer')}",
        f"**Staff:** {staffing(workspace, names)}; {count(len(requests), 'open request')}",
        f"**Today:** {count(round(tokens), 'token')}, cost {money(cost)}; {waiting} in the queue",
        f"**Budgets:** {_budgets(workspace, {'tokens': tokens, 'cost': cost})}",
    ]
    problems = await _problems(call)
    return paragraphs(
        paragraphs("**Needs attention**", bullets(problems)) if problems else "",
        "**Status**",
        bullets(facts),
        _channels(call, names),
    )


async def _problems(call: Call) -> list[str]:
    workspace = call.workspace
    problems = [] if call.place.is_direct else await faults_in(call, call.place)
    if workspace.stored.overrides.get("paused"):
        problems.append("The bot is paused everywhere: `/walkon-admin resume everywhere`.")
    elif workspace.is_paused(call.place):
        problems.append("The bot is paused here: `/walkon-admin resume`.")
    if (staff := workspace.staff_place()) and staff.channel != call.place.channel:
        problems += await faults_in(call, staff)
    if skipped := workspace.snapshot.library.shelf.skipped:
        problems.append(
            f"{count(len(skipped), 'document')} could not be read: `/walkon-admin reload` says why."
        )
    return problems


def _models(workspace: Workspace) -> str:
    models = (workspace.snapshot.models.get(persona.model) for persona in workspace.cast.values())
    names = dict.fromkeys(code(model.name) for model in models if model)
    return ", ".join(names) or "none, so answers are quoted from the documents"


def _knowledge(workspace: Workspace) -> str:
    shelf = workspace.snapshot.library.shelf
    documents = {each.name for persona in workspace.cast for each in shelf.documents(persona, workspace.id)}
    text = count(len(documents), "document")
    if workspace.snapshot.embedder is None:
        return f"{text} (searched by keyword only)"
    passages = len(shelf.index.passages)
    return f"{text} ({100 * shelf.embedded // passages}% embedded)" if shelf.embedded < passages else text


def _budgets(workspace: Workspace, used: dict[str, float]) -> str:
    said = []
    for name, limit in workspace.budgets.model_dump(exclude_none=True).items():
        text = f"`{name}` {amount(name, limit)}"
        if "workspace" in name and limit:
            text += f" ({used[name.partition('_')[0]] / limit:.0%} used)"
        said.append(text)
    return ", ".join(said) or "none"


def _channels(call: Call, names: dict[str, str]) -> str:
    workspace, lines = call.workspace, []
    named = {workspace.pins.get(name.lower(), name) for name in workspace.settings.channels}
    for channel, name in names.items():
        if channel in named or channel in workspace.bindings:
            place = Place(platform=call.place.platform, workspace=workspace.id, channel=channel)
            state = "paused" if workspace.is_paused(place) else workspace.channel(place).listen
            lines.append(f"#{plain(name or channel)}: {plain(workspace.persona_of(place).name)}, `{state}`")
    if len(lines) > _CHANNELS_LISTED:
        lines[_CHANNELS_LISTED:] = [f"and {len(lines) - _CHANNELS_LISTED} more"]
    elsewhere = f"Elsewhere: {plain(workspace.cast.default.name)}, `mention`"
    return paragraphs("**Channels**", bullets([*lines, elsewhere])) if lines else ""


ACTIONS = (
    CommandAction("status", "See who answers where, and what needs attention.", Rights.ADMIN, _status),
)
