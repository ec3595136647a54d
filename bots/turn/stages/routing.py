"""Whose job a message is, by the local router."""

from collections.abc import Sequence

from bots.conversation import trace as steps
from bots.conversation.buttons import Choose
from bots.conversation.state import Briefing
from bots.routing.route import Route
from bots.turn.moves import Handoff, Move, notice
from bots.turn.stages.cameos import candidates
from bots.turn.stages.naming import is_called, reread_without_names
from bots.turn.turn import Turn

_EARLIER_MESSAGES = 2
_CONTEXT_LINES = 4
_CONTEXT_CHARACTERS = 400


async def route(turn: Turn) -> Move | None:
    if is_called(turn):
        reread_without_names(turn)
        return None
    others, part = [persona.id for persona in candidates(turn)], turn.part
    if turn.verdict.social or turn.verdict.safety == "nonsense" or not turn.text.strip():
        return None
    if turn.verdict.type in ("continuation", "ambiguous"):
        goes_on = turn.verdict.type == "continuation" and not part.cameo and part.last_guest in others
        return hand_to(turn, part.last_guest) if goes_on and part.last_guest else None
    invited = bool(part.cameo and part.cameo.invited)
    favoured = None if invited else turn.host.id if part.cameo else part.last_guest
    found = await ask_router(turn, others, favoured=favoured)
    if invited and all(found.scores.get(persona, 0) < 1 for persona in found.personas):
        # The member chose this guest, who gives way only to what is plainly another's job.
        return None
    cannot_ask = turn.job.overheard or turn.by_program
    if found.decision == "hand_off" or (found.decision == "choose" and cannot_ask):
        return hand_to(turn, found.personas[0])
    if found.decision == "choose":
        choices = (turn.cue_button(turn.cast[key].name, Choose(persona=key)) for key in found.personas)
        return notice(turn.phrasebook.lines.choose, "clarify", buttons=tuple(choices))
    turn.stage.nobodys_job = found.decision == "nobody"
    if not part.cameo and part.last_guest in others:
        turn.stage.runner_up = part.last_guest
    elif best := max(others, key=lambda persona: found.scores.get(persona, -1), default=None):
        leads = not part.cameo and found.scores.get(best, -1) > found.scores.get(turn.speaker.id, 0)
        if leads or turn.stage.nobodys_job or not _said_before(turn):
            turn.stage.runner_up = best
    return None


async def ask_router(turn: Turn, others: Sequence[str], *, favoured: str | None = None) -> Route:
    found = turn.workspace.router.route(
        turn.text,
        await turn.embed(turn.text),
        speaker=turn.speaker.id,
        candidates=others,
        earlier=[(text, await turn.embed(text)) for text in _said_before(turn)[-_EARLIER_MESSAGES:]],
        asked=turn.was_asked,
        favoured=favoured,
    )
    scores = {persona: round(score, 2) for persona, score in found.scores.items()}
    turn.trace.note(
        steps.Routing(decision=found.decision, to=tuple(found.personas), scores=scores, because=found.reason)
    )
    return found


def _said_before(turn: Turn) -> list[str]:
    return [line.text for line in turn.history if line.role == "user" and line.member == turn.member.id]


def hand_to(turn: Turn, guest: str) -> Handoff:
    """With no model to write the briefing, the last lines are its context."""
    recent = turn.history[-_CONTEXT_LINES:]
    briefing = Briefing(
        request=turn.text,
        reason=f"It is {turn.cast[guest].name}'s job rather than {turn.speaker.name}'s.",
        context="\n".join(
            f"{line.name}: {line.text[:_CONTEXT_CHARACTERS]}" for line in recent if not line.limits
        ),
        item=turn.part.active_item,
    )
    return Handoff(guest=guest, briefing=briefing)
