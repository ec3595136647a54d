"""Offers to reply to a question that went unanswered, now that there is an answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Float,
    String,
    Table,
    delete,
    exists,
    select,
    update,
)

from storage.tables import Connection, Json, RowId, metadata, unindexed, upsert
from storage.traces import traces

offers = Table(
    "offers",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("channel", String, primary_key=True),
    Column("message", String, primary_key=True, index=True),
    Column("key", String, primary_key=True),
    Column("asker", String, nullable=False),
    Column("answer", RowId),
    Column("quotation", JSON(none_as_null=True)),
    Column("settled", Boolean, nullable=False),
    Column("at", Float, nullable=False),
)


@dataclass(frozen=True, kw_only=True)
class StoredOffer:
    """One answer for one question."""

    workspace: str
    channel: str
    message: str
    key: str
    """The same for all questions that would get the same text."""
    asker: str
    answer: int | None = None
    """The number of an approved answer. Its text is read when it is needed."""
    quotation: Json | None = None
    """Or else what the documents say."""
    settled: bool = False
    """Posted or declined. The row stays, so that the same is not offered again."""
    at: float


async def put(connection: Connection, offer: StoredOffer) -> None:
    """It takes the place of what was on offer for that question, unless it has been settled before."""
    others = (*_of_question(offer), ~offers.c.settled, offers.c.key != offer.key)
    await connection.execute(delete(offers).where(*others))
    await connection.execute(upsert(connection, offers).on_conflict_do_nothing(), vars(offer))


async def waiting(connection: Connection, workspace: str, limit: int) -> list[StoredOffer]:
    """The newest first. A quotation is on offer only while its question is a gap."""
    there = (unindexed(traces.c[name]) == offers.c[name] for name in ("workspace", "channel"))
    is_gap = exists().where(traces.c.message == offers.c.message, *there, traces.c.gap)
    is_wanted = offers.c.answer.is_not(None) | is_gap
    query = select(offers).where(offers.c.workspace == workspace, ~offers.c.settled, is_wanted)
    rows = await connection.execute(query.order_by(offers.c.at.desc(), offers.c.message).limit(limit))
    return [StoredOffer(**row) for row in rows.mappings()]


async def of_answer(connection: Connection, workspace: str, answer: int) -> list[StoredOffer]:
    query = select(offers).where(
        offers.c.workspace == workspace, offers.c.answer == answer, ~offers.c.settled
    )
    return [StoredOffer(**row) for row in (await connection.execute(query)).mappings()]


async def settle(connection: Connection, rows: Sequence[StoredOffer]) -> list[StoredOffer]:
    """Returns those that nobody had settled before. Rows are locked in one order, so two calls cannot jam."""
    won = []
    for offer in sorted(rows, key=lambda each: (each.channel, each.message)):
        statement = update(offers).where(*_of_question(offer), offers.c.key == offer.key, ~offers.c.settled)
        if (await connection.execute(statement.values(settled=True, quotation=None))).rowcount:
            won.append(offer)
    return won


def _of_question(offer: StoredOffer) -> tuple[ColumnElement[bool], ...]:
    return tuple(offers.c[name] == getattr(offer, name) for name in ("workspace", "channel", "message"))
