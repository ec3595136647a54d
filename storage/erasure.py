"""Erasing a message, a conversation or a member from every table that holds their words."""

import time
from collections.abc import Callable, Iterable, Sequence

from sqlalchemy import (
    Column,
    ColumnElement,
    Float,
    String,
    Table,
    Text,
    cast,
    delete,
    exists,
    func,
    or_,
    select,
    union,
    update,
)

from storage import marks as marks_queries
from storage import outbox as outbox_queries
from storage import solved_threads, tool_data
from storage.audit import audit
from storage.buttons import buttons
from storage.conversations import SCENE, conversations
from storage.escalations import escalations
from storage.faq import faq
from storage.history import StoredLine, lines
from storage.inbox import inbox
from storage.marks import allowance, deleted, dropped, marks, supported
from storage.offers import offers
from storage.outbox import outbox
from storage.retention import remove_conversations
from storage.sign_ins import sign_ins
from storage.snapshots import SET_ASIDE
from storage.solved_threads import ThreadKey
from storage.staff_answers import staff_answers
from storage.tables import Connection, Json, MessageKey, is_about, metadata, replacing, unindexed
from storage.traces import traces
from storage.votes import votes
from storage.workspaces import homes, stems_from

FORM = "form:"
"""How the kind of a form's row starts. An open form may quote anyone."""

forgotten = Table(
    "forgotten",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("member", String, primary_key=True),
    Column("at", Float, nullable=False),
)


async def forgotten_until(connection: Connection, workspace: str, members: Iterable[str]) -> dict[str, float]:
    """What these members wrote up to these times must not be read from a thread again."""
    query = select(forgotten).where(forgotten.c.workspace == workspace, forgotten.c.member.in_(set(members)))
    return {row.member: row.at for row in await connection.execute(query)}


async def anyone_forgotten_since(connection: Connection, workspace: str, since: float) -> bool:
    """For what is held in memory, and may quote anyone."""
    later = exists().where(forgotten.c.workspace == workspace, forgotten.c.at >= since)
    return bool(await connection.scalar(select(later)))


async def not_erased(
    connection: Connection, read: Sequence[StoredLine], key_of: Callable[[str], MessageKey], since: float
) -> list[StoredLine]:
    """Of the lines that a turn has read from a thread since that time, and is about to store."""
    until = await forgotten_until(connection, read[0].workspace, (line.member for line in read))
    return [
        line
        for line in read
        if until.get(line.member, 0) < since
        and not await marks_queries.get(connection, deleted(key_of(line.message)))
    ]


async def erase_message(connection: Connection, key: MessageKey) -> None:
    """A member's message goes with the replies to it; one of ours goes alone."""
    await solved_threads.erase_message(connection, key)
    if origin := await outbox_queries.origin(connection, key):
        # The answer is still on its way, and takes the draft's place.
        if await outbox_queries.is_live_draft(connection, origin.inbox_id, key):
            return
        asked = MessageKey(key.platform, origin.channel, origin.message)
        await _erase_lines(connection, stems_from(lines, asked), lines.c.role == "assistant")
        await tool_data.erase_reply(connection, asked)
        ours = (outbox.c.inbox_id == origin.inbox_id, outbox_queries.is_message(key))
        await connection.execute(update(outbox).where(*ours).values(shown=None))
        return
    await marks_queries.put(connection, deleted(key), time.time())
    await _withdraw_briefings(connection, key)
    await _erase_repetitions(connection, key)
    await _erase_staff_answers(connection, stems_from(staff_answers, key))
    await connection.execute(delete(offers).where(stems_from(offers, key)))
    await _erase_shared_replies(connection, stems_from(lines, key))
    await _erase_lines(connection, stems_from(lines, key))
    await connection.execute(update(escalations).where(stems_from(escalations, key)).values(question=""))
    await tool_data.erase_message(connection, key)
    await _erase_deliveries(
        connection, unindexed(inbox.c.platform) == key.platform, is_about(inbox, key.channel, key.id)
    )
    await connection.execute(delete(buttons).where(stems_from(buttons, key)))
    for row in (await connection.execute(select(traces).where(stems_from(traces, key)))).all():
        answering = (staff_answers.c.workspace == row.workspace, staff_answers.c.channel == row.channel)
        await _erase_staff_answers(connection, *answering, staff_answers.c.asked == key.id)
        # A reply that was withheld may repeat the message.
        steps = [{name: said for name, said in step.items() if name != "withheld"} for step in row.steps]
        await connection.execute(
            update(traces)
            .where(traces.c.id == row.id)
            .values(question=None, gap=False, review=None, steps=steps)
        )


