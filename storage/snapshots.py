"""What a reset sets aside. The lines stay in their tables under another key, where erasure finds them."""

from sqlalchemy import JSON, Column, ColumnElement, Float, String, Table, delete, insert, select, update

from storage import conversations
from storage.consultations import specialist_lines
from storage.history import lines
from storage.tables import Connection, Json, metadata

snapshots = Table(
    "snapshots",
    metadata,
    Column("conversation", String, primary_key=True),
    Column("workspace", String, nullable=False),
    Column("member", String, nullable=False),
    Column("state", JSON, nullable=False),
    Column("at", Float, nullable=False),
)

# No platform's id holds a line break, so no conversation has such a key.
SET_ASIDE = "\nsnapshot"
_TABLES = (lines, specialist_lines)


async def take(connection: Connection, key: str, workspace: str, member: str, now: float) -> None:
    """Empties the conversation and its tree. If they are empty already, the last snapshot stays."""
    if not await _has_lines(connection, key):
        return
    await discard(connection, snapshots.c.conversation == key)
    await _move(connection, key, key + SET_ASIDE)
    found = await conversations.get(connection, key)
    row = {
        "conversation": key,
        "workspace": workspace,
        "member": member,
        "state": _without_briefings(found.state) if found else {},
        "at": now,
    }
    await connection.execute(insert(snapshots), row)


async def restore(connection: Connection, key: str, now: float) -> bool:
    """Puts the snapshot's lines before all that has been said since. False if there are none."""
    which = snapshots.c.conversation == key
    snapshot = (await connection.execute(select(snapshots).where(which))).first()
    if snapshot is None or not await _has_lines(connection, key + SET_ASIDE):
        return False
    current = await conversations.get(connection, key) or conversations.Conversation(key=key, workspace="")
    await _move(connection, key + SET_ASIDE, key)
    await connection.execute(delete(snapshots).where(which))
    await conversations.put(
        connection,
        key,
        snapshot.workspace,
        now,
        state=_merged(snapshot.state, current.state),
        summary="",
        summarised_to=0,
        erasures=current.erasures + 1,
    )
    return True


async def discard(connection: Connection, *which: ColumnElement[bool]) -> None:
    keys = select(snapshots.c.conversation + SET_ASIDE).where(*which)
    for table in _TABLES:
        await connection.execute(delete(table).where(table.c.conversation.in_(keys)))
    await connection.execute(delete(snapshots).where(*which))


async def erase_member(connection: Connection, workspace: str, member: str) -> None:
    """Their own snapshots, and their part in those of others."""
    here = snapshots.c.workspace == workspace
    await discard(connection, here, snapshots.c.member == member)
    theirs = lines.c.workspace == workspace, lines.c.member == member
    await connection.execute(delete(lines).where(*theirs, lines.c.conversation.endswith(SET_ASIDE)))
    for row in (await connection.execute(select(snapshots).where(here))).all():
        if row.state.get("members", {}).pop(member, None) is not None:
            which = snapshots.c.conversation == row.conversation
            await connection.execute(update(snapshots).where(which).values(state=row.state))


async def _has_lines(connection: Connection, key: str) -> bool:
    for table in _TABLES:
        if await connection.scalar(select(table.c.id).where(table.c.conversation == key).limit(1)):
            return True
    return False


async def _move(connection: Connection, old: str, new: str) -> None:
    for table in _TABLES:
        await connection.execute(update(table).where(table.c.conversation == old).values(conversation=new))


def _without_briefings(state: Json) -> Json:
    """They quote messages, and would outlive their deletion."""
    for part in state.get("members", {}).values():
        (part.get("cameo") or {}).pop("briefing", None)
    return state


def _merged(old: Json, new: Json) -> Json:
    """What has happened since the reset wins."""
    members = dict(old.get("members", {}))
    for member, part in new.get("members", {}).items():
        item = members.get(member, {}).get("active_item")
        members[member] = ({"active_item": item} if item else {}) | part
    return old | new | {"members": members}
