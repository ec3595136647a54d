"""Links into the console, and the browser sessions that they open. Only hashes of their secrets are kept."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Boolean, Column, ColumnElement, Float, String, Table, insert, select, update

from storage.tables import Connection, metadata

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", String, primary_key=True),
    Column("kind", String, nullable=False),
    Column("workspace", String, nullable=False),
    Column("member", String, nullable=False),
    # The row stays until it expires, so that restoring a backup cannot bring a spent link back.
    Column("spent", Boolean, nullable=False),
    Column("expires_at", Float, nullable=False),
)

Kind = Literal["link", "session"]


@dataclass(frozen=True, kw_only=True)
class Holder:
    """Whom a link or a session is for. The operator has neither a workspace nor a member id."""

    workspace: str = ""
    member: str = ""

    @property
    def is_operator(self) -> bool:
        return not self.workspace


async def add(connection: Connection, kind: Kind, digest: str, holder: Holder, expires_at: float) -> None:
    row = {"digest": digest, "kind": kind, "spent": False, "expires_at": expires_at, **vars(holder)}
    await connection.execute(insert(sign_ins), row)


async def holder_of(connection: Connection, kind: Kind, digest: str, now: float) -> Holder | None:
    query = select(sign_ins.c.workspace, sign_ins.c.member).where(*_valid(kind, digest, now))
    row = (await connection.execute(query)).mappings().first()
    return Holder(**row) if row else None


async def spend(connection: Connection, kind: Kind, digest: str, now: float) -> Holder | None:
    """Only the first of several callers gets the holder."""
    statement = update(sign_ins).where(*_valid(kind, digest, now)).values(spent=True)
    spent = await connection.execute(statement.returning(sign_ins.c.workspace, sign_ins.c.member))
    row = spent.mappings().first()
    return Holder(**row) if row else None


def _valid(kind: Kind, digest: str, now: float) -> tuple[ColumnElement[bool], ...]:
    return (
        sign_ins.c.digest == digest,
        sign_ins.c.kind == kind,
        ~sign_ins.c.spent,
        sign_ins.c.expires_at > now,
    )