async def erase_thread(connection: Connection, platform: str, thread: ThreadKey, conversation: str) -> None:
    """Every message in it. Its opening post may lie outside it, and is erased if it is deleted too."""
    await solved_threads.remove(connection, thread)
    here = (traces.c.workspace == thread.workspace, traces.c.channel == thread.channel)
    written = (staff_answers.c.workspace == thread.workspace, staff_answers.c.channel == thread.channel)
    keys = [conversation + kind + place for kind in ("", SCENE) for place in ("", SET_ASIDE)]
    received = (inbox.c.workspace == thread.workspace, inbox.c.conversation.in_(keys))
    messages = union(
        select(traces.c.message).where(
            *here, traces.c.thread == thread.thread, traces.c.outcome != "ignored"
        ),
        select(lines.c.message).where(lines.c.conversation.in_(keys)),
        select(inbox.c.message).where(*received),
        select(staff_answers.c.message).where(*written, staff_answers.c.thread == thread.thread),
    )
    for message in set(await connection.scalars(messages)) - {thread.thread}:
        await erase_message(connection, MessageKey(platform, thread.channel, message))
    # Our replies to the opening post were in the thread.
    await _erase_lines(connection, lines.c.conversation.in_(keys), lines.c.role == "assistant")
    await tool_data.erase_reply(connection, MessageKey(platform, thread.channel, thread.thread))
    await _erase_shown(connection, *received)


async def erase_channel(connection: Connection, workspace: str, channel: str) -> None:
    """What was taken from it in order to answer others."""
    await solved_threads.remove_channel(connection, workspace, channel)
    await _erase_staff_answers(
        connection, staff_answers.c.workspace == workspace, staff_answers.c.channel == channel
    )
    await connection.execute(
        delete(offers).where(offers.c.workspace == workspace, offers.c.channel == channel)
    )


async def erase_member(connection: Connection, workspace: str, member: str, now: float) -> list[int]:
    """Returns the approved answers that went with them. Their counters stay, and so their budget."""
    theirs = (lines.c.workspace == workspace, lines.c.member == member)
    await _erase_shared_replies(connection, *theirs)
    await _erase_quotations(connection, workspace, member)
    await _leave_conversations(connection, workspace, member)
    await _erase_lines(connection, *theirs)
    await tool_data.erase_member(connection, workspace, member)
    await solved_threads.erase_member(connection, workspace, member)
    by_or_for = or_(staff_answers.c.writer == member, staff_answers.c.asker == member)
    await _erase_staff_answers(connection, staff_answers.c.workspace == workspace, by_or_for)
    # A DM may have no workspace until its author has chosen one.
    here = (workspace, "")
    await _erase_deliveries(connection, inbox.c.workspace.in_(here), inbox.c.author == member)
    own = conversations.c.workspace.in_(here) & conversations.c.key.endswith(f":@{member}", autoescape=True)
    # Others may have joined one, and nothing would remove their lines once its row is gone.
    await remove_conversations(connection, own)
    for statement in (
        delete(buttons).where(
            buttons.c.workspace.in_(here), or_(buttons.c.member == member, buttons.c.kind.startswith(FORM))
        ),
        delete(traces).where(traces.c.workspace.in_(here), traces.c.author == member),
        delete(escalations).where(escalations.c.workspace == workspace, escalations.c.member == member),
        delete(offers).where(offers.c.workspace == workspace, offers.c.asker == member),
        delete(votes).where(votes.c.workspace == workspace, votes.c.member == member),
        update(sign_ins)
        .where(sign_ins.c.workspace == workspace, sign_ins.c.member == member)
        .values(spent=True),
        delete(homes).where(homes.c.workspace == workspace, homes.c.member == member),
        delete(marks).where(
            or_(
                marks.c.name.in_([supported(workspace, member), *(dropped(each, member) for each in here)]),
                *(marks.c.name.startswith(allowance(each, member), autoescape=True) for each in here),
            )
        ),
        update(audit).where(audit.c.workspace == workspace, audit.c.member == member).values(name=""),
    ):
        await connection.execute(statement)
    await connection.execute(
        replacing(connection, forgotten), {"workspace": workspace, "member": member, "at": now}
    )
    answers = await connection.execute(
        select(faq.c.id, faq.c.asker, faq.c.writer).where(faq.c.workspace == workspace)
    )
    quoting = sorted(id for id, asker, writers in answers if member in (asker, *writers.split()))
    await connection.execute(delete(faq).where(faq.c.id.in_(quoting)))
    return quoting


