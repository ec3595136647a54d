"""One vote for each member and answer."""

from dataclasses import dataclass

from sqlalchemy import Boolean, Column, String, Table, exists, select, update

from storage.tables import Connection, metadata, upsert

votes = Table(
    "votes",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("message", String, primary_key=True),
    Column("member", String, primary_key=True),
    Column("helpful", Boolean, nullable=False),
    Column("day", String, nullable=False),
)


@dataclass(frozen=True, kw_only=True)
class Vote:
    workspace: str
    message: str
    """The question."""
    member: str
    helpful: bool
    day: str
    """Under which it is counted."""


async def cast(connection: Connection, vote: Vote) -> Vote | None:
    """Returns the vote that it replaces."""
    first = upsert(connection, votes).on_conflict_do_nothing().returning(votes.c.day)
    if await connection.scalar(first, vars(vote)):
        return None
    same = [column == getattr(vote, column.name) for column in votes.primary_key]
    before = (await connection.execute(select(votes).where(*same).with_for_update())).mappings().one()
    await connection.execute(update(votes).where(*same).values(helpful=vote.helpful, day=vote.day))
    return Vote(**before)


async def any_against(connection: Connection, workspace: str, message: str) -> bool:
    against = exists().where(votes.c.workspace == workspace, votes.c.message == message, ~votes.c.helpful)
    return bool(await connection.scalar(select(against)))
