"""Marking a thread solved, by shortcut or button, and listing the solved threads."""

from bots.admin import errors, solved
from bots.admin.solved import ChannelReport
from bots.chat.inbound import Message
from bots.chat.menu import Option
from bots.chat.outbound import Button, Post
from bots.commands.actions import ButtonAction, CommandAction, Rights, ShortcutAction, Values
from bots.commands.call import Call
from bots.conversation.buttons import MarkSolved, ReadThreads, WithdrawSolved
from bots.text.formatting import count, duration, fill, paragraphs, plain
from storage.buttons import StoredButton
from storage.solved_threads import SolvedThread

_CHOICES = 5
_LISTED = 10
_REPLY_WIDTH = 150


async def _shortcut(call: Call, target: Message) -> Post:
    """On a reply it accepts that. On the question it offers the replies."""
    place = target.place
    thread = place.thread or target.id
    if place.is_direct:
        raise errors.ThreadsNotKept
    return await _mark(
        call,
        MarkSolved(channel=place.channel, thread=thread, answer="" if thread == target.id else target.id),
    )


async def _button(call: Call, row: StoredButton) -> Post:
    return await _mark(call, MarkSolved.of(row))


async def _mark(call: Call, asked: MarkSolved) -> Post:
    channel, thread, answer = asked.channel, asked.thread, asked.answer
    if not answer:
        replies = (await solved.replies(call, channel, thread))[-_CHOICES:]
        before = await solved.current(call, channel, thread)
        if before or len(replies) > 1:
            return _choices(call, asked, replies, before)
        answer = replies[0].id
    stored = await solved.mark(call, channel, thread, answer)
    text = fill(
        call.words.thread_solved, question=plain(stored.question), answer=plain(stored.answer, _REPLY_WIDTH)
    )
    return Post(text=text, buttons=(_withdraw_button(call, stored, call.words.thread_withdraw_label),))


def _choices(call: Call, asked: MarkSolved, replies: list[Message], before: SolvedThread | None) -> Post:
    lines, buttons = [], []
    for number, reply in enumerate(replies, start=1):
        lines.append(
            f"{number}. **{plain(reply.author.name)}:** {plain(call.masked(reply.text), _REPLY_WIDTH)}"
        )
        choice = MarkSolved(channel=asked.channel, thread=asked.thread, answer=reply.id)
        buttons.append(call.button(fill(call.words.thread_accept_label, number=number), choice))
    if before:
        buttons.append(_withdraw_button(call, before, call.words.thread_withdraw_label))
    now = fill(call.words.thread_solved_before, answer=plain(before.answer, _REPLY_WIDTH)) if before else ""
    return Post(text=paragraphs(now, call.words.thread_which_reply, "\n".join(lines)), buttons=tuple(buttons))


def _withdraw_button(call: Call, thread: SolvedThread, label: str) -> Button:
    return call.button(label, WithdrawSolved(channel=thread.channel, thread=thread.thread))


async def _withdraw(call: Call, row: StoredButton) -> str:
    which = WithdrawSolved.of(row)
    await solved.withdraw(call, which.channel, which.thread)
    return call.words.thread_withdrawn


async def _list(call: Call, values: Values) -> Post | str:
    reports = await solved.reports(call)
    if not reports:
        return call.words.threads_none
    names = {
        each.channel: f"#{each.channel_name}" for each in await call.platform.channels(call.workspace.id)
    }
    threads = solved.with_words(reports, values["words"].casefold().split())
    shown = list(enumerate(threads[:_LISTED], start=1))
    lines = (
        f"{number}. **{plain(each.question, 80)}** {plain(each.answer, 80)}"
        + fill(call.words.request_link, link=each.link)
        for number, each in shown
    )
    buttons = [
        _withdraw_button(call, each, fill(call.words.thread_withdraw_numbered_label, number=number))
        for number, each in shown
    ]
    states = "\n".join(_state(call, report, names.get(report.channel)) for report in reports)
    return Post(
        text=paragraphs(states, "\n".join(lines)),
        buttons=(*buttons, call.button(call.words.threads_read_label, ReadThreads())),
    )


def _state(call: Call, report: ChannelReport, name: str | None) -> str:
    if name is None:
        return fill(call.words.threads_no_channel, channel=plain(report.channel))
    said = [
        fill(
            call.words.threads_of_channel,
            channel=plain(name),
            threads=count(len(report.threads), "solved thread"),
        )
    ]
    if report.unclear:
        said.append(fill(call.words.threads_unclear, count=report.unclear))
    if report.read_at:
        said.append(fill(call.words.threads_read, duration=duration(call.now - report.read_at)))
    else:
        said.append(call.words.threads_not_read)
    return " ".join(said)


async def _read(call: Call, _: StoredButton) -> str:
    await solved.start_reading(call)
    return call.words.threads_reading


ACTIONS = (
    ShortcutAction(
        "solved",
        "Mark as solved",
        "Accept that reply as the answer to your thread.",
        Rights.MEMBER,
        _shortcut,
    ),
    ButtonAction(MarkSolved.kind, Rights.MEMBER, _button),
    ButtonAction(WithdrawSolved.kind, Rights.MEMBER, _withdraw),
    ButtonAction(ReadThreads.kind, Rights.STAFF, _read),
    CommandAction(
        "docs threads",
        "List the solved threads that are in use.",
        Rights.STAFF,
        _list,
        (Option(name="words", description="Only those with these words", required=False),),
    ),
)
