"""A turn in a scene: the line joins the shared conversation, and those whom it is for answer in place."""

from dataclasses import replace

from bots.conversation import trace as steps
from bots.conversation.state import Unanswered
from bots.text.out_of_character import in_character
from bots.turn.agent.retrieving import address_of
from bots.turn.moves import SILENCE, Answer
from bots.turn.stages.buttons import follow_cue
from bots.turn.stages.closing import close
from bots.turn.stages.deflecting import deflect
from bots.turn.stages.naming import reread_without_names
from bots.turn.stages.responding import respond
from bots.turn.stages.routing import ask_router
from bots.turn.stages.screening_in import screen_in
from bots.turn.stages.screening_out import screen_out
from bots.turn.turn import Turn
from bots.util import codec
from personas.schema import Persona
from storage import conversations

_MOST_SPEAKERS = 3


async def play_scene(turn: Turn) -> Answer:
    if cued := await follow_cue(turn):
        assert isinstance(cued, Answer), "A scene offers no button that brings a guest on."
        return await close(turn, await screen_out(turn, cued))
    called = _called(turn)
    turn.stage.speaker = called[0] if called else _partner(turn)
    if turn.job.overheard and turn.speaker.safety == "off":
        turn.stage.speaker = turn.host
    stopped = await screen_in(turn)
    if stopped and stopped.outcome == "crisis":
        return await close(turn, stopped)
    if turn.job.overheard or turn.stale:
        if turn.job.scene != "out_of_character" and not turn.verdict.concern:
            _keep_line(turn)
        return await _stay_silent(turn)
    if stopped:
        return await _refuse(turn, stopped)
    # A private persona's answer goes to one member, so it cannot wait for another member's turn.
    if turn.job.scene == "mid_burst" and not turn.speaker.private:
        return await _leave_for_later(turn, called)
    return await _answer_burst(turn, called)


def _called(turn: Turn) -> list[Persona]:
    """By name, or else by a reply to its message. Only members' lines are read for names."""
    here = {persona.id: persona for persona in turn.cast.around(turn.host)}
    address = address_of(turn)
    return _private_last([here[key] for key in address.to or [turn.job.replies_to] if key in here])


def _private_last(personas: list[Persona]) -> list[Persona]:
    return sorted(personas, key=lambda persona: persona.private)


def _partner(turn: Turn) -> Persona:
    """Who last answered this member, else who spoke last, else the host."""
    here = {persona.id for persona in turn.cast.around(turn.host)}
    spoken = [line for line in turn.history if line.persona in here]
    lately = turn.now - turn.settings.limits.cameo_idle_minutes * 60
    recent = [line for line in spoken if line.at > lately]
    recent = [line for line in recent if line.member == turn.member.id] or recent
    return turn.cast[recent[-1].persona or ""] if recent else turn.host


def _keep_line(turn: Turn) -> None:
    """Personas see it from now on, though nobody answers it in this turn."""
    if (text := in_character(turn.text)) and not turn.borrowed:
        turn.output.new_lines.append(replace(turn.line("user", text), private=False))


async def _stay_silent(turn: Turn) -> Answer:
    """Elsewhere a silent turn leaves its conversation as it was, so the changes are written from here."""
    key, changes = turn.job.conversation, {**turn.output.changes, "state": codec.dump(turn.state)}
    turn.output.writes.append(
        lambda connection: conversations.put(connection, key, turn.workspace.id, turn.now, **changes)
    )
    return await close(turn, SILENCE)


async def _leave_for_later(turn: Turn, called: list[Persona]) -> Answer:
    to = tuple(persona.id for persona in called if not persona.private)
    turn.state.burst.append(Unanswered(message=turn.job.message.id, to=to, at=turn.now))
    _keep_line(turn)
    turn.trace.note(steps.Scene(quiet="more messages followed, and the last of them gets the reply"))
    return await _stay_silent(turn)


def _take_burst(turn: Turn) -> list[Unanswered]:
    """A line that has been deleted meanwhile is owed nothing."""
    standing = {line.message for line in turn.history}
    burst, turn.state.burst = turn.state.burst, []
    return [each for each in burst if each.message in standing]


async def _refuse(turn: Turn, refusal: Answer) -> Answer:
    """The refused line enters no history, and does not cost the lines before it their answer."""
    if turn.job.refusal:
        return await (_stay_silent(turn) if turn.job.scene == "mid_burst" else close(turn, refusal))
    refused = await close(turn, refusal)
    waiting = {each.message for each in turn.state.burst}
    lines = [line for line in turn.history if line.message in waiting]
    if turn.job.scene == "mid_burst" or turn.private or not lines:
        return refused
    turn = turn.about(lines[-1].text, borrowed=True)
    turn.output.next_message()
    return refused if await screen_in(turn) else await _answer_burst(turn, [])


async def _answer_burst(turn: Turn, called: list[Persona]) -> Answer:
    """The line has passed the filter of the turn's present speaker."""
    burst, screened_by = [] if turn.job.scene == "mid_burst" else _take_burst(turn), turn.speaker
    if (text := in_character(turn.text)) and text != turn.text:
        turn = turn.about(text, borrowed=turn.borrowed)
    owed = [key for each in burst for key in each.to if key in turn.cast]
    keys = dict.fromkeys([*owed, *(persona.id for persona in called)])
    speakers = _private_last([turn.cast[key] for key in keys])[:_MOST_SPEAKERS] or [await _fitting(turn)]
    turn.trace.note(
        steps.Scene(answering=tuple(each.id for each in speakers), burst=len(burst) + 1 if burst else None)
    )
    answer = SILENCE
    for speaker in speakers:
        turn.stage.speaker, said_openly = speaker, list(turn.output.exchange)
        stopped = await screen_in(turn) if speaker is not screened_by else None
        answer = await close(turn, stopped or await _speak(turn, in_burst=bool(burst)))
        if turn.goes_by_dm:  # The exchange moves to the member's DMs, and the scene keeps what it saw of it.
            turn.output.new_lines += said_openly
        # What follows a private answer would be private too, since its writer would have seen that.
        if turn.private:
            break
        screened_by = speaker
        turn.output.next_message()
    return answer


async def _fitting(turn: Turn) -> Persona:
    """For a line that names nobody. A scene has no subject that is nobody's job, and no buttons to choose."""
    others = [each.id for each in turn.cast.around(turn.host) if each.id != turn.speaker.id]
    if turn.verdict.social or turn.verdict.type in ("continuation", "ambiguous") or not others:
        return turn.speaker
    found = await ask_router(turn, others)
    plainly = found.personas and found.scores.get(found.personas[0], 0) >= 1
    return turn.cast[found.personas[0]] if plainly else turn.speaker


async def _speak(turn: Turn, *, in_burst: bool) -> Answer:
    if address_of(turn).to:
        reread_without_names(turn)
    # A scream or a lone "help!" is a line like any other here, and a closing "lol" is not all that was said.
    if turn.verdict.safety == "nonsense" or turn.verdict.type == "ambiguous" or in_burst:
        turn.stage.verdict = replace(turn.verdict, safety="safe", type="simple_query", social=None)
    answer = await deflect(turn) or await respond(turn)
    assert isinstance(answer, Answer), "Nobody walks on in a scene."
    aside = turn.phrasebook.lines.not_from_documents
    return await screen_out(
        turn, replace(answer, notes=tuple(note for note in answer.notes if note != aside))
    )
