"""The stored results of functions marked `@tool(cache=...)`, and who is working one out."""

from dataclasses import dataclass

from sqlalchemy import JSON, Column, Float, String, Table, delete, or_, select, update

from storage.tables import Connection, Json, metadata, upsert

tool_results = Table(
    "tool_results",
    metadata,
    # A hash, so that the arguments are not kept.
    Column("key", String, primary_key=True),
    Column("workspace", String, nullable=False),
    Column("member", String, nullable=False),
    Column("message", String, nullable=False, index=True),
    Column("channel", String, nullable=False),
    Column("claim", String, nullable=False),
    Column("result", JSON(none_as_null=True)),
    Column("at", Float, nullable=False),
    # Of the result, or of the claim while there is none.
    Column("expires_at", Float),
)


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The message that a call was made for. Erasing it, or its author, erases the result."""

    workspace: str
    member: str
    message: str
    channel: str


@dataclass(frozen=True, kw_only=True)
class Stored:
    """A call that has been made, or is being made."""

    result: Json | None
    """None until the call has ended."""
    at: float


async def get(connection: Connection, key: str, now: float) -> Stored | None:
    standing = or_(tool_results.c.expires_at.is_(None), tool_results.c.expires_at > now)
    query = select(tool_results.c.result, tool_results.c.at).where(tool_results.c.key == key, standing)
    row = (await connection.execute(query)).first()
    return Stored(result=row.result, at=row.at) if row else None


async def claim(
    connection: Connection, key: str, token: str, origin: Origin, now: float, until: float
) -> bool:
    """False if there is a result, or another's claim, that has not expired."""
    values = {**vars(origin), "claim": token, "result": None, "at": now, "expires_at": until}
    statement = (
        upsert(connection, tool_results)
        .values(key=key, **values)
        .on_conflict_do_update(index_elements=["key"], set_=values, where=tool_results.c.expires_at <= now)
    )
    return await connection.scalar(statement.returning(tool_results.c.key)) is not None


async def renew(connection: Connection, key: str, token: str, until: float) -> None:
    unfinished = tool_results.c.key == key, tool_results.c.claim == token, tool_results.c.result.is_(None)
    await connection.execute(update(tool_results).where(*unfinished).values(expires_at=until))


async def finish(
    connection: Connection, key: str, token: str, result: Json, now: float, expires_at: float | None
) -> None:
    """Stores nothing if the claim has been erased or cleared meanwhile."""
    own = tool_results.c.key == key, tool_results.c.claim == token
    await connection.execute(
        update(tool_results).where(*own).values(result=result, at=now, expires_at=expires_at)
    )


async def release(connection: Connection, key: str, token: str) -> None:
    await connection.execute(
        delete(tool_results).where(tool_results.c.key == key, tool_results.c.claim == token)
    )


async def clear(connection: Connection, workspace: str) -> int:
    """Returns the number of results."""
    statement = delete(tool_results).where(tool_results.c.workspace == workspace)
    return sum(await connection.scalars(statement.returning(tool_results.c.result.is_not(None))))


async def prune(connection: Connection, before: float, now: float) -> None:
    await connection.execute(
        delete(tool_results).where(or_(tool_results.c.at < before, tool_results.c.expires_at < now))
    )
