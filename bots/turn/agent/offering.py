"""Putting a call to the asker, whose button decides whether it runs."""

import secrets

from bots.conversation.buttons import Confirm, Decline, new_button_id
from bots.text.formatting import fill
from bots.tools.tool import Result, Tool, failure, spelled_out
from bots.turn.agent.checking import off_loop, outgoing_filter
from bots.turn.turn import Turn
from bots.util import codec
from storage.tables import Json

# What is confirmed must be shown whole.
_SHOWN_CHARACTERS = 1000


async def offer(turn: Turn, tool: Tool, arguments: Json) -> Result:
    prompts, shown = turn.phrasebook.tool_prompts, spelled_out(tool.title or tool.name, arguments)
    if turn.by_program:
        lines = turn.phrasebook.program_lines
        if (note := fill(lines.needs_a_button, name=tool.title or tool.name)) not in turn.output.notes:
            turn.output.notes.append(note)
        return failure(lines.cannot_confirm)
    # Buttons have one label for all calls, so a second pair could not be told from the first.
    if turn.tool_state.offered:
        repeated = turn.tool_state.offered == shown
        return Result(text=prompts.awaits_confirmation) if repeated else failure(prompts.one_confirmation)
    flag = await off_loop(turn, outgoing_filter(turn, known=[shown]).check, shown)
    if flag or len(shown) > _SHOWN_CHARACTERS:
        return failure(prompts.cannot_be_shown)
    call = Confirm(
        call=f"call:{secrets.token_urlsafe(12)}",
        persona=turn.speaker.id,
        owner=tool.owner,
        tool=tool.name,
        arguments=arguments,
        limits=codec.dump(turn.audience.limits),
        private=turn.private,
        offered_at=turn.now,
        inbox_id=turn.inbox_id,
        buttons=(new_button_id(), new_button_id()),
    )
    # Each names both, so that a press of either takes both away.
    turn.output.offers += [
        turn.cue_button(prompts.confirm_button, call, style="primary", id=call.buttons[0]),
        turn.cue_button(prompts.decline_button, Decline(**vars(call)), id=call.buttons[1]),
    ]
    turn.tool_state.offered = shown
    turn.output.notes.append(fill(prompts.confirm_note, call=shown))
    return Result(text=prompts.awaits_confirmation)
