"""The support line: where to find help, said privately to a member who may be in a crisis."""

from bots.chat.outbound import Post
from bots.conversation import trace as steps
from bots.conversation.buttons import Reveal
from bots.conversation.events import Begin, Finish, Text
from bots.turn.moves import Answer
from bots.turn.turn import Turn, speaker_of
from storage import marks


async def offer_support(turn: Turn, answer: Answer) -> None:
    """Call it before the answer is said, since the line goes under an answer that is private anyway."""
    if not (_is_wanted(turn) and await _is_due(turn)):
        return
    turn.output.supported = True
    turn.trace.note(steps.Support(because="it may be a cry for help, so the support line went to its author"))
    line, lines = turn.phrasebook.safety_lines.support, turn.phrasebook.lines
    if answer.text and (turn.job.alone or turn.goes_by_dm):
        turn.output.notes.append(line)
        return
    speaker, otherwise = speaker_of(turn.speaker), None
    if answer.text and not turn.job.overheard:
        # For closed DMs. These are the words for any private answer, so the channel learns nothing from them.
        post = Post(text=line, speaker=speaker, private=True)
        reveal = turn.button(lines.open_privately_button, Reveal(post=post))
        otherwise = Post(text=lines.open_privately, speaker=speaker, buttons=(reveal,))
    turn.output.afterwards += [
        Begin(speaker=speaker, audience="asker"),
        Text(line),
        Finish(private=True, otherwise=otherwise),
    ]


def _is_wanted(turn: Turn) -> bool:
    job = turn.job
    # A button takes up a message that has had its line, except after "which server is this about?".
    is_first_hearing = job.refusal != "which_workspace" and (job.cue is None or job.cue.kind == "home")
    is_heard = job.refusal != "not_served" and not job.trial
    return (
        turn.verdict.support
        and is_first_hearing
        and is_heard
        and not (turn.borrowed or turn.output.supported)
    )


async def _is_due(turn: Turn) -> bool:
    if turn.anonymous:
        return True
    # By the message's own time, so that a turn which is run again after a crash still gives the line.
    name, now = marks.supported(turn.workspace.id, turn.member.id), turn.job.message.sent_at
    async with turn.core.database.write() as connection:
        last = await marks.earliest(connection, name, now)
        if is_due := last == now or now - last >= marks.SUPPORT_SECONDS:
            await marks.put(connection, name, now)
    return is_due
