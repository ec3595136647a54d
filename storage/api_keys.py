"""The keys with which other programs reach the cast, and where each of their chats stands."""

from dataclasses import dataclass

from sqlalchemy import JSON, Column, Float, Integer, String, Table, delete, insert, select, update

from storage.conversations import conversations
from storage.tables import Connection, metadata, replacing, upsert

api_keys = Table(
    "api_keys",
    metadata,
    Column("digest", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("workspace", String, nullable=False),
    Column("personas", JSON, nullable=False),
    Column("roles", JSON, nullable=False),
    Column("per_minute", Integer, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("used_at", Float),
    # The row stays, so that restoring an older backup does not bring the key back.
    Column("removed_at", Float),
)

api_chats = Table(
    "api_chats",
    metadata,
    Column("conversation", String, primary_key=True),
    Column("fingerprint", String, nullable=False, index=True),
)

_IN_FORCE = api_keys.c.removed_at.is_(None)


@dataclass(frozen=True, kw_only=True)
class StoredKey:
    """What a key may do. The key itself is not kept."""

    digest: str
    name: str
    workspace: str
    personas: list[str]
    """Empty: all that are not hidden."""
    roles: list[str]
    per_minute: int
    """0: no limit."""
    created_at: float
    used_at: float | None = None
    removed_at: float | None = None


async def add(connection: Connection, key: StoredKey) -> None:
    await connection.execute(insert(api_keys), vars(key))


async def find(connection: Connection, digest: str) -> StoredKey | None:
    query = select(api_keys).where(api_keys.c.digest == digest, _IN_FORCE)
    row = (await connection.execute(query)).mappings().first()
    return StoredKey(**row) if row else None


async def in_force(connection: Connection) -> list[StoredKey]:
    query = select(api_keys).where(_IN_FORCE).order_by(api_keys.c.name)
    return [StoredKey(**row) for row in (await connection.execute(query)).mappings()]


async def note_use(connection: Connection, digest: str, now: float) -> None:
    await connection.execute(update(api_keys).where(api_keys.c.digest == digest).values(used_at=now))


async def remove(connection: Connection, digest: str, now: float) -> None:
    statement = update(api_keys).where(api_keys.c.digest == digest, _IN_FORCE)
    await connection.execute(statement.values(removed_at=now))


async def merge(source: Connection, target: Connection) -> int:
    """Adds a backup's keys to those that are there. One that either side has removed stays removed."""
    rows = (await source.execute(select(api_keys))).mappings().all()
    for row in rows:
        await target.execute(upsert(target, api_keys).on_conflict_do_nothing(), dict(row))
        if row["removed_at"] is not None:
            await remove(target, row["digest"], row["removed_at"])
    return len(rows)


async def leave_chat(connection: Connection, conversation: str, fingerprint: str) -> None:
    """`fingerprint`: of all the messages that the client now has of that conversation."""
    row = {"conversation": conversation, "fingerprint": fingerprint}
    await connection.execute(replacing(connection, api_chats), row)


async def take_up_chat(connection: Connection, fingerprint: str) -> str | None:
    """The conversation that was left with those messages. Only one request gets it."""
    left = select(api_chats.c.conversation).where(api_chats.c.fingerprint == fingerprint).limit(1)
    taken = delete(api_chats).where(
        api_chats.c.conversation.in_(left), api_chats.c.fingerprint == fingerprint
    )
    found: str | None = await connection.scalar(taken.returning(api_chats.c.conversation))
    return found


async def prune_chats(connection: Connection) -> None:
    """Those whose conversations are gone."""
    await connection.execute(
        delete(api_chats).where(api_chats.c.conversation.not_in(select(conversations.c.key)))
    )
