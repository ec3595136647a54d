"""What the buttons that act on a conversation do there."""

from collections.abc import Awaitable, Callable

from bots.conversation import trace as steps
from bots.conversation.buttons import Choose, Escalate, MakePrimary, PostDraft
from bots.conversation.job import Cue
from bots.text.formatting import fill
from bots.turn.moves import Answer, Move, notice
from bots.turn.stages.cameos import leave
from bots.turn.stages.coming_back import come_back
from bots.turn.stages.confirming import confirm, decline
from bots.turn.stages.routing import hand_to
from bots.turn.stages.staff import can_escalate, escalate
from bots.turn.turn import Turn
from storage import traces


async def follow_cue(turn: Turn) -> Move | None:
    cue = turn.job.cue
    if cue is None:
        return None
    turn.trace.note(steps.Cueing(button=cue.kind))
    if "persona" in cue.data and cue.data["persona"] not in turn.cast:
        return notice(turn.phrasebook.lines.no_model, "cued")
    return await _CUES[cue.kind](turn, cue)


async def _choose(turn: Turn, cue: Cue) -> Move | None:
    return hand_to(turn, Choose.of(cue).persona)


async def _make_primary(turn: Turn, cue: Cue) -> Move:
    """The guest keeps its active item: it is no longer there to leave."""
    lines = turn.phrasebook.lines
    turn.stage.host = turn.stage.speaker = turn.cast[MakePrimary.of(cue).persona]
    turn.state.primary, turn.part.cameo, turn.part.last_guest = turn.speaker.id, None, None
    turn.output.notes.append(fill(lines.primary_note, name=turn.speaker.name))
    return notice(lines.now_primary, "cued")


async def _back(turn: Turn, cue: Cue) -> Move:
    leave(turn)
    turn.stage.speaker, turn.part.last_guest, turn.part.asked = turn.host, None, False
    return notice(turn.phrasebook.lines.back, "cued")


async def _escalate(turn: Turn, cue: Cue) -> Move:
    call = Escalate.of(cue)
    turn.stage.speaker = turn.cast[call.persona]
    turn.audience.narrow(to_asker=call.private)
    if not can_escalate(turn):
        return notice(turn.phrasebook.lines.no_person, "cued")
    return escalate(turn, private=turn.private)


async def _post_draft(turn: Turn, cue: Cue) -> Move:
    draft = PostDraft.of(cue)
    turn.stage.speaker = turn.cast[draft.persona]
    turn.output.changes["asker"] = turn.conversation.asker or turn.member.id
    asked = (turn.workspace.id, turn.place.channel, turn.job.message.id)
    turn.output.writes.append(lambda connection: traces.reviewed(connection, *asked))
    return Answer(outcome="cued", text=draft.text, sources=draft.sources, screened=True)


async def _home(turn: Turn, cue: Cue) -> None:
    """The member has said which server their DM is about. From here it is an ordinary message."""


_CUES: dict[str, Callable[[Turn, Cue], Awaitable[Move | None]]] = {
    "choose": _choose,
    "make_primary": _make_primary,
    "back": _back,
    "escalate": _escalate,
    "post_draft": _post_draft,
    "come_back": come_back,
    "home": _home,
    "confirm": confirm,
    "decline": decline,
}
