"""ReadReply, growing and saving the tree of specialists' conversations."""

import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from bots.conversation.job import direct_key
from bots.text.secrets import mask
from bots.turn.turn import Turn
from personas.schema import Persona
from storage import consultations, journal
from storage.consultations import Role, SpecialistLine
from storage.errors import StorageError
from storage.history import StoredLine
from storage.inbox import Superseded
from storage.text import storable

log = logging.getLogger(__name__)


def unique_name(kind: str) -> str:
    """No name that a model gives has a dot."""
    return f"{kind}.{secrets.token_hex(3)}"


async def read(turn: Turn, path: str) -> list[SpecialistLine]:
    """What the asker may see of one conversation. The reply takes on its limits and privacy."""
    async with turn.core.database.read() as connection:
        stored = await consultations.read(connection, turn.job.conversation, path)
    lines = []
    for line in stored:
        hidden = (line.private or line.personal) and line.member != turn.member.id
        if (
            line.turn != turn.job.identity
            and not hidden
            and turn.audience.take_on(line.limits, private=line.private)
        ):
            turn.tool_state.personal |= line.personal
            lines.append(line)
    return lines + [line for line in turn.tool_state.lines if line.path == path]


async def latest_name(turn: Turn, above: str, specialist: str, kind: str) -> str | None:
    """Of the conversations that `unique_name` has named."""
    async with turn.core.database.read() as connection:
        paths = await consultations.paths(connection, turn.job.conversation)
    start = f"{above}/{specialist}:"
    paths += [line.path for line in turn.tool_state.lines]
    names = [path.removeprefix(start) for path in paths if path.startswith(f"{start}{kind}.")]
    return next((name for name in reversed(names) if "/" not in name), None)


def new_line(turn: Turn, role: Role, by: Persona, text: str) -> SpecialistLine:
    """Not yet in any conversation."""
    line = turn.line("user", mask(storable(text)).text)
    return replace(inherited(turn, line), role=role, name=by.name, persona=by.id)


def inherited(turn: Turn, line: StoredLine) -> SpecialistLine:
    """It keeps its author and its message, so that erasing either finds the copy too."""
    kept = (
        "conversation",
        "workspace",
        "name",
        "persona",
        "text",
        "member",
        "message",
        "channel",
        "private",
        "limits",
    )
    copied = {name: getattr(line, name) for name in kept}
    return SpecialistLine(
        path="", inherit="none", role="inherited", turn=turn.job.identity, at=turn.now, **copied
    )


@asynccontextmanager
async def keeping_tree(turn: Turn) -> AsyncIterator[None]:
    """Saves the turn's part of the tree, however the turn ends, and apart from its reply."""
    try:
        yield
    finally:
        if turn.tool_state.lines:
            await _save(turn)


async def _save(turn: Turn) -> None:
    # Like the exchange itself, a private one goes on in the member's DMs.
    key = direct_key(turn.place, turn.member.id) if turn.goes_by_dm else turn.job.conversation
    lines = [replace(_stamped(turn, line), conversation=key) for line in turn.tool_state.lines]
    try:
        async with turn.core.database.write() as connection:
            await journal.require_unanswered(connection, turn.inbox_id)
            await consultations.save(connection, lines)
    except Superseded:
        pass
    except StorageError as error:
        log.error("The specialists' conversations of message %s were not saved. %s", turn.job.identity, error)


def _stamped(turn: Turn, line: SpecialistLine) -> SpecialistLine:
    if line.message != turn.job.message.id:
        return line
    limits = turn.audience.stored_limits
    return replace(line, private=turn.private, personal=turn.tool_state.personal, limits=limits)
