"""Documents added from chat. Their passages are kept, and not the files."""

from typing import NamedTuple

from sqlalchemy import Column, ColumnElement, Float, String, Table, Text, and_, delete, select

from storage.tables import Connection, metadata, upsert

uploads = Table(
    "uploads",
    metadata,
    Column("workspace", String, primary_key=True),
    Column("persona", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("digest", String, nullable=False),
    Column("author", String, nullable=False),
    Column("added_at", Float, nullable=False),
    Column("passages", Text, nullable=False),
)


class UploadKey(NamedTuple):
    """Names a document that was added from chat."""

    workspace: str
    persona: str
    name: str


def _is(key: UploadKey) -> ColumnElement[bool]:
    return and_(*(uploads.c[column] == value for column, value in key._asdict().items()))


async def digests(connection: Connection) -> dict[UploadKey, str]:
    rows = await connection.execute(
        select(uploads.c.workspace, uploads.c.persona, uploads.c.name, uploads.c.digest)
    )
    return {UploadKey(workspace, persona, name): digest for workspace, persona, name, digest in rows}


async def passages(connection: Connection, key: UploadKey) -> str | None:
    found: str | None = await connection.scalar(select(uploads.c.passages).where(_is(key)))
    return found


async def save(
    connection: Connection, key: UploadKey, *, digest: str, passages: str, author: str, now: float
) -> None:
    values = {"digest": digest, "passages": passages, "author": author, "added_at": now}
    insert = upsert(connection, uploads).values(**key._asdict(), **values)
    await connection.execute(insert.on_conflict_do_update(index_elements=UploadKey._fields, set_=values))


async def remove(connection: Connection, key: UploadKey) -> bool:
    return bool((await connection.execute(delete(uploads).where(_is(key)))).rowcount)
