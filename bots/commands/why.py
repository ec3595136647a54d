"""Why a message was answered as it was, or not at all."""

from dataclasses import replace

from bots.chat.inbound import Message
from bots.chat.menu import Option
from bots.chat.outbound import Post, Response
from bots.commands.actions import CommandAction, Rights, ShortcutAction, Values
from bots.commands.call import Call, Declined
from bots.commands.explaining import explain, explain_private
from bots.commands.false_alarms import false_alarm_button, fingerprints_of
from bots.commands.parsing import link_in
from bots.conversation.job import aside_key
from bots.text.formatting import duration
from storage import outbox, traces
from storage.traces import StoredTrace

_TURNS_SHOWN = 3


async def traces_behind(call: Call, message: str) -> list[StoredTrace]:
    """Of a member's message, or of the one that a message of ours answers."""
    async with call.core.database.read() as connection:
        origin = await outbox.origin(connection, call.place.platform, message)
        return await traces.of_message(connection, call.workspace.id, origin.message if origin else message)


async def may_follow(call: Call, trace: StoredTrace) -> bool:
    # A thread under the message itself is as open as its channel, and may never have been opened.
    thread = None if trace.thread == trace.message else trace.thread
    return trace.author == call.member.id or await call.can_read(trace.channel, thread)


async def _tell(call: Call, found: list[StoredTrace]) -> Response:
    # One reply for both, so that it does not tell what exists in a channel that they cannot read.
    if not found or not await may_follow(call, found[0]):
        days = call.workspace.settings.privacy.trace_days
        raise Declined(
            "I have no record of that message in a channel that you can read. It may be older than "
            f"{days:g} days, still be waiting for its turn, have been erased, or never have reached me: "
            "`/walkon-admin status` in its channel checks my access."
        )
    first, is_own = found[0], found[0].author == call.member.id
    if not is_own and any(trace.private for trace in found):
        # Offered for every private answer to a public message, or it would give away the crisis replies.
        asked_aside = first.conversation == aside_key(
            replace(call.place, channel=first.channel), first.author
        )
        offered = () if asked_aside else (false_alarm_button(call, first, discreet=True),)
        return (Post(text=explain_private(first), buttons=offered),)
    shown = found if len(found) <= _TURNS_SHOWN else [found[0], *found[1 - _TURNS_SHOWN :]]
    posts = [Post(text=explain(trace, to_author=is_own), notes=(_when(call, trace),)) for trace in shown]
    # If it got only the support line, a button would tell others so.
    was_stopped = any(step.get("concern") or step.get("safety") == "nonsense" for step in first.steps)
    if (is_own or was_stopped) and await fingerprints_of(call, first.message):
        posts[-1] = replace(posts[-1], buttons=(false_alarm_button(call, first, discreet=False),))
    return tuple(posts)


def _when(call: Call, trace: StoredTrace) -> str:
    what = "A message" if trace.identity == trace.message else "A button, pressed"
    return f"{what} {duration(call.now - trace.at)} ago."


async def _why(call: Call, values: Values) -> Response:
    if values["link"]:
        pointed_to = call.platform.parse_link(link_in(values["link"]))
        if pointed_to is None:
            raise Declined("That is not a link to a message. Use “Copy link” in the message's menu.")
        return await _tell(call, await traces_behind(call, pointed_to[1]))
    async with call.core.database.read() as connection:
        last = await traces.latest(connection, call.workspace.id, call.place.channel, call.place.thread)
    if last is None:
        raise Declined("No message has reached me here lately. `/walkon-admin status` checks my access.")
    return await _tell(call, await traces_behind(call, last.message))


async def _why_this(call: Call, target: Message) -> Response:
    found = await traces_behind(call, target.id)
    if target.from_bot and not found:
        raise Declined("That message is from a bot. I never answer bots, and have no record of writing it.")
    return await _tell(call, found)


ACTIONS = (
    CommandAction(
        "why",
        "Explain how a message was handled, or why it was ignored.",
        Rights.STAFF,
        _why,
        (
            Option(
                name="link", description="A link to the message. Left out: the last one here", required=False
            ),
        ),
    ),
    ShortcutAction("why", "Explain this message", "Explain how it was handled.", Rights.STAFF, _why_this),
)
