"""What follows a click on "Not helpful": why, the other passages, and a person."""

from dataclasses import replace

from bots.chat.outbound import Button, Post, Response
from bots.commands.actions import ButtonAction, Rights
from bots.commands.call import Call, Declined
from bots.conversation.job import Job
from bots.turn.stages import other_passages
from bots.util import codec
from storage import buttons, votes
from storage.buttons import StoredButton


async def after_vote(call: Call, row: StoredButton) -> Response:
    """Only the voter sees it. `row` is the button with which they voted."""
    lines, persona = call.lines, row.data["persona"]
    if row.data["helpful"]:
        async with call.core.database.write() as connection:
            await votes.give_reason(connection, row.workspace, row.message, call.member.id, persona, None)
        return (Post(text=lines.voted_helpful),)
    reasons = tuple(
        _button(call, row, "reason", getattr(lines, f"reason_{key}_button"), persona=persona, reason=key)
        for key in votes.REASONS
    )
    why = Post(text=f"{lines.voted_not_helpful} {lines.ask_why}", buttons=reasons)
    return (why, *await _what_else(call, row))


async def _what_else(call: Call, row: StoredButton) -> list[Post]:
    snapshot, persona = call.workspace.snapshot, row.data["persona"]
    shelf, reader = snapshot.library.shelf, call.workspace.reader(call.place, call.member)
    others = other_passages.still_visible(shelf, persona, reader, row.data.get("others", []))
    person = await _person_button(call, row)
    if not others:
        return [Post(text=call.lines.person_instead, buttons=tuple(person))] if person else []
    label = snapshot.phrasebook.lines.show_passage_button
    show = _button(call, row, "passage", label, **other_passages.in_full(others, private=True))
    text = f"{call.lines.others_instead}\n{other_passages.listed(shelf, persona, others)}"
    return [Post(text=text, buttons=(show, *person))]


async def _person_button(call: Call, row: StoredButton) -> list[Button]:
    """There is one if the answer had one."""
    async with call.core.database.read() as connection:
        beside = await buttons.of_message(connection, row.workspace, row.message)
    calls = {each.member: each for each in beside if each.kind == "cue" and each.data["cue"] == "escalate"}
    label = call.workspace.snapshot.phrasebook.lines.ask_a_person_button
    if own := calls.get(call.member.id):
        # The same button, so that the staff are called once.
        return [Button(id=own.id, label=label)]
    askers = calls.get(row.member)
    if askers is None or askers.data["private"]:
        return []
    # Another member calls in their own name, and their button keeps nothing that the asker wrote.
    job = codec.load(Job, askers.data["job"])
    job = replace(job, message=replace(job.message, author=call.member, text="", attachments=()))
    return [_button(call, row, "cue", label, **askers.data | {"job": codec.dump(job)})]


def _button(call: Call, about: StoredButton, kind: str, label: str, **data: object) -> Button:
    """It is erased with the question that it is about."""
    button = call.button(kind, label, data)
    call.rows[-1] = replace(call.rows[-1], message=about.message)
    return button


async def _reason(call: Call, row: StoredButton) -> str:
    async with call.core.database.write() as connection:
        if not await votes.give_reason(
            connection, row.workspace, row.message, call.member.id, row.data["persona"], row.data["reason"]
        ):
            raise Declined(call.lines.button_expired)
    return call.lines.reason_noted


ACTIONS = (ButtonAction("reason", Rights.ASKER, _reason),)
