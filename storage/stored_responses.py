"""Which responses a model's provider keeps for us, and whose words they hold.

Each is a mark, apart from its conversation, so that it can still be deleted after a reset or a failed turn.
"""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, delete, select

from storage import marks
from storage.erasure import forgotten_until
from storage.history import lines
from storage.tables import Connection

# No id holds a line break. A name ends in the response's source and its id.
_KEPT, _UNWANTED = "response\n", "unwanted response\n"
_NAME = marks.marks.c.name


async def add(
    connection: Connection,
    source: str,
    response: str,
    *,
    workspace: str,
    conversation: str,
    members: Iterable[str],
    read_at: float,
) -> None:
    """It counts as holding the words of `members`, and of all who have spoken in the conversation."""
    spoke = select(lines.c.member).where(lines.c.conversation == conversation).distinct()
    everyone = {*members, *await connection.scalars(spoke)}
    names = [f"{_KEPT}{workspace}\n{member}\n" for member in everyone]
    if any(at >= read_at for at in (await forgotten_until(connection, workspace, everyone)).values()):
        names = [_UNWANTED]
    for name in names:
        await marks.put(connection, f"{name}{source}\n{response}", read_at)


async def give_up_member(connection: Connection, workspace: str, member: str) -> list[tuple[str, str]]:
    """Returns the source and id of each response that is now to be deleted."""
    return await _give_up(connection, _NAME.startswith(f"{_KEPT}{workspace}\n{member}\n", autoescape=True))


async def give_up_old(connection: Connection, before: float) -> None:
    await _give_up(connection, _NAME.startswith(_KEPT) & (marks.marks.c.at < before))


async def unwanted(connection: Connection) -> list[tuple[str, str]]:
    return list(map(_response, await connection.scalars(select(_NAME).where(_NAME.startswith(_UNWANTED)))))


async def deleted(connection: Connection, source: str, response: str) -> None:
    await marks.remove(connection, f"{_UNWANTED}{source}\n{response}")


async def _give_up(connection: Connection, which: ColumnElement[bool]) -> list[tuple[str, str]]:
    rows = await connection.execute(delete(marks.marks).where(which).returning(_NAME, marks.marks.c.at))
    found = {_response(name): at for name, at in rows}
    for (source, response), at in found.items():
        await marks.put(connection, f"{_UNWANTED}{source}\n{response}", at)
    return list(found)


def _response(name: str) -> tuple[str, str]:
    *_, source, response = name.split("\n")
    return source, response
