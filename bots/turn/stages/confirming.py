"""What the buttons under a waiting call do. The inbox takes only the first press of either."""

from dataclasses import replace

from bots.conversation import trace as steps
from bots.conversation.buttons import Confirm
from bots.conversation.events import Retire
from bots.conversation.job import Cue
from bots.model.errors import ModelError
from bots.text.formatting import fill
from bots.tools.tool import Result, as_json, spelled_out
from bots.turn.agent.retrieving import NOTHING
from bots.turn.moves import Answer, notice
from bots.turn.turn import Turn
from storage import buttons

OFFER_SECONDS = 3600


async def confirm(turn: Turn, cue: Cue) -> Answer:
    from bots.turn.agent.journal import interrupted
    from bots.turn.agent.own_tools import custom_tools
    from bots.turn.agent.toolbox import Toolbox

    prompts, data = turn.phrasebook.tool_prompts, Confirm.of(cue)
    allowed, owner = _take_up(turn, cue), turn.cast.get(data.owner or "")
    tools = [tool for tool in await custom_tools(turn, owner) if tool.name == data.tool] if owner else []
    # A turn that is run again must not deny what its first try has done.
    was_tried = bool(await interrupted(turn))
    if was_tried and not (allowed and tools):
        return notice(prompts.call_failed, "cued")
    if not allowed or (turn.now - data.offered_at > OFFER_SECONDS and not was_tried):
        return notice(prompts.call_expired, "cued")
    if not tools:
        return notice(prompts.call_unavailable, "cued")
    toolbox = Toolbox(turn, [replace(tools[0], confirm=False)])
    result = await toolbox.run(data.tool, as_json(data.arguments))
    if report := await _report(turn, spelled_out(tools[0].title or data.tool, data.arguments), result):
        return replace(report, outcome="cued")
    text = prompts.call_failed if result.failed else fill(prompts.call_done, result=result.text)
    return Answer(outcome="cued", text=text)


async def decline(turn: Turn, cue: Cue) -> Answer:
    _take_up(turn, cue)
    return Answer(outcome="cued", text=turn.phrasebook.tool_prompts.call_declined, screened=True)


def _take_up(turn: Turn, cue: Cue) -> bool:
    """False if the asker may no longer see what the call rests on."""
    data = Confirm.of(cue)
    turn.stage.speaker = turn.cast[data.persona]
    turn.audience.narrow(to_asker=data.private)
    turn.output.emit(Retire(inbox_id=data.inbox_id or 0, buttons=data.buttons))
    turn.output.writes.append(lambda connection: buttons.remove(connection, data.buttons))
    return turn.audience.take_on(data.limits, private=data.private)


async def _report(turn: Turn, call: str, result: Result) -> Answer | None:
    from bots.turn.stages.generating import generate

    model = turn.model(turn.speaker)
    if model is None or turn.speaker.ask:
        return None
    told = fill(turn.phrasebook.tool_prompts.confirmed_prompt, call=call, result=result.said)
    try:
        move = await generate(replace(turn, text=told), model, NOTHING, reporting=result.said)
    except ModelError as error:
        turn.trace.note(steps.Respond(model=model.name, error=str(error)))
        return None
    return move if isinstance(move, Answer) and move.outcome == "answered" else None
