"""What each button stands for. The platform holds only the id."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import JSON, Boolean, Column, Float, String, Table, delete, insert, select

from storage.tables import Connection, Json, is_about, metadata

buttons = Table(
    "buttons",
    metadata,
    Column("id", String, primary_key=True),
    Column("workspace", String, nullable=False),
    Column("kind", String, nullable=False),
    Column("data", JSON, nullable=False),
    Column("member", String, nullable=False),
    Column("message", String, nullable=False, index=True),
    Column("channel", String, nullable=False, server_default=""),
    Column("used", Boolean, nullable=False),
    Column("created_at", Float, nullable=False),
)


@dataclass(frozen=True, kw_only=True)
class StoredButton:
    """What a button does. The platform holds only its id."""

    id: str
    workspace: str
    kind: str
    data: Json = field(default_factory=dict)
    member: str = ""
    """The asker. The row is erased with their data."""
    message: str = ""
    """The asker's message. The row is erased with it."""
    channel: str = ""
    """That message's."""
    used: bool = False
    created_at: float


_ADD = insert(buttons)


async def add(connection: Connection, new: Sequence[StoredButton]) -> None:
    if new:
        await connection.execute(_ADD, [vars(button) for button in new])


async def get(connection: Connection, button: str) -> StoredButton | None:
    row = (await connection.execute(select(buttons).where(buttons.c.id == button))).mappings().first()
    return StoredButton(**row) if row else None


async def of_message(
    connection: Connection, workspace: str, channel: str | None, message: str
) -> list[StoredButton]:
    """The oldest first."""
    query = select(buttons).where(buttons.c.workspace == workspace, is_about(buttons, channel, message))
    rows = await connection.execute(query.order_by(buttons.c.created_at))
    return [StoredButton(**row) for row in rows.mappings()]


async def remove(connection: Connection, ids: Sequence[str]) -> None:
    if ids:
        await connection.execute(delete(buttons).where(buttons.c.id.in_(ids)))
