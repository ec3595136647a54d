"""How the bot stands, at a glance."""

from bots.admin import reports
from bots.chat.inbound import Place
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call
from bots.commands.channels import listening
from bots.commands.setup import amount, channel_names, staffing
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, code, count, fill, money, paragraphs, plain

_CHANNELS_LISTED = 25


async def _status(call: Call, _: Values) -> str:
    workspace, names = call.workspace, await channel_names(call)
    status = await reports.status(call)
    tokens, cost = status.tokens, status.cost
    answers = sum(not entry.expired(call.now) for entry in workspace.faq.entries)
    host, channel = workspace.persona_of(call.place), workspace.channel(call.place)
    facts = [
        fill(call.words.status_here, persona=plain(host.name), listening=listening(call, channel)),
        fill(call.words.status_model, models=_models(call)),
        fill(
            call.words.status_knowledge, knowledge=_knowledge(call), answers=count(answers, "approved answer")
        ),
        fill(
            call.words.status_staff,
            staffing=await staffing(call, workspace, names),
            requests=count(status.open_requests, "open request"),
        ),
        fill(
            call.words.status_today,
            tokens=count(round(tokens), "token"),
            cost=money(cost),
            waiting=status.waiting,
        ),
        fill(call.words.status_budgets, budgets=_budgets(workspace, {"tokens": tokens, "cost": cost})),
    ]
    problems = [*status.faults, *_problems(call)]
    return paragraphs(
        paragraphs(call.words.status_attention_title, bullets(problems)) if problems else "",
        call.words.status_title,
        bullets(facts),
        _channels(call, names),
    )


def _problems(call: Call) -> list[str]:
    workspace = call.workspace
    problems = []
    if workspace.stored.overrides.get("paused"):
        problems.append(call.words.status_paused_everywhere)
    elif workspace.is_paused(call.place):
        problems.append(call.words.status_paused_here)
    if skipped := workspace.snapshot.library.shelf.skipped:
        problems.append(fill(call.words.status_unreadable, documents=count(len(skipped), "document")))
    return problems


def _models(call: Call) -> str:
    workspace = call.workspace
    models = (workspace.snapshot.models.get(persona.model) for persona in workspace.cast.values())
    names = dict.fromkeys(code(model.name) for model in models if model)
    return ", ".join(names) or call.words.status_no_model


def _knowledge(call: Call) -> str:
    workspace = call.workspace
    shelf = workspace.snapshot.library.shelf
    documents = {each.name for persona in workspace.cast for each in shelf.documents(persona, workspace.id)}
    text = count(len(documents), "document")
    if workspace.snapshot.embedder is None:
        return fill(call.words.status_keywords_only, documents=text)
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
        lines[_CHANNELS_LISTED:] = [fill(call.words.list_more, count=len(lines) - _CHANNELS_LISTED)]
    elsewhere = fill(call.words.status_elsewhere, persona=plain(workspace.cast.default.name))
    return paragraphs(call.words.status_channels_title, bullets([*lines, elsewhere])) if lines else ""


ACTIONS = (
    CommandAction("status", "See who answers where, and what needs attention.", Rights.ADMIN, _status),
)
