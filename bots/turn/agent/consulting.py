"""Equipping a persona, and one consultation from its prompt to its answer."""

from dataclasses import replace
from functools import partial

from bots.conversation import trace as steps
from bots.text.formatting import fill
from bots.tools.tool import Result, failure
from bots.turn.agent import tree
from bots.turn.agent.built_in_tools import search_tool, tools_of
from bots.turn.agent.consultation import Consultation
from bots.turn.agent.specialist import answer
from bots.turn.agent.specialist_tools import Request, specialist_tools
from bots.turn.agent.toolbox import Toolbox
from bots.turn.turn import Turn
from storage.consultations import SpecialistLine

MOST_CONSULTATIONS = 8


def speakers_consultation(turn: Turn) -> Consultation:
    """The root of the tree."""
    return Consultation(turn=turn, persona=turn.speaker, path=turn.speaker.id, toolbox=Toolbox(turn))


async def consult(caller: Consultation, request: Request) -> Result:
    turn, specialist = caller.turn, request.specialist
    turn.tool_state.consultations += 1
    if turn.tool_state.consultations > MOST_CONSULTATIONS:
        return failure(turn.phrasebook.tool_prompts.too_many_calls)
    path = f"{caller.path}/{specialist.id}:{request.conversation}"
    lines = await tree.read(turn, path)
    inherit = lines[0].inherit if lines else request.inherit
    consultation = Consultation(
        turn=turn,
        persona=specialist,
        path=path,
        caller=caller,
        inherit=inherit,
        lines=lines,
        toolbox=Toolbox(turn),
    )
    # The conversation's name is the model's own wording, so it stays out of the trace.
    turn.trace.note(
        steps.Specialist(asked=specialist.id, by=caller.persona.id, inherit=inherit, lines=len(lines))
    )
    turn.audience.narrow(to_asker=specialist.private)
    if not lines and inherit == "conversation":
        for line in _chat_of(caller):
            consultation.add(line)
    consultation.add(tree.new_line(turn, "prompt", caller.persona, request.prompt))
    await equip(consultation)
    result = await answer(consultation, caller.persona, consult)
    consultation.add(tree.new_line(turn, "error" if result.failed else "answer", specialist, result.text))
    return replace(result, text=consultation.lines[-1].text)


async def equip(consultation: Consultation) -> None:
    """With the persona's own tools, those that it inherits, and its specialists."""
    turn, persona, caller = consultation.turn, consultation.persona, consultation.caller
    tools = await tools_of(turn, persona)
    if caller and consultation.inherit != "none":
        # Documents are never inherited: a search is always of the searcher's own.
        tools += [search_tool(turn, persona) if tool.name == "search" else tool for tool in caller.tools]
    consultation.tools = tools
    consultation.toolbox.add(tools)
    if consultation.may_consult:
        consultation.toolbox.add(specialist_tools(consultation, partial(consult, consultation)))


def _chat_of(consultation: Consultation) -> list[SpecialistLine]:
    turn, record = consultation.turn, consultation.turn.phrasebook.tool_prompts.tool_record
    if consultation.caller:
        said = [line for line in consultation.lines if line.role not in ("tool", "error")]
    else:
        latest = [turn.line("user", turn.text)] if turn.text and not turn.borrowed else []
        said = [tree.inherited(turn, line) for line in (*turn.history, *latest)]
    for call, result in consultation.toolbox.calls:
        text = fill(record, name=call.name, arguments=call.arguments, result=result.said)
        said.append(tree.new_line(turn, "tool", consultation.persona, text))
    return [replace(line, role="inherited") for line in said]
