"""Removing what has been kept long enough."""

import time
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, delete, select, update

from storage import api_keys, consultations, snapshots, tool_data, tool_results
from storage.buttons import buttons
from storage.conversations import PLAYGROUND, conversations
from storage.counters import counters
from storage.escalations import escalations
from storage.faq import faq
from storage.history import lines
from storage.inbox import inbox
from storage.journal import journal
from storage.marks import (
    ALLOWANCE,
    DELETED,
    DELETED_SECONDS,
    DROPPED,
    PRIVATE_REPLY,
    SUPPORT_SECONDS,
    SUPPORTED,
    marks,
)
from storage.offers import offers
from storage.outbox import outbox
from storage.sign_ins import sign_ins
from storage.staff_answers import staff_answers
from storage.tables import Connection
from storage.traces import traces
from storage.votes import votes

_DAY = 86400
# Catching up after an outage must still recognise the messages that were answered.
_RECOGNISED_SECONDS = 7 * _DAY


async def prune(connection: Connection, *, traces_before: float, history_before: float | None) -> None:
    day = datetime.fromtimestamp(max(traces_before, 0), UTC).date().isoformat()
    finished = (inbox.c.state != "waiting", inbox.c.received_at < traces_before)
    for statement in (
        delete(traces).where(traces.c.at < traces_before),
        delete(buttons).where(buttons.c.created_at < traces_before),
        delete(journal).where(journal.c.at < traces_before),
        delete(staff_answers).where(staff_answers.c.at < traces_before),
        delete(offers).where(offers.c.at < traces_before),
        delete(votes).where(votes.c.day < day),
        delete(counters).where(counters.c.day < day, counters.c.subject.startswith("user:")),
        delete(marks).where(marks.c.name.startswith(SUPPORTED), marks.c.at < time.time() - SUPPORT_SECONDS),
        delete(marks).where(marks.c.name.startswith(ALLOWANCE), marks.c.at < time.time()),
        delete(marks).where(marks.c.name.startswith(DROPPED), marks.c.at < traces_before),
        delete(marks).where(marks.c.name.startswith(PRIVATE_REPLY), marks.c.at < traces_before),
        delete(marks).where(marks.c.name.startswith(DELETED), marks.c.at < time.time() - DELETED_SECONDS),
        delete(sign_ins).where(sign_ins.c.expires_at < time.time()),
        delete(faq).where(faq.c.expires_at < traces_before),
        update(escalations).where(escalations.c.at < traces_before).values(question=""),
        delete(outbox).where(outbox.c.inbox_id.in_(select(inbox.c.id).where(*finished))),
        delete(inbox).where(*finished, inbox.c.received_at < time.time() - _RECOGNISED_SECONDS),
    ):
        await connection.execute(statement)
    await snapshots.discard(connection, snapshots.snapshots.c.at < traces_before)
    await tool_results.prune(connection, traces_before, time.time())
    if history_before is not None:
        await tool_data.prune(connection, history_before)
        await remove_conversations(connection, conversations.c.updated_at < history_before)
    tried_out = conversations.c.key.startswith(f"{PLAYGROUND}:")
    await remove_conversations(connection, tried_out & (conversations.c.updated_at < time.time() - _DAY))
    await api_keys.prune_chats(connection)


async def remove_conversation(connection: Connection, key: str) -> None:
    """One that was only for a moment, such as a test's."""
    await remove_conversations(connection, conversations.c.key == key)
    await consultations.erase(connection, key)


async def remove_conversations(connection: Connection, which: ColumnElement[bool]) -> None:
    keys = select(conversations.c.key).where(which)
    for table in (lines, consultations.specialist_lines):
        await connection.execute(delete(table).where(table.c.conversation.in_(keys)))
    await connection.execute(delete(conversations).where(which))
