"""Points in time that the running bot has to remember across restarts, by name."""

from sqlalchemy import Column, Float, String, Table, delete, select

from storage.tables import Connection, metadata, replacing, upsert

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


def supported(workspace: str, member: str) -> str:
    """The name for when a member last got the support line."""
    return f"{SUPPORTED}{workspace}:{member}"


async def get(connection: Connection, name: str) -> float | None:
    found: float | None = await connection.scalar(select(marks.c.at).where(marks.c.name == name))
    return found


async def put(connection: Connection, name: str, at: float) -> None:
    await connection.execute(replacing(connection, marks), {"name": name, "at": at})


async def earliest(connection: Connection, name: str, at: float) -> float:
    """Sets the mark only if there is none, and returns it, locked for the rest of the transaction."""
    keep = upsert(connection, marks).on_conflict_do_update(index_elements=["name"], set_={"at": marks.c.at})
    kept: float = (
        await connection.execute(keep.returning(marks.c.at), {"name": name, "at": at})
    ).scalar_one()
    return kept


async def remove(connection: Connection, name: str) -> None:
    await connection.execute(delete(marks).where(marks.c.name == name))
