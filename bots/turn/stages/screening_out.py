"""The outgoing filter, which every text passes before any of it is shown."""

from bots.conversation import trace as steps
from bots.safety.outgoing import Flag
from bots.text.formatting import fill
from bots.text.secrets import mask
from bots.turn.agent.checking import Withheld, off_loop, outgoing_filter
from bots.turn.moves import Answer, notice
from bots.turn.stages.canned import own_default
from bots.turn.stages.deflecting import reply_by_rule
from bots.turn.stages.staff import tell_staff
from bots.turn.turn import Turn

_RECORDED_CHARACTERS = 1500


async def screen_out(turn: Turn, answer: Answer) -> Answer:
    """For what no model wrote: a quotation or a rule's reply, which may echo the member."""
    if answer.screened:
        return answer
    flag = await _check_canned(turn, answer.text)
    turn.trace.note(steps.ScreenOut(passed=flag is None))
    return await withhold(turn, Withheld(flag.detail, answer.text)) if flag else answer


async def withhold(turn: Turn, withheld: Withheld) -> Answer:
    """The fallback takes its place, unless that would echo the same fault."""
    lines = turn.phrasebook.lines
    recorded = None if turn.is_confidential else mask(withheld.text).text[:_RECORDED_CHARACTERS]
    turn.trace.note(steps.ScreenOut(passed=False, because=withheld.why, withheld=recorded))
    turn.output.review = "withheld"
    # The link would tell the staff who has asked a private persona.
    link = "" if turn.private else turn.link()
    tell_staff(turn, fill(lines.staff_withheld, name=turn.speaker.name, why=withheld.why, link=link))
    if withheld.check_failed:
        return notice(turn.phrasebook.safety_lines.check_failed, "blocked")
    text = await reply_by_rule(turn.speaker.fallback.replies, turn) or own_default(turn)
    flag = await _check_canned(turn, text)
    return notice(text if text and not flag else lines.withheld, "blocked")


async def _check_canned(turn: Turn, text: str) -> Flag | None:
    """Links in it are the admin's own, or the member's."""
    return await off_loop(turn, outgoing_filter(turn, known=[text], guard_prompt=False).check, text)
