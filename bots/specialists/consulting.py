"""Equipping a persona, and one consultation from its prompt to its answer."""

from dataclasses import replace
from functools import partial

from bots.specialists import tree
from bots.specialists.answering import answer
from bots.specialists.calls import Request, specialist_tools
from bots.specialists.seat import Seat
from bots.tools.built_in import search_tool, tools_of
from bots.tools.tool import Result, failure
from bots.tools.toolbox import Toolbox
from bots.turn.turn import Turn
from bots.wording import fill
from storage.consultations import SpecialistLine

MOST_DEPTH = 3
MOST_CONSULTATIONS = 8


async def seat_speaker(turn: Turn) -> Seat:
    seat = Seat(turn=turn, persona=turn.speaker, path=turn.speaker.id, toolbox=Toolbox(turn, ()))
    await _equip(seat)
    return seat


async def consult(caller: Seat, request: Request) -> Result:
    turn, specialist = caller.turn, request.specialist
    turn.backstage.consultations += 1
    if turn.backstage.consultations > MOST_CONSULTATIONS:
        return failure(turn.phrasebook.tool_prompts.too_many_calls)
    path = f"{caller.path}/{specialist.id}:{request.conversation}"
    lines = await tree.read(turn, path)
    inherit = lines[0].inherit if lines else request.inherit
    seat = Seat(
        turn=turn,
        persona=specialist,
        path=path,
        caller=caller,
        inherit=inherit,
        lines=lines,
        toolbox=Toolbox(turn, ()),
    )
    # The conversation's name is the model's own wording, so it stays out of the trace.
    turn.trace.note(
        "specialist", asked=specialist.id, by=caller.persona.id, inherit=inherit, lines=len(lines)
    )
    turn.confided |= specialist.private
    if not lines and inherit == "conversation":
        for line in _chat_of(caller):
            seat.add(line)
    seat.add(tree.new_line(turn, "prompt", caller.persona, request.prompt))
    await _equip(seat)
    result = await answer(seat, caller.persona)
    seat.add(tree.new_line(turn, "error" if result.failed else "answer", specialist, result.text))
    return replace(result, text=seat.lines[-1].text)


async def _equip(seat: Seat) -> None:
    seat.tools = await tools_of(seat.turn, seat.persona)
    if seat.caller and seat.inherit != "none":
        # Documents are never inherited: a search is always of the searcher's own.
        own_search = search_tool(seat.turn, seat.persona)
        seat.tools += [own_search if tool.name == "search" else tool for tool in seat.caller.tools]
    seat.toolbox.add(seat.tools)
    if len(seat.waiting) <= MOST_DEPTH:
        seat.toolbox.add(specialist_tools(seat, partial(consult, seat)))


def _chat_of(seat: Seat) -> list[SpecialistLine]:
    turn, record = seat.turn, seat.turn.phrasebook.tool_prompts.tool_record
    if seat.caller:
        said = [line for line in seat.lines if line.role not in ("tool", "error")]
    else:
        latest = [turn.line("user", turn.text)] if turn.text and not turn.borrowed else []
        said = [tree.inherited(turn, line) for line in (*turn.history, *latest)]
    for call, result in seat.toolbox.calls:
        text = fill(record, name=call.name, arguments=call.arguments, result=result.said)
        said.append(tree.new_line(turn, "tool", seat.persona, text))
    return [replace(line, role="inherited") for line in said]
