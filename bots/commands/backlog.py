"""What waits for staff: requests for a person, and questions with no good answer."""

import asyncio
from collections.abc import Sequence

import numpy as np

from bots.chat.outbound import Post
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call, opener
from bots.commands.teaching import GAPS_READ, lesson_form, lesson_from, vectors_of
from bots.commands.why import may_follow
from bots.encoders.embedder import Vector
from bots.knowledge.faq import rescaled
from bots.knowledge.paraphrase import Wording, conflict, likeness
from bots.text.formatting import count, duration, paragraphs, plain
from storage import escalations, traces
from storage.escalations import Escalation
from storage.traces import StoredTrace

_LISTED = 10
# Looser than for an approved answer, since a stray in a group misleads no member.
_SAME_GAP = 0.7


async def _open(call: Call, _: Values) -> Post | str:
    async with call.core.database.read() as connection:
        requests = await escalations.of(connection, call.workspace.id)
    if not requests:
        return "Nobody is waiting for a person."
    shown = list(enumerate(requests[:_LISTED], start=1))
    lines = [f"{number}. {await _request(call, request)}" for number, request in shown]
    title = f"**{count(len(requests), 'open request')}**, the longest wait first"
    buttons = (
        call.button("resolve", f"Resolve {number}", {"conversation": request.conversation})
        for number, request in shown
    )
    return Post(text=paragraphs(title, "\n".join(lines)), buttons=tuple(buttons))


async def _request(call: Call, request: Escalation) -> str:
    who = f"**{plain(request.name or request.member)}**, for {duration(call.now - request.at)}"
    async with call.core.database.read() as connection:
        asked = await traces.of_message(connection, call.workspace.id, request.message)
    if not (request.question or request.link) or any(trace.private for trace in asked):
        return f"{who}: in private. Please contact them."
    if not await (may_follow(call, asked[0]) if asked else call.can_read(request.channel)):
        return f"{who}: in a channel that you cannot read."
    return f"{who}: {plain(request.question)}" + (f" [Open]({request.link})" if request.link else "")


async def _gaps(call: Call, _: Values) -> Post | str:
    async with call.core.database.read() as connection:
        gaps = await traces.gaps(connection, call.workspace.id, GAPS_READ)
    readable = {channel for channel in {gap.channel for gap in gaps} if await call.can_read(channel)}
    gaps = list({gap.message: gap for gap in gaps if gap.channel in readable}.values())
    vectors, embedder = (
        await vectors_of(call, [gap.question or "" for gap in gaps]),
        call.workspace.snapshot.embedder,
    )
    unrelated = await embedder.unrelated_cosine() if embedder and gaps and vectors[0] is not None else 0.0
    groups = await asyncio.to_thread(_grouped, gaps, vectors, unrelated)
    lines: list[str] = []
    buttons = []
    for group in groups:
        if len(lines) == _LISTED:
            break
        # A private thread is not as open as its channel. Only what is quoted is worth asking about.
        if quoted := [gap for gap in group[:2] if await may_follow(call, gap)]:
            lines.append(f"{len(lines) + 1}. {_gap(call, group, quoted)}")
            form = lesson_form(call, lesson_from(call, quoted[0], group))
            buttons.append(opener(form, f"Teach {len(lines)}"))
    if not lines:
        return "No gaps: nothing has gone unanswered or been voted down in the channels that you can read."
    title = f"**{count(len(groups), 'gap')}**, the most asked first"
    return Post(text=paragraphs(title, "\n".join(lines)), buttons=tuple(buttons))


def _gap(call: Call, group: Sequence[StoredTrace], quoted: Sequence[StoredTrace]) -> str:
    first, *others = dict.fromkeys(plain(gap.question or "") for gap in quoted)
    facts = [f"{len(group)}×", plain(call.name_of(quoted[0].persona or ""))]
    if voted_down := sum(gap.outcome == "answered" for gap in group):
        facts.append(f"{voted_down} voted down")
    facts.append(f"last {duration(call.now - max(gap.at for gap in group))} ago")
    return f"**{first}** ({', '.join(facts)})" + "".join(f" Also: {other}" for other in others)


def _grouped(
    gaps: Sequence[StoredTrace], vectors: Sequence[Vector | None], unrelated: float
) -> list[list[StoredTrace]]:
    """The question with the most neighbours heads a group, so that it is a typical one."""
    wordings = [Wording.of(gap.question or "") for gap in gaps]
    embedded = [vector for vector in vectors if vector is not None]
    cosines = rescaled(np.stack(embedded) @ np.stack(embedded).T, unrelated).tolist() if embedded else None

    def alike(one: int, other: int) -> bool:
        if cosines is None:
            return bool(likeness(wordings[one], wordings[other], None))
        return cosines[one][other] >= _SAME_GAP and not conflict(wordings[one], wordings[other])

    rows = range(len(gaps))
    neighbours = [[other for other in rows if other != one and alike(one, other)] for one in rows]
    left, groups = set(rows), []
    for head in sorted(rows, key=lambda row: -len(neighbours[row])):
        if head in left:
            members = [head, *(row for row in neighbours[head] if row in left)]
            left -= set(members)
            groups.append([gaps[row] for row in members])
    return sorted(groups, key=lambda group: (-len(group), -max(gap.at for gap in group)))


ACTIONS = (
    CommandAction("open", "List the requests for a person.", Rights.STAFF, _open),
    CommandAction("gaps", "List what went unanswered or was voted down.", Rights.STAFF, _gaps),
)