async def erase_conversation(connection: Connection, key: str, now: float) -> None:
    await connection.execute(delete(lines).where(lines.c.conversation == key))
    await connection.execute(
        update(conversations).where(conversations.c.key == key).values(state={}, read_to=now, **_no_summary())
    )


async def _erase_staff_answers(connection: Connection, *which: ColumnElement[bool]) -> None:
    """With the open forms that quote them, which are stored under the question."""
    facts = (staff_answers.c.workspace, staff_answers.c.channel, staff_answers.c.asked)
    erased = await connection.execute(delete(staff_answers).where(*which).returning(*facts))
    for workspace, channel, asked in set(erased):
        forms = (buttons.c.workspace == workspace, buttons.c.kind.startswith(FORM))
        await connection.execute(delete(buttons).where(*forms, is_about(buttons, channel, asked)))


async def _erase_quotations(connection: Connection, workspace: str, member: str) -> None:
    """What other people's turns hold of them, in the conversations that they shared."""
    own = (lines.c.workspace == workspace, lines.c.member == member)
    shared = select(func.replace(lines.c.conversation, SET_ASIDE, "")).where(*own)
    # A call for a person goes to the staff with the last lines of all who spoke.
    await _erase_shown(connection, inbox.c.conversation.in_(shared))
    await _erase_borrowing_replies(connection, *own)


async def _erase_repetitions(connection: Connection, key: MessageKey) -> None:
    """What later turns of its conversation hold of one message."""
    # A call for a person goes to the staff's channel with the last lines.
    is_a_notice = exists().where(
        inbox.c.id == outbox.c.inbox_id,
        inbox.c.state != "waiting",
        outbox.c.place["channel"].as_string() != inbox.c.channel,
    )
    said = select(lines).where(stems_from(lines, key), lines.c.role == "user")
    for line in (await connection.execute(said)).all():
        conversation = line.conversation.removesuffix(SET_ASIDE)
        later = select(traces.c.message).where(
            traces.c.workspace == line.workspace,
            traces.c.channel == line.channel,
            traces.c.at >= line.at,
            traces.c.conversation == conversation,
        )
        turns = select(inbox.c.id).where(inbox.c.message.in_(later), inbox.c.conversation == conversation)
        await connection.execute(
            update(outbox).where(outbox.c.inbox_id.in_(turns), is_a_notice).values(shown=None)
        )
    await _erase_borrowing_replies(connection, stems_from(lines, key), only_next=True)


async def _erase_borrowing_replies(
    connection: Connection, *which: ColumnElement[bool], only_next: bool = False
) -> None:
    """A bare mention or a nudge takes an earlier line for its question, and the reply may repeat that.

    `only_next`: not those that come after both another reply and another question.
    """
    firsts = select(lines.c.conversation, func.min(lines.c.id)).where(*which, lines.c.role == "user")
    other = lines.alias()
    beside = exists().where(other.c.conversation == lines.c.conversation)
    has_own_question = beside.where(other.c.message == lines.c.message, other.c.role == "user")
    for key, first in (await connection.execute(firsts.group_by(lines.c.conversation))).all():
        ours = (lines.c.conversation == key, lines.c.role == "assistant")
        replies = select(lines.c.message, lines.c.channel).where(*ours, lines.c.id > first, ~has_own_question)
        if only_next:
            between = beside.where(other.c.id > first, other.c.id < lines.c.id)
            replies = replies.where(
                or_(*(~between.where(other.c.role == role) for role in ("user", "assistant")))
            )
        for message, channel in (await connection.execute(replies)).all():
            await _erase_lines(connection, *ours, lines.c.message == message)
            await tool_data.erase_message(connection, _key(key, channel, message))
            await _erase_shown(
                connection, inbox.c.conversation == key.removesuffix(SET_ASIDE), inbox.c.message == message
            )


