"""The tools that one persona has in one turn."""

from collections.abc import Sequence

from bots.knowledge.passage import Passage
from bots.model.types import ToolCall, ToolSpec
from bots.turn.turn import Turn
from personas.schema import Persona


class Toolbox:
    def __init__(self, turn: Turn, persona: Persona) -> None:
        self.specs: Sequence[ToolSpec] = ()
        self.passages: list[Passage] = []
        """What its searches have found."""

    async def call(self, call: ToolCall) -> str:
        """The result, or an error that the model can read."""
        return f"Error: there is no tool named {call.name}."
