"""The questions that `walkon chat` suggests. Each has been tried, and got an answer."""

import time
import uuid
from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import chain, islice, zip_longest

from bots.admission.admit import new_job
from bots.chat.inbound import Member, Message, Place
from bots.runtime.core import Core
from bots.runtime.workspace import Workspace
from bots.turn.run import begin_turn, take_turn
from bots.turn.turn import Turn
from personas.schema import Persona

_SUGGESTIONS = 4
# Each is a search, and the member is waiting for the prompt.
_MOST_TRIES = 16
_OWN_QUESTIONS = 8
_LONGEST = 80


class _Rehearsal(Turn):
    """A turn that calls no model, and so no tool. It is never saved."""

    def model(self, persona: Persona, name: str | None = None) -> None:
        return None


async def suggestions(core: Core, place: Place) -> list[str]:
    workspace, member = await core.directory.at(place), Member(id="you", name="you")
    host = workspace.persona_of(place)
    each = (
        _candidates(workspace, persona, place, member) for persona in (host, *workspace.cast.colleagues(host))
    )
    in_turns = (question for question in chain.from_iterable(zip_longest(*each)) if question)
    found: dict[str, str] = {}
    for question in dict.fromkeys(islice(in_turns, _MOST_TRIES)):
        message = Message(id=uuid.uuid4().hex, place=place, author=member, text=question, sent_at=time.time())
        if answer := await _answer_to(core, workspace, message):
            found.setdefault(answer, question)
        if len(found) == _SUGGESTIONS:
            break
    return list(found.values())


def _candidates(workspace: Workspace, persona: Persona, place: Place, member: Member) -> Iterator[str]:
    """Its tests, its examples, and then questions made of its documents' headings."""
    tests = [test.say for test in persona.tests if test.outcome in (None, "answered")]
    yield from [*tests, *persona.scope.examples][:_OWN_QUESTIONS]
    shelf = workspace.snapshot.library.shelf
    rows = shelf.visible(persona.id, workspace.reader(place, member)).nonzero()[0]
    for row in rows[:: max(len(rows) // _MOST_TRIES, 1)].tolist():
        heading = next(reversed(shelf.index.passages[row].headings), "")
        if 0 < len(heading) <= _LONGEST:
            yield heading if heading.endswith(("?", "？")) else f"Tell me about “{heading}”"


async def _answer_to(core: Core, workspace: Workspace, message: Message) -> str | None:
    """What tells it from other answers, so that no two suggestions lead to the same."""
    job = new_job(message, workspace.settings, "it may be suggested")
    # In a conversation of its own, since the last chat's history would colour the search.
    begun = await begin_turn(core, replace(job, conversation=message.id, alone=True), emit=lambda _: None)
    turn = _Rehearsal(**{each.name: getattr(begun, each.name) for each in fields(begun)})
    answer = await take_turn(turn)
    if answer.outcome == "answered":
        return answer.text
    speaker = turn.speaker
    by_model = workspace.snapshot.models.get(speaker.model) and not turn.has_documents
    return message.text if by_model and answer.outcome == "fallback" else None
