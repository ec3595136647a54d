"""Votes, and what follows a down-vote: why, the other passages, and a person."""

from dataclasses import replace
from functools import reduce
from operator import or_

from bots.chat.outbound import Button, Post, Response
from bots.commands.actions import ButtonAction, Rights
from bots.commands.call import Call, Declined
from bots.conversation.buttons import (
    CastVote,
    CueButton,
    Escalate,
    GiveReason,
)
from bots.runtime.spend import today
from bots.turn.stages import other_passages
from bots.util import codec
from storage import buttons, votes
from storage.buttons import StoredButton
from storage.votes import Vote


async def _vote(call: Call, row: StoredButton) -> Response:
    """Only the voter sees what follows."""
    lines, cast = call.lines, CastVote.of(row)
    async with call.core.database.write() as connection:
        await votes.record(
            connection, Vote.by(call.member.id, row, helpful=cast.helpful, day=today()), cast.persona
        )
        if cast.helpful:
            await votes.give_reason(connection, row, call.member.id, cast.persona, None)
            return (Post(text=lines.voted_helpful),)
    reasons = tuple(
        call.button(
            getattr(lines, f"reason_{key}_button"), GiveReason(persona=cast.persona, reason=key), about=row
        )
        for key in votes.REASONS
    )
    why = Post(text=f"{lines.voted_not_helpful} {lines.ask_why}", buttons=reasons)
    return (why, *await _what_else(call, row))


async def _what_else(call: Call, row: StoredButton) -> list[Post]:
    snapshot, persona = call.workspace.snapshot, CastVote.of(row).persona
    shelf, reader = snapshot.library.shelf, call.workspace.reader(call.place, call.member)
    others = other_passages.still_visible(shelf, persona, reader, CastVote.of(row).others)
    person = await _person_button(call, row)
    if not others:
        return [Post(text=call.lines.person_instead, buttons=tuple(person))] if person else []
    label = snapshot.phrasebook.lines.show_passage_button
    limits = reduce(or_, (shelf.limits(persona, passage) for passage in others))
    shown = replace(other_passages.in_full(others, private=True), limits=codec.dump(limits) or None)
    show = call.button(label, shown, about=row)
    text = f"{call.lines.others_instead}\n{other_passages.listed(shelf, persona, others)}"
    return [Post(text=text, buttons=(show, *person))]


async def _person_button(call: Call, row: StoredButton) -> list[Button]:
    """There is one if the answer had one."""
    async with call.core.database.read() as connection:
        beside = await buttons.of_message(connection, row.workspace, row.channel or None, row.message)
    calls = {each.member: (each, cue) for each, cue in CueButton.among(beside) if cue.cue == Escalate.kind}
    label = call.workspace.snapshot.phrasebook.lines.ask_a_person_button
    if own := calls.get(call.member.id):
        # The same button, so that the staff are called once.
        return [Button(id=own[0].id, label=label)]
    if row.member not in calls or (askers := calls[row.member][1]).private:
        return []
    # Another member calls in their own name, and their button keeps nothing that the asker wrote.
    job = replace(
        askers.job,
        message=replace(askers.job.message, author=call.member, text="", quoted="", attachments=()),
    )
    return [call.button(label, replace(askers, job=job), about=row)]


async def _reason(call: Call, row: StoredButton) -> str:
    given = GiveReason.of(row)
    async with call.core.database.write() as connection:
        if not await votes.give_reason(connection, row, call.member.id, given.persona, given.reason):
            raise Declined(call.lines.button_expired)
    return call.lines.reason_noted


ACTIONS = (ButtonAction("vote", Rights.MEMBER, _vote), ButtonAction("reason", Rights.ASKER, _reason))
