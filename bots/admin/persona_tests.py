"""Running the `tests` in a persona's file, for `walkon check` and for a preview."""

from collections.abc import Awaitable, Callable, Iterator

from bots.text.formatting import shorten
from bots.turn.direct import Played
from personas.schema import Expectation, Persona, PersonaTest

CHECKER = "walkon-check"
"""The member who asks."""


def roles_of(persona: Persona) -> tuple[str, ...]:
    """With these, and in its first channel, a member may see the persona's documents."""
    return tuple(dict.fromkeys(role for source in persona.knowledge for role in source.roles))


def first_channel(persona: Persona) -> str | None:
    return next((channel for source in persona.knowledge for channel in source.channels), None)


def title_of(test: PersonaTest) -> str:
    return " → ".join(f"“{step.say}”" for step in (test, *test.then))


async def run_test(test: PersonaTest, say: Callable[[str], Awaitable[Played]]) -> tuple[str, ...]:
    """Returns what went wrong, if anything. `say` speaks in one new conversation with the persona."""
    faults: list[str] = []
    for step in (test, *test.then):
        played = await say(step.say)
        if missed := list(_misses(step, played)):
            faults += [f"“{step.say}”: {miss}" if test.then else miss for miss in missed]
            faults.append(f"It said: {shorten(played.answer.text, 160)}")
    return tuple(faults)


def _misses(expected: Expectation, played: Played) -> Iterator[str]:
    answer, speaker = played.answer, played.turn.speaker
    if expected.persona and played.turn.cast.find(expected.persona) != speaker:
        yield f"Expected {expected.persona} to answer, but {speaker.id} did."
    if expected.outcome and expected.outcome != answer.outcome:
        yield f"Expected the outcome {expected.outcome}, but it was {answer.outcome}."
    documents = list(dict.fromkeys(source.document for source in answer.sources))
    if expected.source and not any(f"/{document}".endswith(f"/{expected.source}") for document in documents):
        yield f"Expected the source {expected.source}, but it cited {', '.join(documents) or 'none'}."
    text = answer.text.casefold()
    yield from (f"Expected the text “{part}”." for part in expected.contains if part.casefold() not in text)
    yield from (f"Did not expect the text “{part}”." for part in expected.excludes if part.casefold() in text)
