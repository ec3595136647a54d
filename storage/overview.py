"""Which conversations are stored."""

from dataclasses import dataclass

from sqlalchemy import func, literal, select, union_all

from storage.consultations import specialist_lines
from storage.history import lines
from storage.snapshots import SET_ASIDE
from storage.tables import Connection


@dataclass(frozen=True, kw_only=True)
class Overview:
    """What a database holds, in figures."""

    key: str
    lines: int
    specialist_lines: int
    last_at: float


async def of_conversations(connection: Connection) -> list[Overview]:
    """Oldest first, without snapshots."""
    both = union_all(
        *(
            select(table.c.conversation, table.c.at, literal(int(table is lines)).label("in_the_open"))
            for table in (lines, specialist_lines)
        )
    ).subquery()
    query = (
        select(both.c.conversation, func.sum(both.c.in_the_open), func.count(), func.max(both.c.at))
        .where(~both.c.conversation.endswith(SET_ASIDE))
        .group_by(both.c.conversation)
        .order_by(func.max(both.c.at))
    )
    return [
        Overview(key=key, lines=own, specialist_lines=total - own, last_at=last_at)
        for key, own, total, last_at in await connection.execute(query)
    ]
