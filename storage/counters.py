"""Daily totals, for statistics and budgets. They hold no text, and outlive the traces."""

import math
from collections.abc import Mapping
from functools import cache

from sqlalchemy import Column, Float, String, Table, select

from storage.tables import Connection, Upsert, metadata, upsert

counters = Table(
    "counters",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("day", String, primary_key=True),
    # "workspace", "persona:ID", "user:ID", or "waits" for the times to reply
    Column("subject", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("value", Float, nullable=False),
)

Amounts = Mapping[tuple[str, str], float]
"""By subject and name."""


_SHORTEST_WAIT, _STEPS_TO_DOUBLE = 0.05, 3


def wait_key(seconds: float) -> tuple[str, str]:
    """Times to reply are counted in steps of about a quarter, which is enough for a median."""
    return "waits", str(round(_STEPS_TO_DOUBLE * math.log2(max(seconds / _SHORTEST_WAIT, 1))))


async def add(connection: Connection, workspace: str, day: str, amounts: Amounts) -> None:
    if not amounts:
        return
    # Sorted, so that two PostgreSQL transactions lock the rows in one order.
    rows = [
        {"workspace": workspace, "day": day, "subject": subject, "name": name, "value": value}
        for (subject, name), value in sorted(amounts.items())
    ]
    await connection.execute(_adding(upsert(connection, counters)), rows)


@cache
def _adding(insert: Upsert) -> Upsert:
    return insert.on_conflict_do_update(
        index_elements=list(counters.primary_key), set_={"value": counters.c.value + insert.excluded.value}
    )


async def totals(connection: Connection, workspace: str, day: str, subjects: set[str]) -> Amounts:
    rows = await connection.execute(
        select(counters.c.subject, counters.c.name, counters.c.value).where(
            counters.c.workspace == workspace, counters.c.day == day, counters.c.subject.in_(subjects)
        )
    )
    return {(subject, name): value for subject, name, value in rows}


async def by_persona(
    connection: Connection, workspace: str, since: str
) -> dict[tuple[str, str], dict[str, float]]:
    """Each name's value, by day and persona, from that day on."""
    query = select(counters).where(
        counters.c.workspace == workspace, counters.c.day >= since, counters.c.subject.startswith("persona:")
    )
    found: dict[tuple[str, str], dict[str, float]] = {}
    for row in await connection.execute(query):
        found.setdefault((row.day, row.subject.removeprefix("persona:")), {})[row.name] = row.value
    return dict(sorted(found.items()))


async def waits(connection: Connection, workspace: str, since: str) -> dict[str, dict[float, float]]:
    """By day, from that day on: how many replies took about so many seconds."""
    query = select(counters.c.day, counters.c.name, counters.c.value).where(
        counters.c.workspace == workspace, counters.c.day >= since, counters.c.subject == "waits"
    )
    found: dict[str, dict[float, float]] = {}
    for day, step, replies in (await connection.execute(query)).all():
        found.setdefault(day, {})[_SHORTEST_WAIT * 2 ** (int(step) / _STEPS_TO_DOUBLE)] = replies
    return found
