"""A model asks for a colleague: with the callAvatar tool, or by promising one."""

from collections.abc import Callable
from contextlib import suppress

from bots.conversation import trace as steps
from bots.conversation.state import Briefing
from bots.tools.tool import Result, Tool
from bots.turn.agent.item_tools import open_item
from bots.turn.agent.reading_replies import names_in
from bots.turn.moves import Handoff
from bots.turn.stages.cameos import candidates
from bots.turn.stages.routing import hand_to
from bots.turn.turn import Turn

_PARAMETERS = {
    "request": "What the member asked for.",
    "reason": "Why it is not your job.",
    "context": "What the colleague needs to know from the conversation.",
    "itemId": "The id of the active item.",
}


def calling_in(turn: Turn, on_handoff: Callable[[Handoff], None]) -> list[Tool]:
    """The callAvatar tool, while there is a colleague who could walk on."""

    async def run(given: dict[str, str]) -> Result:
        handoff = await _call_avatar(turn, given)
        turn.stage.nobodys_job = handoff is None
        if handoff:
            on_handoff(handoff)
        return Result(text=turn.phrasebook.prompts.no_colleague_prompt, ends=handoff is not None)

    parameters = {
        "type": "object",
        "properties": {name: {"type": "string", "description": said} for name, said in _PARAMETERS.items()},
        "required": ["request", "reason", "context"],
    }
    description = turn.phrasebook.prompts.call_avatar_prompt
    tool = Tool(
        name="callAvatar", description=description, parameters=parameters, read=_usable, run=run, may_end=True
    )
    return [tool] if candidates(turn) else []


async def _call_avatar(turn: Turn, given: dict[str, str]) -> Handoff | None:
    """The router, not the caller, picks the guest."""
    request, reason, item = given.get("request", turn.text), given.get("reason", ""), given.get("itemId")
    guest = await _pick(turn, f"{request}\n{reason}") or await _pick(turn, turn.text)
    turn.trace.note(
        steps.Routing(decision="hand_off" if guest else "nobody", because="the model called callAvatar")
    )
    if guest is None:
        return None
    # The briefing may repeat what a private persona knows.
    turn.audience.narrow(to_asker=turn.speaker.private)
    if not (item and await open_item(turn, item)):
        item = turn.part.active_item
    briefing = Briefing(request=request, reason=reason, context=given.get("context", ""), item=item)
    return Handoff(guest=guest, briefing=briefing)


async def keep_promise(turn: Turn, promise: str) -> Handoff | None:
    """A model that says "let me pass you to HR" is taken at its word, and nobody comes in HR's stead."""
    named = [
        persona
        for persona in turn.cast.values()
        if persona.id != turn.speaker.id
        and (names_in(promise, persona.id) or names_in(promise, persona.name))
    ]
    if named:
        guest = next((persona.id for persona in candidates(turn) if persona in named), None)
    else:
        guest = await _pick(turn, f"{turn.text}\n{promise}")
    return hand_to(turn, guest) if guest else None


def _usable(arguments: str) -> dict[str, str]:
    """The wish is clear however the call is written, so each argument that can be read is kept."""
    import json_repair

    with suppress(ValueError, RecursionError):
        if isinstance(given := json_repair.loads(arguments), dict):
            return {name: str(value) for name, value in given.items() if value}
    return {}


async def _pick(turn: Turn, text: str) -> str | None:
    others = [persona.id for persona in candidates(turn)]
    if not others:
        return None
    return turn.workspace.router.pick(text, await turn.embed(text), caller=turn.speaker.id, candidates=others)
