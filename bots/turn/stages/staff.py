"""What a turn tells the staff."""

from bots.chat.outbound import Button
from bots.conversation.buttons import Resolve
from bots.conversation.events import Begin, Finish, Text
from bots.text.formatting import fill, plain, shorten
from bots.turn.moves import Answer, notice
from bots.turn.turn import Turn
from storage import counters, escalations
from storage.escalations import Escalation

_SUMMARY_LINES = 4
_SUMMARY_WIDTH = 300


def tell_staff(turn: Turn, text: str, *, urgent: bool = False, buttons: tuple[Button, ...] = ()) -> None:
    """It goes after the member's reply, which must not wait for it."""
    place, staff = turn.workspace.staff_place(turn.speaker), turn.workspace.staff(turn.speaker)
    if place and staff:
        finish = Finish(buttons=buttons, notify=staff.notify if urgent else ())
        turn.output.afterwards += [Begin(speaker=None, audience=place), Text(text.strip()), finish]


def can_escalate(turn: Turn) -> bool:
    """With no staff channel they are notified in the conversation, which they must be able to see."""
    if turn.by_program:
        return False
    workspace = turn.workspace
    in_the_open = not turn.is_confidential
    return bool(workspace.staff_place(turn.speaker) or (workspace.staff(turn.speaker) and in_the_open))


def escalate(turn: Turn, *, private: bool) -> Answer:
    lines, staff = turn.phrasebook.lines, turn.workspace.staff(turn.speaker)
    private = private or turn.job.confidential
    summary, link = ("", "") if private else (_summary(turn), turn.link())
    escalation = Escalation(
        workspace=turn.workspace.id,
        conversation=turn.job.conversation,
        message=turn.job.message.id,
        channel=turn.place.channel,
        member=turn.member.id,
        name=turn.member.name,
        persona=turn.speaker.id,
        question="" if private or turn.borrowed else shorten(turn.text, _SUMMARY_WIDTH),
        link=link,
        at=turn.now,
    )
    turn.output.writes.append(lambda connection: escalations.add(connection, escalation))
    turn.output.changes["escalated"] = not private
    turn.spend.count(turn.speaker.id, "escalated")
    call = fill(
        lines.staff_escalation_private if private else lines.staff_escalation,
        member=plain(turn.member.name),
        link=link,
    )
    resolve = turn.button(lines.staff_resolve_button, Resolve(conversation=turn.job.conversation))
    if turn.workspace.staff_place(turn.speaker):
        tell_staff(turn, f"{call}\n{summary}", urgent=True, buttons=(resolve,))
    elif staff:
        turn.output.afterwards += [
            Begin(speaker=None),
            Text(call.strip()),
            Finish(notify=staff.notify, buttons=(resolve,)),
        ]
    return notice(lines.person_called, "cued" if turn.job.cue else "unknown")


async def report_budget(turn: Turn) -> None:
    """Once a day for each budget and subject, however many turns run into it at once."""
    spent = turn.spend.spent
    if spent is None or not turn.inbox_id or not turn.workspace.staff_place(turn.speaker):
        return
    key = (spent.subject, f"told:{spent.budget}")
    async with turn.core.database.write() as connection:
        await counters.add(connection, turn.workspace.id, turn.spend.day, {key: 1})
        told = await counters.totals(connection, turn.workspace.id, turn.spend.day, {spent.subject})
    if told[key] == 1:
        kind, _, key_id = spent.subject.partition(":")
        subject = {"workspace": "this workspace", "user": plain(turn.member.name)}.get(kind, key_id)
        tell_staff(turn, fill(turn.phrasebook.lines.staff_budget, budget=spent.budget, subject=subject))


def _summary(turn: Turn) -> str:
    said = [line for line in turn.history if not (line.private or line.limits)]
    if not turn.borrowed and all(line.message != turn.job.message.id for line in said):
        said.append(turn.line("user", turn.text))
    return "\n".join(
        f"> **{plain(line.name)}:** {plain(line.text, _SUMMARY_WIDTH)}" for line in said[-_SUMMARY_LINES:]
    )
