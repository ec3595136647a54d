"""Replies that were not posted and wait for staff: a trial's drafts, and what the filter withheld."""

from collections import Counter
from dataclasses import dataclass, replace

from bots.admin import coming_back, errors, exchanges
from bots.admin.actor import Actor
from bots.admin.exchanges import Exchange
from bots.admission.admit import store
from bots.conversation.buttons import CueButton, PostDraft
from bots.conversation.trace import ScreenOut
from bots.util import codec
from storage import browsing, buttons, escalations, offers, staff_answers, traces
from storage.traces import Review, StoredTrace

COUNTED = 100
"""Of each kind that waits, no more than this are counted."""


@dataclass(frozen=True, kw_only=True)
class Unposted:
    """A reply that the member never saw."""

    exchange: Exchange
    text: str
    because: str = ""


async def waiting(actor: Actor) -> Counter[str]:
    """How many there are of each kind, where the actor can read them."""
    actor.require_staff()
    workspace = actor.workspace.id
    async with actor.core.database.read() as connection:
        found = Counter(await browsing.waiting_by_channel(connection, workspace, COUNTED))
        counts = Counter({"requests": await escalations.count(connection, workspace)})
        answers = await staff_answers.waiting(connection, workspace, COUNTED)
        offered = await offers.waiting(connection, workspace, COUNTED)
    found.update(
        ("suggestions", channel)
        for channel, *_ in {(each.channel, each.asked, each.writer) for each in answers}
    )
    standing = {(each.channel, each.message) for each in offered if await coming_back.may_stand(actor, each)}
    found.update(("offers", channel) for channel, _ in standing)
    for (kind, channel), number in found.items():
        counts[kind] += number if await actor.can_read(channel) else 0
    return counts


async def unposted(actor: Actor, review: Review, most: int) -> tuple[list[Unposted], int]:
    """The newest first, and about how many there are."""
    actor.require_staff()
    async with actor.core.database.read() as connection:
        turns = await browsing.for_review(connection, actor.workspace.id, review, COUNTED)
    shown: list[StoredTrace] = []
    for turn in turns:
        shown += await exchanges.followable(actor, [turn]) if len(shown) < most else []
    return [await of(actor, each) for each in await exchanges.with_texts(actor, shown)], len(turns)


async def of(actor: Actor, exchange: Exchange) -> Unposted:
    if stopped := [step for step in exchange.steps_of(ScreenOut) if not step.passed]:
        return Unposted(exchange=exchange, text=stopped[-1].withheld or "", because=stopped[-1].because)
    found = await _draft_button(actor, exchange.trace) if exchange.trace.review == "draft" else None
    return Unposted(exchange=exchange, text=codec.load(PostDraft, found[1].data).text if found else "")


async def dismiss(actor: Actor, trace_id: int) -> Review:
    turn = await exchanges.turn_of(actor, trace_id)
    if turn.review is None:
        raise errors.NotWaitingAnyMore
    async with actor.core.database.write() as connection:
        await traces.reviewed(connection, actor.workspace.id, turn.channel, turn.message)
        await actor.record(
            connection, f"dismissed a {'draft' if turn.review == 'draft' else 'withheld reply'}"
        )
    return turn.review


async def post_draft(actor: Actor, trace_id: int) -> None:
    """As a press of its button in the staff channel, so that it is posted once whichever is used."""
    turn = await exchanges.turn_of(actor, trace_id)
    if not (found := await _draft_button(actor, turn)):
        raise errors.NotWaitingAnyMore
    (button_id, button), workspace = found, actor.workspace
    place = button.job.message.place
    if workspace.is_paused(place) or workspace.channel(place).listen == "off":
        raise errors.NotAnsweringThere
    cue = button.pressed(button_id, actor.member)
    async with actor.core.database.write() as connection:
        # Whichever process works for that platform finds it in the inbox within seconds.
        ticket = await store(connection, replace(button.job, cue=cue, revision=workspace.stored.revision))
        await traces.reviewed(connection, workspace.id, turn.channel, turn.message)
        if ticket:
            await actor.record(connection, f"posted a draft by {PostDraft.of(cue).persona}")
    if not ticket:
        raise errors.NotWaitingAnyMore


async def _draft_button(actor: Actor, turn: StoredTrace) -> tuple[str, CueButton] | None:
    async with actor.core.database.read(brief=True) as connection:
        rows = await buttons.of_message(connection, actor.workspace.id, turn.channel, turn.message)
    return next(((row.id, cue) for row, cue in CueButton.among(rows) if cue.cue == PostDraft.kind), None)
