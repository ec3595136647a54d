"""Erasing a message, a conversation or a member from every table that holds their words."""

from collections.abc import Iterable

from sqlalchemy import Column, ColumnElement, Float, String, Table, delete, select, update

from storage import outbox as outbox_queries
from storage.buttons import buttons
from storage.conversations import conversations
from storage.history import lines
from storage.inbox import inbox
from storage.outbox import outbox
from storage.tables import Connection, metadata
from storage.traces import traces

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


async def erase_message(connection: Connection, platform: str, message: str) -> None:
    """A member's message goes with the replies to it; one of ours goes alone."""
    on_platform = lines.c.conversation.startswith(f"{platform}:")
    if origin := await outbox_queries.origin(connection, platform, message):
        await _erase_lines(
            connection, on_platform, lines.c.message == origin.message, lines.c.role == "assistant"
        )
        await connection.execute(update(outbox).where(outbox.c.message == message).values(shown=None))
        return
    await _erase_lines(connection, on_platform, lines.c.message == message)
    await _erase_deliveries(connection, inbox.c.platform == platform, inbox.c.message == message)
    await connection.execute(delete(buttons).where(buttons.c.message == message))
    await connection.execute(
        update(traces).where(traces.c.message == message).values(question=None, gap=False)
    )


async def erase_conversation(connection: Connection, key: str, now: float) -> None:
    await connection.execute(delete(lines).where(lines.c.conversation == key))
    await connection.execute(
        update(conversations)
        .where(conversations.c.key == key)
        .values(state={}, awaiting=None, read_to=now, **_no_summary())
    )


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