async def _erase_shown(connection: Connection, *which: ColumnElement[bool]) -> None:
    """The stored copies of what was posted for those inbox rows, unless it is still being delivered."""
    delivered = select(inbox.c.id).where(*which, inbox.c.state != "waiting")
    await connection.execute(update(outbox).where(outbox.c.inbox_id.in_(delivered)).values(shown=None))


async def _erase_shared_replies(connection: Connection, *which: ColumnElement[bool]) -> None:
    """In a scene one reply answers all the lines since the last, and is stored under the latest of them."""
    reply = lines.alias()
    answered_under = (
        select(reply.c.message)
        .where(
            reply.c.conversation == lines.c.conversation, reply.c.role == "assistant", reply.c.id > lines.c.id
        )
        .order_by(reply.c.id)
        .limit(1)
        .scalar_subquery()
    )
    in_scene = or_(lines.c.conversation.endswith(SCENE), lines.c.conversation.endswith(SCENE + SET_ASIDE))
    query = select(lines.c.conversation, lines.c.channel, answered_under).where(
        *which, in_scene, lines.c.role == "user"
    )
    for key, channel, message in (await connection.execute(query.distinct())).all():
        if message is None:
            continue
        await _erase_lines(
            connection, lines.c.conversation == key, lines.c.message == message, lines.c.role == "assistant"
        )
        await tool_data.erase_reply(connection, _key(key, channel, message))
        await _erase_shown(
            connection, inbox.c.conversation == key.removesuffix(SET_ASIDE), inbox.c.message == message
        )


async def _leave_conversations(connection: Connection, workspace: str, member: str) -> None:
    spoke = select(lines.c.conversation).where(lines.c.workspace == workspace, lines.c.member == member)
    present = or_(
        conversations.c.key.in_(spoke),
        conversations.c.asker == member,
        cast(conversations.c.state, Text).contains(f'"{member}"', autoescape=True),
    )
    query = select(conversations).where(conversations.c.workspace == workspace, present)
    for row in (await connection.execute(query)).all():
        # A guest's briefing for someone else may repeat what this member said.
        parts = {key: _unbriefed(part) for key, part in row.state.get("members", {}).items() if key != member}
        gone = {"asker": None} if row.asker == member else {}
        await connection.execute(
            update(conversations)
            .where(conversations.c.key == row.key)
            .values(state=row.state | {"members": parts}, **gone)
        )


async def _withdraw_briefings(connection: Connection, key: MessageKey) -> None:
    """Any of its conversation may quote it."""
    holding = conversations.c.key.in_(select(lines.c.conversation).where(stems_from(lines, key)))
    for row in (await connection.execute(select(conversations).where(holding))).all():
        parts = {member: _unbriefed(part) for member, part in row.state.get("members", {}).items()}
        await connection.execute(
            update(conversations)
            .where(conversations.c.key == row.key)
            .values(state=row.state | {"members": parts})
        )


def _key(conversation: str, channel: str, message: str) -> MessageKey:
    return MessageKey(conversation.partition(":")[0], channel or None, message)


def _unbriefed(part: Json) -> Json:
    return part | {"cameo": part["cameo"] | {"briefing": None}} if part.get("cameo") else part


def _no_summary() -> dict[str, object]:
    """A summary cannot be unpicked, so it is made again from the lines that remain."""
    return {"summary": "", "summarised_to": 0, "erasures": conversations.c.erasures + 1}


async def _erase_lines(connection: Connection, *which: ColumnElement[bool]) -> None:
    touched = conversations.c.key.in_(select(lines.c.conversation).where(*which))
    await connection.execute(update(conversations).where(touched).values(_no_summary()))
    await connection.execute(delete(lines).where(*which))


async def _erase_deliveries(connection: Connection, *which: ColumnElement[bool]) -> None:
    """The rows stay, so that catching up does not answer these messages again."""
    replies = outbox.c.inbox_id.in_(select(inbox.c.id).where(*which))
    await connection.execute(update(outbox).where(replies).values(shown=None))
    await connection.execute(update(inbox).where(*which).values(state="erased", job=None, reply=None))
