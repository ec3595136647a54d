"""Messages about the conversation itself: asking for a person or the documents, objecting, nudging."""

from dataclasses import replace
from pathlib import PurePosixPath

from bots.chat.outbound import Button
from bots.conversation import trace as steps
from bots.conversation.buttons import CastVote, CueButton, Escalate
from bots.knowledge.passage import Passage
from bots.text.formatting import escaped, fill, shorten
from bots.turn.agent.retrieving import rest_on
from bots.turn.moves import Answer, Move, notice
from bots.turn.stages import other_passages
from bots.turn.stages.deflecting import reply_by_rule
from bots.turn.stages.nudges import intent_in
from bots.turn.stages.responding import respond
from bots.turn.stages.staff import can_escalate, escalate
from bots.turn.turn import Turn
from personas.schema import Persona
from storage import buttons, escalations, votes
from storage.buttons import StoredButton
from storage.votes import Vote

_LISTED_TITLES = 30
_TITLE_WIDTH = 60
# For this long, asking again does not notify the staff again.
_CALL_STANDS_SECONDS = 3600


async def follow_intent(turn: Turn) -> Move | None:
    """In a story, "that's wrong" and "fetch me a human" are lines like any other."""
    intent = None if turn.borrowed or turn.speaker.safety == "fiction" else intent_in(turn, turn.text)
    # What follows a persona's own question is the answer to it.
    if intent is None or (turn.was_asked and intent in ("nudge", "wrong")):
        return None
    turn.trace.note(steps.Intent(taken_for=_IN_WORDS[intent]))
    match intent:
        case "person":
            return await _call_a_person(turn)
        case "documents":
            return _list_documents(turn)
        case "wrong" if any(line.role == "assistant" for line in turn.history):
            return await _take_objection(turn)
    # No question came before it that it could stand for.
    turn.stage.verdict = replace(turn.verdict, type="continuation" if turn.history else "ambiguous")
    return None


_IN_WORDS = {
    "person": "a request for a person",
    "documents": "a request for the list of documents",
    "wrong": "an objection to the last answer",
    "nudge": "a nudge",
}


async def _call_a_person(turn: Turn) -> Answer:
    lines = turn.phrasebook.lines
    # The guest who has just answered may have staff of its own.
    if not turn.part.cameo and (guest := turn.cast.get(turn.part.last_guest or "")) and guest.staff:
        turn.stage.speaker = guest
    # Overheard, it is left to the channel's `on_unknown` whether the staff are called.
    if turn.job.overheard or not can_escalate(turn):
        if reply := await reply_by_rule(turn.speaker.fallback.replies, turn):
            return Answer(outcome="fallback", text=reply)
        return notice(lines.nobody_to_call, "fallback")
    async with turn.core.database.read() as connection:
        waiting = await escalations.of(connection, turn.workspace.id)
    mine = (turn.job.conversation, turn.member.id)
    if any(
        (each.conversation, each.member) == mine and turn.now - each.at < _CALL_STANDS_SECONDS
        for each in waiting
    ):
        turn.output.changes["escalated"] = not turn.is_confidential
        return notice(lines.person_already_called, "fallback")
    return replace(escalate(turn, private=turn.private), outcome="fallback")


async def _take_objection(turn: Turn) -> Move:
    """It counts as a click on the last answer's "Not helpful"."""
    lines = turn.phrasebook.lines
    rows = await _buttons_of_last_reply(turn)
    row, button = next((each for each in CastVote.among(rows) if not each[1].helpful), (None, None))
    persona = button.persona if button else turn.speaker.id
    if row:
        vote = Vote.by(turn.member.id, row, helpful=False, day=turn.spend.day)
        turn.output.writes.append(lambda connection: votes.record(connection, vote, persona))
    if not turn.shelf.has_documents(persona, turn.workspace.id) and turn.model(turn.speaker):
        # The answer was the model's own, and so is the second try.
        turn.stage.verdict = replace(turn.verdict, type="continuation")
        return await respond(turn)
    kept = button.others if button and persona in turn.cast else ()
    others = other_passages.still_visible(turn.shelf, persona, turn.reader, kept)
    offers: list[Button] = []
    text = lines.objection_nothing_else
    if others:
        rest_on(turn, turn.cast[persona], others)
        text = f"{lines.objection_others}\n{other_passages.listed(turn.shelf, persona, others)}"
        shown = other_passages.in_full(others, private=turn.is_confidential)
        offers.append(turn.button(lines.show_passage_button, shown))
    calls = (
        row for row, cue in CueButton.among(rows) if cue.cue == Escalate.kind and row.member == turn.member.id
    )
    if call := next(calls, None):
        # The answer's own button tells the staff the question, and not the objection.
        offers.append(Button(id=call.id, label=lines.ask_a_person_button))
    elif can_escalate(turn):
        data = Escalate(persona=turn.speaker.id, private=turn.private)
        offers.append(turn.cue_button(lines.ask_a_person_button, data))
    return notice(text, "fallback", buttons=tuple(offers))


async def _buttons_of_last_reply(turn: Turn) -> list[StoredButton]:
    """The newest first. A history that a script has given has none."""
    last = next(line for line in reversed(turn.history) if line.role == "assistant")
    async with turn.core.database.read() as connection:
        rows = (
            await buttons.of_message(connection, turn.workspace.id, last.channel, last.message)
            if last.message
            else []
        )
    return rows[::-1]


def _list_documents(turn: Turn) -> Answer | None:
    lines = turn.phrasebook.lines
    # That a private colleague has a document is no more for the channel than what it says.
    colleagues = (
        each
        for each in turn.cast.colleagues(turn.speaker)
        if not each.hidden and (turn.job.alone or not each.private)
    )
    shelves = [(each, found) for each in (turn.speaker, *colleagues) if (found := _documents(turn, each))]
    if not shelves:
        # Its tools may fetch documents that we know nothing of.
        return None if turn.speaker.tools or turn.speaker.ask else notice(lines.no_documents, "fallback")
    share, listing = max(_LISTED_TITLES // len(shelves), 3), []
    for persona, documents in shelves[:_LISTED_TITLES]:
        rest_on(turn, persona, documents.values())
        titles = [escaped(shorten(title, _TITLE_WIDTH)) for title in list(documents)[:share]]
        if len(documents) > share:
            titles.append(fill(lines.more_documents, count=len(documents) - share))
        if [each for each, _ in shelves] == [turn.speaker]:
            listing += [f"- {title}" for title in titles]
        else:
            listing.append(f"- **{persona.name}**: {' · '.join(titles)}")
    return notice("\n".join([lines.documents_are, *listing]), "fallback")


def _documents(turn: Turn, persona: Persona) -> dict[str, Passage]:
    """By title, a passage of each document that the asker may see here."""
    passages, found = turn.shelf.index.passages, dict[str, Passage]()
    for row in turn.shelf.visible(persona.id, turn.reader).nonzero()[0].tolist():
        passage = passages[row]
        found.setdefault(next(iter(passage.headings), "") or PurePosixPath(passage.document).name, passage)
    return dict(sorted(found.items(), key=lambda pair: pair[0].casefold()))
