"""What waits for staff: requests for a person, and questions with no good answer."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bots.admin import errors
from bots.admin.actor import Actor
from bots.conversation.buttons import Asked
from bots.encoders.embedder import EncoderError, Vector
from bots.knowledge.faq import rescaled
from bots.knowledge.paraphrase import Wording, conflict, likeness
from bots.text.formatting import count
from storage import (
    escalations,
    traces,
)
from storage.escalations import Escalation
from storage.traces import StoredTrace

GAPS_READ = 500


@dataclass(frozen=True, kw_only=True)
class Request:
    """A member who waits for a person."""

    escalation: Escalation
    seen: Literal["whole", "private", "elsewhere"]
    """Unless it is `whole`, the actor may not be shown its question or its link."""
    turn: int | None = None
    """The trace of its question, if that is kept."""


@dataclass(frozen=True, kw_only=True)
class Gap:
    """Questions that mean much the same, and went unanswered or were voted down."""

    asked: Sequence[StoredTrace]
    quotable: Sequence[StoredTrace]
    """The first one or two of them, as far as the actor may read them."""


async def requests(actor: Actor, most: int) -> tuple[list[Request], int]:
    """Those that have waited longest, and how many there are."""
    actor.require_staff()
    async with actor.core.database.read() as connection:
        waiting = await escalations.of(connection, actor.workspace.id, most)
        total = await escalations.count(connection, actor.workspace.id)
    return [await _request(actor, each) for each in waiting], total


async def resolve(actor: Actor, conversation: str) -> bool:
    """False if it had been resolved before."""
    actor.require_staff()
    async with actor.core.database.write() as connection:
        if resolved := await escalations.resolve(connection, actor.workspace.id, conversation):
            await actor.record(connection, "resolved a request for a person")
    return resolved


async def gaps(actor: Actor, most: int, *, without: Collection[Asked] = ()) -> tuple[list[Gap], int]:
    """The most asked in the channels that the actor can read, and how many there are.

    A gap that holds one of the questions in `without` is counted, but not returned.
    """
    actor.require_staff()
    async with actor.core.database.read() as connection:
        asked = await traces.gaps(connection, actor.workspace.id, GAPS_READ)
    readable = {channel for channel in {each.channel for each in asked} if await actor.can_read(channel)}
    asked = list({(each.channel, each.message): each for each in asked if each.channel in readable}.values())
    rows = await _grouping(actor, tuple(each.question or "" for each in asked))
    groups, found = [[asked[row] for row in group] for group in rows], list[Gap]()
    groups.sort(key=lambda group: (-len(group), -max(gap.at for gap in group)))
    for group in groups:
        if any((each.channel, each.message) in without for each in group):
            continue
        # A private thread is not as open as its channel. Only what is quoted is worth asking about.
        if len(found) < most and (quotable := [each for each in group[:2] if await actor.may_follow(each)]):
            found.append(Gap(asked=group, quotable=quotable))
    return found, len(groups)


async def dismiss(actor: Actor, questions: Sequence[Asked], *, undo: bool = False) -> None:
    """If one of them is asked again and goes unanswered, that is a new gap."""
    actor.require_staff()
    for channel in {channel for channel, _ in questions}:
        if not await actor.can_read(channel):
            raise errors.CannotReadThere
    what = f"{'brought back' if undo else 'dismissed'} a gap of {count(len(questions), 'question')}"
    async with actor.core.database.write() as connection:
        for channel, message in questions:
            await traces.set_gap(connection, actor.workspace.id, channel, message, gap=undo)
        await actor.record(connection, what)


async def _request(actor: Actor, request: Escalation) -> Request:
    async with actor.core.database.read(brief=True) as connection:
        asked = await traces.of_message(connection, actor.workspace.id, request.channel, request.message)
    if not (request.question or request.link) or any(trace.private for trace in asked):
        return Request(escalation=request, seen="private")
    if not await (actor.may_follow(asked[0]) if asked else actor.can_read(request.channel)):
        return Request(escalation=request, seen="elsewhere")
    return Request(
        escalation=request, seen="whole", turn=next((each.id for each in asked if each.question), None)
    )


# Looser than for an approved answer, since a stray in a group misleads no member.
_SAME_GAP = 0.7


# Comparing every pair takes a while, and a list is mostly looked at again before it changes.
_groupings: dict[int, list[list[int]]] = {}
_KEPT_GROUPINGS = 32


async def _grouping(actor: Actor, questions: tuple[str, ...]) -> list[list[int]]:
    embedder = actor.workspace.snapshot.embedder
    key = hash((questions, embedder and embedder.id))
    if (known := _groupings.get(key)) is None:
        vectors = await vectors_of(actor, questions)
        unrelated = (
            await embedder.unrelated_cosine() if embedder and questions and vectors[0] is not None else 0.0
        )
        if len(_groupings) >= _KEPT_GROUPINGS:
            _groupings.clear()
        known = _groupings[key] = await asyncio.to_thread(_grouped, questions, vectors, unrelated)
    return known


def _grouped(questions: Sequence[str], vectors: Sequence[Vector | None], unrelated: float) -> list[list[int]]:
    """The question with the most neighbours heads a group, so that it is a typical one."""
    wordings = [Wording.of(question) for question in questions]
    embedded = [vector for vector in vectors if vector is not None]
    cosines = rescaled(np.stack(embedded) @ np.stack(embedded).T, unrelated).tolist() if embedded else None

    def alike(one: int, other: int) -> bool:
        if cosines is None:
            return bool(likeness(wordings[one], wordings[other], None))
        return cosines[one][other] >= _SAME_GAP and not conflict(wordings[one], wordings[other])

    rows = range(len(questions))
    neighbours = [[other for other in rows if other != one and alike(one, other)] for one in rows]
    left, groups = set(rows), []
    for head in sorted(rows, key=lambda row: -len(neighbours[row])):
        if head in left:
            members = [head, *(row for row in neighbours[head] if row in left)]
            left -= set(members)
            groups.append(members)
    return groups


async def vectors_of(actor: Actor, questions: Sequence[str]) -> Sequence[Vector | None]:
    embedder = actor.workspace.snapshot.embedder
    try:
        return (
            await asyncio.gather(*map(embedder.embed_query, questions))
            if embedder
            else [None] * len(questions)
        )
    except EncoderError:
        return [None] * len(questions)
