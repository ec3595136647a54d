"""What has been going on, read across tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, func, select, union

from storage.inbox import inbox
from storage.outbox import outbox
from storage.tables import Connection, Json
from storage.traces import traces
from storage.uploads import uploads
from storage.workspaces import workspaces

# The latest rows only, so that these cost the same however much is stored.
_RECENT_ROWS = 5000


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """A place where a message was seen lately."""

    place: Json
    at: float


async def sightings(connection: Connection, platform: str) -> list[Sighting]:
    """Where the bot has lately posted, and the threads in which it has seen messages. Newest first."""
    posted = await connection.execute(
        select(outbox.c.place, inbox.c.received_at)
        .join_from(outbox, inbox, inbox.c.id == outbox.c.inbox_id)
        .where(inbox.c.platform == platform)
        .order_by(outbox.c.inbox_id.desc())
        .limit(_RECENT_ROWS)
    )
    seen = await connection.execute(
        select(traces.c.workspace, traces.c.channel, traces.c.thread, traces.c.at)
        .order_by(traces.c.id.desc())
        .limit(_RECENT_ROWS)
    )
    found = [Sighting(place=place, at=at) for place, at in posted]
    found += [
        Sighting(
            place={"platform": platform, "workspace": workspace, "channel": channel, "thread": thread}, at=at
        )
        for workspace, channel, thread, at in seen
        if thread
    ]
    return sorted(found, key=lambda sighting: -sighting.at)


async def considered(connection: Connection, channel: str, messages: Sequence[str]) -> set[str]:
    """Those that were stored, or ignored."""
    tables = (inbox, traces)
    queries = (select(t.c.message).where(t.c.message.in_(messages), t.c.channel == channel) for t in tables)
    return set(await connection.scalars(union(*queries)))


async def reopen(connection: Connection, channel: str, message: str) -> bool:
    """Lets a message be stored again if its turn said nothing. False if it was, or will be, answered."""
    which = (inbox.c.channel == channel, inbox.c.message == message, inbox.c.identity == message)
    await connection.execute(delete(inbox).where(*which, inbox.c.state == "ignored"))
    return await connection.scalar(select(inbox.c.id).where(*which)) is None


async def count_by(
    connection: Connection, workspace: str, author: str, *, since: float = 0, conversation: str | None = None
) -> int:
    """An author's messages that were stored for a turn."""
    query = select(func.count()).where(
        inbox.c.workspace == workspace, inbox.c.author == author, inbox.c.received_at > since
    )
    if conversation:
        query = query.where(inbox.c.conversation == conversation)
    return await connection.scalar(query) or 0


async def workspaces_of(connection: Connection, platform: str, author: str) -> list[str]:
    """Those in which an author has had a turn, the latest first."""
    # The index starts with the workspace. Without that condition, every message would be read.
    known = inbox.c.workspace.in_(select(workspaces.c.id).where(workspaces.c.platform == platform))
    query = select(inbox.c.workspace).where(known, inbox.c.author == author).group_by(inbox.c.workspace)
    return list(await connection.scalars(query.order_by(func.max(inbox.c.received_at).desc())))


async def uploads_stamp(connection: Connection) -> tuple[object, ...]:
    """Changes whenever an upload is added, replaced or removed."""
    # Whole numbers, since a sum of floats depends on their order.
    seconds = func.round(uploads.c.added_at)
    query = select(func.count(), func.sum(seconds), func.max(uploads.c.added_at))
    return tuple((await connection.execute(query)).one())
