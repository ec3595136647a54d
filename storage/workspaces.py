"""The workspaces that the bot is in, and what their admins have set from chat."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import JSON, Boolean, Column, ColumnElement, Integer, String, Table, select, update

from storage.tables import Connection, Json, MessageKey, is_about, metadata, replacing, upsert

LOCAL = "terminal"
"""The platform of the operator's own workspace, which is always served and has no rate limit."""

workspaces = Table(
    "workspaces",
    metadata,
    Column("id", String, primary_key=True),
    Column("platform", String, nullable=False),
    Column("name", String, nullable=False),
    Column("founding", Boolean, nullable=False),
    Column("overrides", JSON, nullable=False, default={}),
    Column("revision", Integer, nullable=False, default=0),
)

channels = Table(
    "channels",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("channel", String, primary_key=True),
    Column("persona", String),
    Column("listen", String),
    Column("on_unknown", String),
    Column("paused", Boolean, nullable=False, default=False),
)

pinned_names = Table(
    "pinned_names",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("channel", String, nullable=False),
)

homes = Table(
    "homes",
    metadata,
    Column("platform", String, primary_key=True),
    Column("member", String, primary_key=True),
    Column("workspace", String, nullable=False),
)


@dataclass(frozen=True, kw_only=True)
class StoredWorkspace:
    """A workspace, with what was changed from chat."""

    id: str
    platform: str = ""
    name: str = ""
    founding: bool = False
    """The bot was in it at its first start on that platform, or joined it first."""
    overrides: Json
    """`staff`, `budgets`, `paused` and `false_alarms`, and `left`."""
    revision: int = 0
    """Goes up with every change from chat, so that other processes know to load it again."""

    @property
    def was_left(self) -> bool:
        """The bot is no longer in it. That stops only what the bot would do there unasked."""
        return bool(self.overrides.get("left"))


@dataclass(frozen=True, kw_only=True)
class Binding:
    """A channel's settings from chat."""

    persona: str | None = None
    listen: str | None = None
    on_unknown: str | None = None
    paused: bool = False


async def enrol(connection: Connection, platform: str, names: Mapping[str, str]) -> None:
    first = not await on_platform(connection, platform)
    rows = [{"id": key, "platform": platform, "name": name, "founding": first} for key, name in names.items()]
    if rows:
        await connection.execute(replacing(connection, workspaces, "name"), rows)


async def keep_present(connection: Connection, platform: str, present: Collection[str]) -> None:
    """Notes that the bot has left the platform's other workspaces, and that it is in these."""
    for each in await on_platform(connection, platform):
        if each.was_left == (each.id in present):
            await revise(connection, each.id)
            await override(connection, each.id, left=not each.was_left)


async def on_platform(connection: Connection, platform: str) -> list[StoredWorkspace]:
    query = select(workspaces).where(workspaces.c.platform == platform).order_by(workspaces.c.id)
    return [StoredWorkspace(**row) for row in (await connection.execute(query)).mappings()]


async def every(connection: Connection) -> list[StoredWorkspace]:
    rows = await connection.execute(select(workspaces).order_by(workspaces.c.id))
    return [StoredWorkspace(**row) for row in rows.mappings()]


async def get(connection: Connection, workspace: str) -> StoredWorkspace:
    row = (
        (await connection.execute(select(workspaces).where(workspaces.c.id == workspace))).mappings().first()
    )
    return StoredWorkspace(**row) if row else StoredWorkspace(id=workspace, overrides={})


async def revise(connection: Connection, workspace: str) -> None:
    statement = update(workspaces).where(workspaces.c.id == workspace)
    await connection.execute(statement.values(revision=workspaces.c.revision + 1))


async def override(connection: Connection, workspace: str, **changes: object) -> None:
    merged = {**(await get(connection, workspace)).overrides, **changes}
    await connection.execute(update(workspaces).where(workspaces.c.id == workspace).values(overrides=merged))


async def bindings(connection: Connection, workspace: str) -> dict[str, Binding]:
    rows = await connection.execute(select(channels).where(channels.c.workspace == workspace))
    return {
        row.channel: Binding(
            persona=row.persona, listen=row.listen, on_unknown=row.on_unknown, paused=row.paused
        )
        for row in rows
    }


async def bind(connection: Connection, workspace: str, channel: str, **changes: object) -> None:
    row = {"workspace": workspace, "channel": channel, **changes}
    await connection.execute(replacing(connection, channels, *changes), row)


async def pins(connection: Connection, workspace: str) -> dict[str, str]:
    query = select(pinned_names.c.name, pinned_names.c.channel).where(pinned_names.c.workspace == workspace)
    return {row.name: row.channel for row in await connection.execute(query)}


async def pin(connection: Connection, workspace: str, name: str, channel: str) -> None:
    row = {"workspace": workspace, "name": name, "channel": channel}
    await connection.execute(upsert(connection, pinned_names).on_conflict_do_nothing(), row)


async def home(connection: Connection, platform: str, member: str) -> str | None:
    query = select(homes.c.workspace).where(homes.c.platform == platform, homes.c.member == member)
    found: str | None = await connection.scalar(query)
    return found


async def set_home(connection: Connection, platform: str, member: str, workspace: str) -> None:
    row = {"platform": platform, "member": member, "workspace": workspace}
    await connection.execute(replacing(connection, homes), row)


def stems_from(table: Table, key: MessageKey) -> ColumnElement[bool]:
    """The rows that stem from a message. Their workspace tells on which platform they are."""
    elsewhere = select(workspaces.c.id).where(workspaces.c.platform != key.platform)
    return is_about(table, key.channel, key.id) & table.c.workspace.not_in(elsewhere)
