"""Points in time that the running bot has to remember across restarts, by name."""

from collections.abc import Collection

from sqlalchemy import Column, Float, String, Table, delete, exists, or_, select

from storage.tables import Connection, MessageKey, metadata, replacing, upsert

marks = Table(
    "marks",
    metadata,
    Column("name", String, primary_key=True),
    Column("at", Float, nullable=False),
)

PROBED = "probed"
RESTORED = "restored"
LISTENING = "listening"
"""Renewed while a gateway runs, and removed when it stops."""
SUPPORTED = "supported:"
SUPPORT_SECONDS = 86400
"""How long after one support line a member gets no other."""
ALLOWANCE = "allowance:"
DROPPED = "dropped:"
DELETED = "deleted:"
DELETED_SECONDS = 3600
"""Longer than a turn may take."""
PRIVATE_REPLY = "private reply:"
"""Followed by a digest, by which a reply is known again in a client's history."""
FIRST_START, HEARD = "first start on ", "heard on "


def supported(workspace: str, member: str) -> str:
    """The name for when a member last got the support line."""
    return f"{SUPPORTED}{workspace}:{member}"


def allowance(workspace: str, member: str, kind: str = "") -> str:
    """The name for what a member who is over a limit may still have. With no kind, how all theirs start."""
    return f"{ALLOWANCE}{workspace}:{member}:{kind}"


def dropped(workspace: str, member: str) -> str:
    """The name for when a member sent the last message of which nothing was kept."""
    return f"{DROPPED}{workspace}:{member}"


def deleted(message: MessageKey) -> str:
    """The name for when a message was deleted, which a running turn may have read."""
    return f"{DELETED}{message.platform}:{message.channel}:{message.id}"


async def get(connection: Connection, name: str) -> float | None:
    found: float | None = await connection.scalar(select(marks.c.at).where(marks.c.name == name))
    return found


async def any_of(connection: Connection, names: Collection[str]) -> bool:
    return bool(await connection.scalar(select(exists().where(marks.c.name.in_(names)))))


async def put(connection: Connection, name: str, at: float) -> None:
    await connection.execute(replacing(connection, marks), {"name": name, "at": at})


async def earliest(connection: Connection, name: str, at: float) -> float:
    """Sets the mark only if there is none, and returns it, locked for the rest of the transaction."""
    keep = upsert(connection, marks).on_conflict_do_update(index_elements=["name"], set_={"at": marks.c.at})
    kept: float = (
        await connection.execute(keep.returning(marks.c.at), {"name": name, "at": at})
    ).scalar_one()
    return kept


async def advance(connection: Connection, name: str, at: float) -> None:
    """Sets the mark, unless it is later already."""
    if await earliest(connection, name, at) < at:
        await put(connection, name, at)


async def draw(connection: Connection, name: str, now: float, *, a_minute: int) -> bool:
    """Takes one from an allowance, if one is left. Its mark is the time at which it will be whole again."""
    step = 60 / a_minute
    # Looked at first without a lock, since most draws of a flood are refused.
    if (await get(connection, name) or now) - now > 60 - step:
        return False
    whole_at = max(await earliest(connection, name, now), now)
    if is_left := whole_at - now <= 60 - step:
        await put(connection, name, whole_at + step)
    return is_left


async def remove(connection: Connection, name: str) -> None:
    await connection.execute(delete(marks).where(marks.c.name == name))


async def forget_listening(connection: Connection) -> None:
    """The next start is then like a first one, and catches up on nothing."""
    of_gateways = (marks.c.name.startswith(each) for each in (FIRST_START, HEARD))
    await connection.execute(delete(marks).where(or_(marks.c.name == LISTENING, *of_gateways)))
