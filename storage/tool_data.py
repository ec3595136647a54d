"""Erasing and expiring items, snapshots, specialists' conversations, the tool journal and stored results."""

from sqlalchemy import delete, func, select

from storage import snapshots
from storage.consultations import specialist_lines
from storage.conversations import conversations
from storage.history import lines
from storage.items import items
from storage.journal import journal
from storage.tables import Connection, MessageKey
from storage.tool_results import tool_results
from storage.workspaces import stems_from


async def erase_member(connection: Connection, workspace: str, member: str) -> None:
    await snapshots.erase_member(connection, workspace, member)
    for table in (items, specialist_lines, journal, tool_results):
        await connection.execute(
            delete(table).where(table.c.workspace == workspace, table.c.member == member)
        )


async def erase_message(connection: Connection, key: MessageKey) -> None:
    """Items stay: they are the member's records, not copies of a message."""
    set_aside = lines.c.conversation.endswith(snapshots.SET_ASIDE)
    await connection.execute(delete(lines).where(stems_from(lines, key), set_aside))
    for table in (specialist_lines, journal, tool_results):
        await connection.execute(delete(table).where(stems_from(table, key)))


async def erase_reply(connection: Connection, key: MessageKey) -> None:
    """The copies that specialists have inherited of the reply to this message."""
    copied = specialist_lines.c.role == "inherited", specialist_lines.c.persona.is_not(None)
    await connection.execute(delete(specialist_lines).where(stems_from(specialist_lines, key), *copied))


async def prune(connection: Connection, before: float) -> None:
    """Items are kept until their member is forgotten."""
    await snapshots.discard(connection, snapshots.snapshots.c.at < before)
    await connection.execute(delete(journal).where(journal.c.at < before))
    await connection.execute(delete(tool_results).where(tool_results.c.at < before))
    in_use = select(conversations.c.key).where(conversations.c.updated_at >= before)
    key = func.replace(specialist_lines.c.conversation, snapshots.SET_ASIDE, "")
    await connection.execute(
        delete(specialist_lines).where(specialist_lines.c.at < before, key.not_in(in_use))
    )
