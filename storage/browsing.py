"""Finding stored turns for the console. Each query reads a bounded stretch, however many turns there are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, exists, func, or_, select, tuple_

from storage.history import StoredLine, lines
from storage.tables import Connection, unindexed
from storage.traces import Review, StoredTrace, read_all, traces
from storage.votes import votes

Position = tuple[float, int]
"""A turn's time and id, which order all turns."""


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Which turns are wanted. What is left out does not matter."""

    words: Sequence[str] = ()
    persona: str = ""
    channel: str = ""
    outcome: str = ""
    vote: Literal["up", "down", ""] = ""
    since: float | None = None
    until: float | None = None
    not_in_channels: Sequence[str] = ()
    not_in_conversations: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Stretch:
    """What was found among some turns, the newest first."""

    found: Sequence[StoredTrace]
    goes_on: Position | None
    """Where to go on looking. None: there are no older turns."""


_ORDER = tuple_(traces.c.at, traces.c.id)
_NEWEST_FIRST = (traces.c.at.desc(), traces.c.id.desc())
_IN_THE_OPEN = (~traces.c.private, traces.c.outcome != "ignored")


async def find(
    connection: Connection, workspace: str, wanted: Filter, *, before: Position | None, most: int, among: int
) -> Stretch:
    """At most `most` turns in the open, looking at no more than `among`."""
    span = [traces.c.workspace == workspace, traces.c.conversation.is_not(None)]
    if before:
        span += [traces.c.at <= before[0], tuple_(*before) > _ORDER]
    if wanted.since is not None:
        span.append(traces.c.at >= wanted.since)
    if wanted.until is not None:
        span.append(traces.c.at < wanted.until)
    positions = select(traces.c.at, traces.c.id).where(*span).order_by(*_NEWEST_FIRST)
    last = (await connection.execute(positions.offset(among - 1).limit(1))).first()
    if last:
        span += [traces.c.at >= last.at, tuple_(*last) <= _ORDER]
    query = select(traces).where(*span, *_IN_THE_OPEN, *_conditions(wanted)).order_by(*_NEWEST_FIRST)
    found = await read_all(connection, query.limit(most + 1))
    if len(found) > most:
        return Stretch(found=found[:most], goes_on=(found[most - 1].at, found[most - 1].id))
    return Stretch(found=found, goes_on=(last.at, last.id) if last else None)


def _conditions(wanted: Filter) -> list[ColumnElement[bool]]:
    conditions = [_mentions(word) for word in wanted.words]
    for name in ("persona", "channel", "outcome"):
        if value := getattr(wanted, name):
            conditions.append(unindexed(traces.c[name]) == value)
    if wanted.not_in_channels:
        conditions.append(traces.c.channel.not_in(wanted.not_in_channels))
    if wanted.not_in_conversations:
        conditions.append(traces.c.conversation.not_in(wanted.not_in_conversations))
    if wanted.vote:
        about = (votes.c[name] == traces.c[name] for name in ("workspace", "channel", "message"))
        conditions.append(exists().where(*about, votes.c.helpful == (wanted.vote == "up")))
    return conditions


def _mentions(word: str) -> ColumnElement[bool]:
    # SQLite folds the case of ASCII letters only.
    forms = {word} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}
    in_lines = exists().where(
        lines.c.message == traces.c.message,
        lines.c.channel == traces.c.channel,
        lines.c.workspace == traces.c.workspace,
        ~lines.c.private,
        or_(*(lines.c.text.icontains(form, autoescape=True) for form in forms)),
    )
    return or_(*(traces.c.question.icontains(form, autoescape=True) for form in forms), in_lines)


async def by_id(connection: Connection, workspace: str, ids: Sequence[int]) -> list[StoredTrace]:
    query = select(traces).where(traces.c.id.in_(ids), unindexed(traces.c.workspace) == workspace)
    return await read_all(connection, query.where(~traces.c.private).order_by(traces.c.id))


async def around(connection: Connection, turn: StoredTrace, each_way: int) -> list[StoredTrace]:
    """The turns of its conversation that were in the open, with itself, the oldest first."""
    same = select(traces).where(traces.c.conversation == turn.conversation, *_IN_THE_OPEN).limit(each_way)
    here = tuple_(turn.at, turn.id)
    earlier = same.where(traces.c.at <= turn.at, here > _ORDER).order_by(*_NEWEST_FIRST)
    later = same.where(traces.c.at >= turn.at, here < _ORDER).order_by(traces.c.at, traces.c.id)
    return [*reversed(await read_all(connection, earlier)), turn, *await read_all(connection, later)]


async def lines_of(connection: Connection, workspace: str, messages: Sequence[str]) -> list[StoredLine]:
    """What was said in the open, in these messages and in reply to them."""
    query = select(lines).where(
        lines.c.message.in_(messages), lines.c.workspace == workspace, ~lines.c.private
    )
    return [StoredLine(**row) for row in (await connection.execute(query.order_by(lines.c.id))).mappings()]


async def votes_on(
    connection: Connection, workspace: str, turns: Sequence[StoredTrace]
) -> dict[tuple[str, str, bool], int]:
    """By channel, message, and whether the answer helped."""
    about = (votes.c.channel, votes.c.message, votes.c.helpful)
    query = select(*about, func.count()).where(
        votes.c.workspace == workspace,
        votes.c.channel.in_({turn.channel for turn in turns}),
        votes.c.message.in_({turn.message for turn in turns}),
    )
    rows = await connection.execute(query.group_by(*about))
    return {(channel, message, helpful): count for channel, message, helpful, count in rows}


async def for_review(connection: Connection, workspace: str, review: Review, most: int) -> list[StoredTrace]:
    """The newest first."""
    query = select(traces).where(traces.c.workspace == workspace, traces.c.review == review)
    return await read_all(connection, query.order_by(traces.c.at.desc()).limit(most))


async def waiting_by_channel(connection: Connection, workspace: str, most: int) -> dict[tuple[str, str], int]:
    """By kind ("gaps", "drafts" or "withheld") and channel. Only the newest `most` of a kind count."""
    counts = {}
    kinds = {
        "gaps": traces.c.gap & ~traces.c.private,
        "drafts": traces.c.review == "draft",
        "withheld": traces.c.review == "withheld",
    }
    for kind, condition in kinds.items():
        query = select(traces.c.channel).where(traces.c.workspace == workspace, condition)
        newest = query.order_by(traces.c.at.desc()).limit(most).subquery()
        for channel, count in await connection.execute(
            select(newest.c.channel, func.count()).group_by(newest.c.channel)
        ):
            counts[kind, channel] = count
    return counts


async def channels_with_turns(connection: Connection, workspace: str, among: int) -> set[str]:
    """Of the newest turns in the open."""
    query = select(traces.c.channel, traces.c.private).where(
        traces.c.workspace == workspace, traces.c.conversation.is_not(None)
    )
    newest = query.order_by(traces.c.at.desc()).limit(among).subquery()
    return set(await connection.scalars(select(newest.c.channel).where(~newest.c.private).distinct()))


async def times_of(
    connection: Connection, workspace: str, messages: Sequence[str]
) -> dict[tuple[str, str], list[float]]:
    """When each turn about these messages ended, by channel and message."""
    query = select(traces.c.channel, traces.c.message, traces.c.at).where(
        traces.c.message.in_(messages), unindexed(traces.c.workspace) == workspace
    )
    times: dict[tuple[str, str], list[float]] = {}
    for channel, message, at in await connection.execute(query):
        times.setdefault((channel, message), []).append(at)
    return times
