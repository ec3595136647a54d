"""Whose job a message is, by the local router."""

from bots.turn.cameos import candidates
from bots.turn.moves import Handoff, Move, notice
from bots.turn.state import Briefing
from bots.turn.turn import Turn

_EARLIER_MESSAGES = 2
_CONTEXT_LINES = 4
_CONTEXT_CHARACTERS = 400


async def route(turn: Turn) -> Move | None:
    others, part = [persona.id for persona in candidates(turn)], turn.part
    if turn.verdict.social or turn.verdict.safety == "nonsense" or not turn.text.strip():
        return None
    if turn.verdict.type in ("continuation", "ambiguous"):
        goes_on = turn.verdict.type == "continuation" and not part.cameo and part.last_guest in others
        return hand_to(turn, part.last_guest) if goes_on and part.last_guest else None
    said = [line.text for line in turn.history if line.role == "user" and line.member == turn.member.id]
    found = turn.workspace.router.route(
        turn.text,
        turn.vector,
        speaker=turn.speaker.id,
        candidates=others,
        earlier=[(text, await turn.embed(text)) for text in said[-_EARLIER_MESSAGES:]],
        asked=turn.was_asked,
        favoured=turn.host.id if part.cameo else part.last_guest,
    )
    scores = {persona: round(score, 2) for persona, score in found.scores.items()}
    turn.trace.note(
        "route", decision=found.decision, to=list(found.personas), scores=scores, because=found.reason
    )
    if found.decision == "hand_off" or (found.decision == "choose" and turn.job.overheard):
        return hand_to(turn, found.personas[0])
    if found.decision == "choose":
        choices = (turn.cue_button("choose", turn.cast[key].name, {"persona": key}) for key in found.personas)
        return notice(turn.phrasebook.lines.choose, "clarify", buttons=tuple(choices))
    turn.nobodys_job = found.decision == "nobody"
    if not part.cameo and part.last_guest in others:
        turn.runner_up = part.last_guest
    elif turn.nobodys_job or not said:
        turn.runner_up = max(others, key=lambda persona: found.scores.get(persona, -1), default=None)
    return None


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
