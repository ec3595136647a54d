"""The tools that one persona has in one turn, and the checks that every call passes."""

from functools import partial

import json_repair
from pydantic import ValidationError

from bots.knowledge.passage import Passage
from bots.model.types import ToolCall
from bots.tools.items import item_tools, summary_tool
from bots.tools.journalling import once
from bots.turn.turn import Turn
from personas.schema import Persona

MOST_CALLS = 24


class Toolbox:
    def __init__(self, turn: Turn, persona: Persona) -> None:
        self._turn = turn
        tools = item_tools(turn) if "items" in persona.tools else []
        if turn.part.active_item or any("items" in each.tools for each in turn.cast.values()):
            tools.append(summary_tool(turn))
        self._tools = {tool.name: tool for tool in tools}
        self.specs = [tool.spec for tool in tools]
        self.passages: list[Passage] = []

    async def call(self, call: ToolCall) -> str:
        tool = self._tools.get(call.name)
        if tool is None:
            return f"Error: there is no tool named {call.name}."
        given = json_repair.loads(call.arguments or "{}")
        try:
            arguments = tool.arguments.model_validate(given)
        except ValidationError as error:
            return f"Error: {error}"
        run = partial(tool.run, arguments)
        result = await (once(self._turn, tool.name, given, run) if tool.has_effects else run())
        self._turn.part.active_item = result.item or self._turn.part.active_item
        return f"Error: {result.text}" if result.failed else result.text
