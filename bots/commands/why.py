"""Why a message was answered as it was, or not at all."""

from dataclasses import replace

from bots.admin import turns
from bots.chat.inbound import Message
from bots.chat.menu import Option
from bots.chat.outbound import Button, Post, Response
from bots.commands.actions import ButtonAction, CommandAction, Rights, ShortcutAction, Values
from bots.commands.call import Call, Declined
from bots.commands.explaining import explain, explain_private
from bots.conversation.buttons import (
    MarkFalseAlarm,
    UnmarkFalseAlarm,
)
from bots.conversation.job import aside_key
from bots.conversation.trace import ScreenIn, Step
from bots.text.formatting import duration, fill
from storage.buttons import StoredButton
from storage.traces import StoredTrace

_TURNS_SHOWN = 3


async def _tell(call: Call, channel: str, message: str) -> Response:
    found = await turns.account_of(call, channel, message)
    first, is_own = found[0], found[0].author == call.member.id
    if not is_own and any(trace.private for trace in found):
        # Offered for every private answer to a public message, or it would give away the crisis replies.
        asked_aside = first.conversation == aside_key(
            replace(call.place, channel=first.channel), first.author
        )
        offered = () if asked_aside else (_false_alarm_button(call, first, discreet=True),)
        return (Post(text=explain_private(first, call.words), buttons=offered),)
    shown = found if len(found) <= _TURNS_SHOWN else [found[0], *found[1 - _TURNS_SHOWN :]]
    posts = [
        Post(text=explain(trace, call.words, to_author=is_own, when=_when(call, trace))) for trace in shown
    ]
    # If it got only the support line, a button would tell others so.
    screened = (step for step in map(Step.load, first.steps) if isinstance(step, ScreenIn))
    was_stopped = any(step.concern or step.safety == "nonsense" for step in screened)
    if (is_own or was_stopped) and await turns.fingerprints_of(call, first.channel, first.message):
        posts[-1] = replace(posts[-1], buttons=(_false_alarm_button(call, first, discreet=False),))
    return tuple(posts)


def _when(call: Call, trace: StoredTrace) -> str:
    line = call.words.why_asked if trace.identity == trace.message else call.words.why_button_pressed
    return fill(line, duration=duration(call.now - trace.at))


async def _why(call: Call, values: Values) -> Response:
    if values["link"]:
        pointed_to = call.platform.parse_link(values["link"])
        if pointed_to is None:
            raise Declined(call.words.why_bad_link)
        return await _tell(call, *pointed_to)
    last = await turns.latest_here(call)
    if last is None:
        raise Declined(call.words.why_nothing_lately)
    return await _tell(call, last.channel, last.message)


async def _why_this(call: Call, target: Message) -> Response:
    if target.from_bot and not await turns.traces_behind(call, target.place.channel, target.id):
        raise Declined(call.words.why_from_a_bot)
    return await _tell(call, target.place.channel, target.id)


def _false_alarm_button(call: Call, trace: StoredTrace, *, discreet: bool) -> Button:
    return call.button(
        call.words.false_alarm_label,
        MarkFalseAlarm(message=trace.message, channel=trace.channel, discreet=discreet),
    )


async def _mark(call: Call, row: StoredButton) -> Post:
    mark = MarkFalseAlarm.of(row)
    digest = await turns.mark_false_alarm(call, mark.channel, mark.message, discreet=mark.discreet)
    text = call.words.false_alarm_noted if mark.discreet else call.words.false_alarm_marked
    limits = call.words.false_alarm_effect
    undo = call.button(call.lines.restore_button, UnmarkFalseAlarm(message=mark.message, digest=digest))
    return Post(text=f"{text} {limits}", buttons=(undo,))


async def _unmark(call: Call, row: StoredButton) -> str:
    mark = UnmarkFalseAlarm.of(row)
    await turns.unmark_false_alarm(call, mark.message, mark.digest)
    return call.words.false_alarm_unmarked


ACTIONS = (
    ButtonAction("false_alarm", Rights.STAFF, _mark),
    ButtonAction("false_alarm_undo", Rights.STAFF, _unmark),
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
