"""The checks that a model's text passes before any of it is shown."""

import asyncio
from collections.abc import Callable, Iterable
from typing import TypeVar

from bots.conversation import trace as steps
from bots.knowledge.passage import Passage
from bots.safety.checking import CheckFailed, grade_reply
from bots.safety.outgoing import OutgoingFilter
from bots.turn.turn import Turn
from personas.schema import Persona

T = TypeVar("T")


class Withheld(Exception):
    """A draft may not be shown."""

    def __init__(self, why: str, text: str, *, check_failed: bool = False) -> None:
        super().__init__(why)
        self.why, self.text, self.check_failed = why, text, check_failed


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


def texts_of(turn: Turn, persona: Persona, passages: Iterable[Passage]) -> list[str]:
    return [f"{passage.text}\n{turn.shelf.url(persona.id, passage) or ''}" for passage in passages]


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
    turn.trace.note(steps.Grade(level=str(given.level), passed=given.passed))
    if not given.passed:
        raise Withheld(f"the checking model graded it {given.level}", text)
