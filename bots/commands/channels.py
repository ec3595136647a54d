"""Who answers in a channel, and when."""

from dataclasses import replace
from typing import get_args

from bots.chat.inbound import Place
from bots.chat.menu import Option
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call, Declined, persona_ids
from bots.config.settings import ChannelSettings, Listen, OnUnknown
from bots.text.formatting import bullets, paragraphs, plain
from storage import workspaces

_LISTENING = {
    "mention": "mentions, replies and follow-ups are answered",
    "all": "every new question is answered",
    "scene": "the channel is one shared conversation, and personas answer in place with no mention",
    "trial": "drafts go to the staff channel, where one click posts them",
    "off": "nothing is answered",
}
_WITH_NO_ANSWER = {"quiet": "stays quiet", "offer": "offers to call a person", "escalate": "calls a person"}


def listening(channel: ChannelSettings) -> str:
    text = f"`{channel.listen}`: {_LISTENING[channel.listen]}"
    if channel.listen in ("all", "trial"):
        text += f"; with no answer, the bot {_WITH_NO_ANSWER[channel.on_unknown]}"
    return text


async def faults_in(call: Call, place: Place) -> list[str]:
    findings = await call.platform.check_channel(replace(place, thread=None))
    return [f"{finding.subject}: {finding.detail}" for finding in findings if not finding.ok]


def _require_channel(call: Call) -> None:
    if call.place.is_direct:
        raise Declined("Use that command in the channel that it is for.")


async def _require_access(call: Call) -> None:
    if faults := await faults_in(call, call.place):
        raise Declined(
            paragraphs(f"I could not answer in {call.here}, so nothing has changed.", bullets(faults))
        )


async def _set(call: Call, what: str, **changes: object) -> str:
    """Returns how things now stand in the channel."""
    _require_channel(call)
    async with call.change(what) as connection:
        await workspaces.bind(connection, call.workspace.id, call.place.channel, **changes)
    workspace = await call.core.directory.get(call.workspace.id)
    name, channel = plain(workspace.persona_of(call.place).name), workspace.channel(call.place)
    paused = "The bot is paused: see `/walkon-admin resume`." if workspace.is_paused(call.place) else ""
    return paragraphs(f"**{name}** answers in {call.here}. Listening is {listening(channel)}.", paused)


async def _bind(call: Call, values: Values) -> str:
    persona = call.persona(values["persona"])
    await _require_access(call)
    return await _set(call, f"bound {persona.id} to {call.here}", persona=persona.id)


async def _unbind(call: Call, _: Values) -> str:
    stands = await _set(call, f"unbound {call.here}", persona=None, listen=None, on_unknown=None)
    return paragraphs("This channel is back to what walkon.yaml says.", stands)


async def _listen(call: Call, values: Values) -> str:
    mode, on_unknown, persona = values["mode"], values["on_unknown"], call.workspace.persona_of(call.place)
    if mode == "trial" and not call.workspace.staff_place(persona):
        raise Declined("A trial needs a staff channel for its drafts. Set one with `/walkon-admin setup`.")
    if on_unknown in ("offer", "escalate") and not call.workspace.staff(persona):
        raise Declined("There is nobody to call yet. Name the staff with `/walkon-admin setup`.")
    if mode != "off":
        await _require_access(call)
    changes = {"listen": mode} | ({"on_unknown": on_unknown} if on_unknown else {})
    return await _set(call, f"set listening in {call.here} to {', '.join(changes.values())}", **changes)


async def _pause(call: Call, values: Values) -> str:
    if values["where"] == "everywhere":
        async with call.change("paused the bot everywhere") as connection:
            await workspaces.override(connection, call.workspace.id, paused=True)
        return "Paused in every channel and DM of this workspace, until `/walkon-admin resume everywhere`."
    await _set(call, f"paused {call.here}", paused=True)
    return f"Paused in {call.here}, until `/walkon-admin resume`."


async def _resume(call: Call, values: Values) -> str:
    workspace = call.workspace
    if values["where"] == "everywhere":
        async with call.change("resumed the bot everywhere") as connection:
            await workspaces.override(connection, workspace.id, paused=False)
            for channel in workspace.bindings:
                await workspaces.bind(connection, workspace.id, channel, paused=False)
        return "Answering again, everywhere."
    if workspace.stored.overrides.get("paused"):
        raise Declined("The bot is paused everywhere. End that with `/walkon-admin resume everywhere`.")
    return await _set(call, f"resumed {call.here}", paused=False)


_WHERE = Option(name="where", description="Left out: here", required=False, choices=("here", "everywhere"))

ACTIONS = (
    CommandAction(
        "bind",
        "Choose who answers in this channel.",
        Rights.ADMIN,
        _bind,
        (Option(name="persona", description="Its id or name", completes=True),),
        {"persona": persona_ids},
    ),
    CommandAction("unbind", "Undo `bind` and `listen` in this channel.", Rights.ADMIN, _unbind),
    CommandAction(
        "listen",
        "Choose what wakes the bot in this channel.",
        Rights.ADMIN,
        _listen,
        (
            Option(name="mode", description="What wakes the bot", choices=get_args(Listen)),
            Option(
                name="on_unknown",
                description="What to do with an overheard question that has no answer",
                required=False,
                choices=get_args(OnUnknown),
            ),
        ),
    ),
    CommandAction("pause", "Stop answering, here or everywhere.", Rights.ADMIN, _pause, (_WHERE,)),
    CommandAction("resume", "Answer again.", Rights.ADMIN, _resume, (_WHERE,)),
)
