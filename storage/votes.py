"""One vote for each member and answer, and at most one reason for it."""

import time
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Boolean, Column, String, Table, exists, select, update

from storage import buttons, counters, traces
from storage.buttons import StoredButton
from storage.tables import Connection, metadata, upsert

REASONS = ("wrong", "outdated", "beside_the_point", "unclear")
"""For a down-vote. Each is counted as `reason_NAME`."""

votes = Table(
    "votes",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("channel", String, primary_key=True, server_default=""),
    Column("message", String, primary_key=True),
    Column("member", String, primary_key=True),
    Column("helpful", Boolean, nullable=False),
    Column("day", String, nullable=False),
)


@dataclass(frozen=True, kw_only=True)
class Vote:
    """What one member thinks of one answer."""

    workspace: str
    channel: str
    message: str
    """The question."""
    member: str
    helpful: bool
    day: str
    """Under which it is counted."""

    @classmethod
    def by(cls, member: str, button: StoredButton, *, helpful: bool, day: str) -> Self:
        about = {name: getattr(button, name) for name in ("workspace", "channel", "message")}
        return cls(member=member, helpful=helpful, day=day, **about)


async def cast(connection: Connection, vote: Vote) -> Vote | None:
    """Returns the vote that it replaces."""
    first = upsert(connection, votes).on_conflict_do_nothing().returning(votes.c.day)
    if await connection.scalar(first, vars(vote)):
        return None
    same = [column == getattr(vote, column.name) for column in votes.primary_key]
    before = (await connection.execute(select(votes).where(*same).with_for_update())).mappings().one()
    await connection.execute(update(votes).where(*same).values(helpful=vote.helpful, day=vote.day))
    return Vote(**before)


async def record(connection: Connection, vote: Vote, persona: str) -> None:
    """Casts it, counts it for the persona, and opens or closes the question's gap."""
    before = await cast(connection, vote)
    for each, amount in ((before, -1), (vote, 1)):
        if each:
            key = (f"persona:{persona}", "helpful" if each.helpful else "not_helpful")
            await counters.add(connection, vote.workspace, each.day, {key: amount})
    # Only a change counts, or one more up-vote would reopen a gap that has been taught.
    if vote.helpful != (before.helpful if before else True):
        disliked = await _any_against(connection, vote)
        await traces.set_gap(connection, vote.workspace, vote.channel, vote.message, gap=disliked)


async def give_reason(
    connection: Connection, button: StoredButton, member: str, persona: str, reason: str | None
) -> bool:
    """Replaces the member's reason, or with None withdraws it. False if they have no down-vote to explain."""
    workspace, channel, message = button.workspace, button.channel, button.message
    same = (
        votes.c.workspace == workspace,
        votes.c.channel == channel,
        votes.c.message == message,
        votes.c.member == member,
    )
    vote = (await connection.execute(select(votes).where(*same).with_for_update())).first()
    if vote is None or (reason and vote.helpful):
        return False
    # It is kept as the row of a pressed button, which is pruned and erased as the vote is.
    key, subject = f"reason:{workspace}:{channel}:{message}:{member}", f"persona:{persona}"
    if given := await buttons.get(connection, key):
        withdrawn = {(subject, f"reason_{given.data['reason']}"): -1}
        await counters.add(connection, workspace, given.data["day"], withdrawn)
        await buttons.remove(connection, [key])
    if reason:
        await counters.add(connection, workspace, vote.day, {(subject, f"reason_{reason}"): 1})
        row = StoredButton(
            id=key,
            workspace=workspace,
            kind="reason_given",
            data={"reason": reason, "day": vote.day},
            member=member,
            message=message,
            channel=channel,
            used=True,
            created_at=time.time(),
        )
        await buttons.add(connection, [row])
    return True


async def _any_against(connection: Connection, vote: Vote) -> bool:
    same = (
        votes.c.workspace == vote.workspace,
        votes.c.channel == vote.channel,
        votes.c.message == vote.message,
    )
    return bool(await connection.scalar(select(exists().where(*same, ~votes.c.helpful))))
