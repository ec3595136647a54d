"""Trying a cast before it goes live."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bots.conversation.job import conversation_key
from bots.runtime.core import Core
from bots.text.formatting import shorten
from bots.tools.functions import problems
from bots.turn.direct import Played
from personas.schema import Expectation, Persona, PersonaTest
from storage import erasure
from walkon.api.asking import Question, ask
from walkon.folder.loading import BotFolder

_CHECKER = "walkon-check"


@dataclass(frozen=True)
class Check:
    """One line of what `walkon check` found."""

    verdict: Literal["ok", "warning", "FAILED"]
    subject: str
    details: tuple[str, ...] = ()


def offline(folder: BotFolder) -> BotFolder:
    return replace(folder, settings=folder.settings.model_copy(update={"model": None, "models": {}}))


async def run_checks(core: Core) -> AsyncIterator[Check]:
    snapshot = core.directory.snapshot
    for skipped in snapshot.library.shelf.skipped:
        yield Check("warning", f"{skipped.document} is skipped: {skipped.cause}")
    for unused in snapshot.library.shelf.unused_patterns:
        subject = f"{unused.persona}: `{unused.pattern}` in `exclude` matches nothing in {unused.source}."
        yield Check("warning", subject, ("A pattern starts inside its source, as in `archive/**`.",))
    for problem in await asyncio.to_thread(problems, snapshot.cast):
        yield Check("FAILED", problem)
    for first, second, _ in snapshot.router.overlaps():
        advice = "Members may reach either. Sharpen their descriptions and scope.examples."
        yield Check("warning", f"The scopes of {first} and {second} overlap.", (advice,))
    for persona in snapshot.cast.values():
        for test in persona.tests:
            yield await _run(core, persona, test)


async def _run(core: Core, persona: Persona, test: PersonaTest) -> Check:
    """It is put to the persona in whose file it stands, by a member who may see all its documents."""
    roles = tuple(role for source in persona.knowledge for role in source.roles)
    channel = next((channel for source in persona.knowledge for channel in source.channels), "terminal")
    name, faults = f"check-{uuid.uuid4().hex}", list[str]()
    question = Question(
        text="-", persona=persona.id, conversation=name, user=_CHECKER, roles=roles, channel=channel
    )
    try:
        for step in (test, *test.then):
            played = await ask(core, question.model_copy(update={"text": step.say}))
            if missed := list(_misses(step, played)):
                said = shorten(played.answer.text, 160)
                faults += [
                    *(f"“{step.say}”: {miss}" if test.then else miss for miss in missed),
                    f"It said: {said}",
                ]
    finally:
        async with core.database.write() as connection:
            await erasure.erase_conversation(connection, conversation_key(question.place, _CHECKER), 0)
    subject = " → ".join(f"“{step.say}”" for step in (test, *test.then))
    return Check("FAILED" if faults else "ok", f"{persona.id}: {subject}", tuple(faults))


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
