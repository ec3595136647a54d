"""Who is on stage: the host, and a guest's entrance and exit."""

from dataclasses import replace

from bots.conversation import trace as steps
from bots.conversation.buttons import Back, MakePrimary
from bots.conversation.events import Retire
from bots.conversation.state import Cameo
from bots.text.formatting import fill
from bots.turn.moves import Answer, Handoff
from bots.turn.turn import Turn
from personas.schema import Persona
from storage import buttons

# The router's guest may pass a request on once more, and no further.
_MOST_SPEAKERS = 3


def cast(turn: Turn) -> None:
    """The guest of a running cameo, else the conversation's primary, else the channel's persona."""
    turn.state.primary = turn.job.persona or turn.state.primary
    turn.stage.host = turn.cast.get(turn.state.primary or "") or turn.workspace.persona_of(turn.place)
    part = turn.part
    idle = turn.now - part.at > turn.settings.limits.cameo_idle_minutes * 60
    if part.cameo and (idle or part.cameo.guest not in turn.cast or part.cameo.guest == turn.host.id):
        leave(turn)
    if idle:
        part.last_guest = None
    turn.stage.speaker = turn.cast[part.cameo.guest] if part.cameo else turn.host
    turn.stage.heard_by.append(turn.speaker.id)
    turn.trace.note(steps.Casting(speaker=turn.speaker.id, host=turn.host.id if part.cameo else None))


def candidates(turn: Turn) -> list[Persona]:
    """Who may still take this message. Whatever a guest's `handoff` says, its host may."""
    if len(turn.stage.heard_by) >= _MOST_SPEAKERS or turn.job.scene:
        return []
    others = {persona.id: persona for persona in (*turn.cast.colleagues(turn.speaker), turn.host)}
    return [persona for persona in others.values() if persona.id not in turn.stage.heard_by]


def walk_on(turn: Turn, handoff: Handoff) -> None:
    part = turn.part
    turn.stage.speaker, turn.stage.nobodys_job, turn.stage.runner_up = turn.cast[handoff.guest], False, None
    turn.stage.heard_by.append(handoff.guest)
    turn.trace.note(steps.WalkOn(to=handoff.guest))
    if handoff.guest == turn.host.id:
        leave(turn)
        turn.stage.entrance = None
        return
    turn.stage.entrance = "again" if handoff.guest == part.last_guest else "first"
    host_item = part.cameo.host_item if part.cameo else part.active_item
    part.cameo = Cameo(
        guest=handoff.guest, briefing=handoff.briefing, message=turn.job.message.id, host_item=host_item
    )
    part.active_item = handoff.briefing.item or part.active_item


def leave(turn: Turn) -> None:
    part = turn.part
    if part.cameo:
        part.active_item, part.last_guest, part.cameo = part.cameo.host_item, part.cameo.guest, None


def stage_directions(turn: Turn, answer: Answer) -> Answer:
    """Adds the guest's notes and buttons, and sees it off if it is done."""
    lines, part = turn.phrasebook.lines, turn.part
    if not part.cameo or turn.stage.entrance == "first":
        retire_guest_buttons(turn)
    if not part.cameo:
        if answer.remembered and not turn.verdict.social:
            part.last_guest = None
        return answer
    if answer.outcome in ("blocked", "crisis"):
        # A guest who has only just come leaves without ceremony; one who was waiting goes on waiting.
        if turn.stage.entrance:
            leave(turn)
        return answer
    notes, offered = list(answer.notes), []
    stays = answer.asks or (part.cameo.invited and turn.verdict.social != "farewell")
    if turn.stage.entrance == "first":
        turn.spend.count(turn.host.id, "handed_off")
        if stays:
            notes.append(fill(lines.walks_on, guest=turn.speaker.name, host=turn.host.name))
        if not turn.goes_by_dm:
            label = fill(lines.make_primary_button, name=turn.speaker.name)
            offered.append(turn.cue_button(label, MakePrimary(persona=turn.speaker.id)))
            if stays:
                offered.append(turn.cue_button(fill(lines.back_button, name=turn.host.name), Back()))
            ids = tuple(button.id for button in offered)
            part.guest_buttons.append(Retire(inbox_id=turn.inbox_id or 0, buttons=ids))
    if not stays:
        leave(turn)
        # Under a run of one guest's answers, the first has said it.
        if not turn.goes_by_dm and turn.stage.entrance != "again":
            notes.append(fill(lines.host_is_back, host=turn.host.name))
    return replace(answer, notes=tuple(notes), buttons=(*answer.buttons, *offered))


def retire_guest_buttons(turn: Turn) -> None:
    retired, turn.part.guest_buttons = turn.part.guest_buttons, []
    for retire in retired:
        turn.output.emit(retire)
    ids = [button for retire in retired for button in retire.buttons]
    turn.output.writes.append(lambda connection: buttons.remove(connection, ids))
