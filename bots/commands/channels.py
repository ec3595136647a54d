"""Who answers in a channel, and when."""

from typing import cast, get_args

from bots.admin import channels
from bots.chat.menu import Option
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call, persona_ids
from bots.config.settings import ChannelSettings, Listen, OnUnknown
from bots.text.formatting import fill, paragraphs, plain


def listening(call: Call, channel: ChannelSettings) -> str:
    text = f"`{channel.listen}`: {getattr(call.words, f'listening_{channel.listen}')}"
    if channel.listen in ("all", "trial"):
        text += f"; {getattr(call.words, f'unknown_{channel.on_unknown}')}"
    return text


async def _as_it_stands(call: Call) -> str:
    workspace = await call.core.directory.get(call.workspace.id)
    name, mode = plain(workspace.persona_of(call.place).name), listening(call, workspace.channel(call.place))
    paused = call.words.bound_but_paused if workspace.is_paused(call.place) else ""
    return paragraphs(fill(call.words.channel_bound, persona=name, channel=call.here, listening=mode), paused)


async def _bind(call: Call, values: Values) -> str:
    await channels.bind(call, call.persona(values["persona"]))
    return await _as_it_stands(call)


async def _unbind(call: Call, _: Values) -> str:
    await channels.unbind(call)
    return paragraphs(call.words.channel_unbound, await _as_it_stands(call))


async def _listen(call: Call, values: Values) -> str:
    await channels.listen(call, cast(Listen, values["mode"]), cast(OnUnknown, values["on_unknown"]) or None)
    return await _as_it_stands(call)


async def _pause(call: Call, values: Values) -> str:
    await channels.pause(call, everywhere=(everywhere := values["where"] == "everywhere"))
    if everywhere:
        return call.words.paused_workspace
    return fill(call.words.paused_channel, channel=call.here)


async def _resume(call: Call, values: Values) -> str:
    await channels.resume(call, everywhere=(everywhere := values["where"] == "everywhere"))
    return call.words.resumed_everywhere if everywhere else await _as_it_stands(call)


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
