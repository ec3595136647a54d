"""The outgoing filter, which every text passes before any of it is shown."""

import asyncio
from collections.abc import Callable, Iterable
from typing import TypeVar

from bots.knowledge.passage import Passage
from bots.safety.checking import CheckFailed, grade_reply
from bots.safety.masking import mask
from bots.safety.outgoing import Flag, OutgoingFilter
from bots.turn.canned import own_default
from bots.turn.deflecting import reply_by_rule
from bots.turn.moves import Answer, notice
from bots.turn.staff import tell_staff
from bots.turn.turn import Turn
from bots.wording import fill

T = TypeVar("T")

_RECORDED_CHARACTERS = 1500


class Withheld(Exception):
    def __init__(self, why: str, text: str, *, check_failed: bool = False) -> None:
        super().__init__(why)
        self.why, self.text, self.check_failed = why, text, check_failed


async def screen_out(turn: Turn, answer: Answer) -> Answer:
    """For what no model wrote: a quotation or a rule's reply, which may echo the member."""
    if answer.screened:
        return answer
    flag = await _check_canned(turn, answer.text)
    turn.trace.note("screen out", passed=flag is None)
    return await withhold(turn, Withheld(flag.detail, answer.text)) if flag else answer


def outgoing_filter(turn: Turn, *, known: Iterable[str], guard_prompt: bool = True) -> OutgoingFilter:
    persona = turn.speaker
    own = (*(example.assistant for example in persona.examples), persona.description, persona.prefill)
    said = (turn.text, turn.conversation.summary, *(line.text for line in turn.history))
    return OutgoingFilter(
        system_prompt=persona.system if guard_prompt else "",
        known=(*known, *own, *said),
        settings=turn.settings.safety,
        level=persona.safety,
    )


def texts_of(turn: Turn, passages: Iterable[Passage]) -> list[str]:
    return [f"{passage.text}\n{turn.shelf.url(turn.speaker.id, passage) or ''}" for passage in passages]


async def off_loop(turn: Turn, check: Callable[[str], T], text: str) -> T:
    """The built-in checks are quick; an admin's patterns may not be."""
    return await asyncio.to_thread(check, text) if turn.settings.safety.banned else check(text)


async def grade(turn: Turn, text: str) -> None:
    """In strict mode, raises Withheld unless the checking model passes the text."""
    model = turn.checker()
    if model is None:
        return
    try:
        given = await grade_reply(
            model,
            text,
            persona=turn.speaker,
            settings=turn.settings.safety,
            prompts=turn.phrasebook.safety_prompts,
        )
    except CheckFailed as error:
        if turn.spend.spent:
            raise turn.spend.spent from error
        raise Withheld(f"the checking model failed ({error})", text, check_failed=True) from error
    turn.trace.note("grade", level=str(given.level), passed=given.passed)
    if not given.passed:
        raise Withheld(f"the checking model graded it {given.level}", text)


async def withhold(turn: Turn, withheld: Withheld) -> Answer:
    """The fallback takes its place, unless that would echo the same fault."""
    lines = turn.phrasebook.lines
    recorded = (
        None if turn.private or turn.job.confidential else mask(withheld.text).text[:_RECORDED_CHARACTERS]
    )
    turn.trace.note("screen out", passed=False, because=withheld.why, withheld=recorded)
    tell_staff(turn, fill(lines.staff_withheld, name=turn.speaker.name, why=withheld.why, link=turn.link()))
    if withheld.check_failed:
        return notice(turn.phrasebook.safety_lines.check_failed, "blocked")
    text = await reply_by_rule(turn.speaker.fallback.replies, turn) or own_default(turn)
    flag = await _check_canned(turn, text)
    return notice(text if text and not flag else lines.withheld, "blocked")


async def _check_canned(turn: Turn, text: str) -> Flag | None:
    """Links in it are the admin's own, or the member's."""
    return await off_loop(turn, outgoing_filter(turn, known=[text], guard_prompt=False).check, text)
