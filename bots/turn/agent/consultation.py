"""A persona's place in the tree."""

from dataclasses import dataclass, field, replace

from bots.tools.tool import Tool
from bots.turn.agent.toolbox import Toolbox
from bots.turn.turn import Turn
from personas.schema import Persona
from storage.consultations import Inherit, SpecialistLine

MOST_DEPTH = 3


@dataclass(kw_only=True)
class Consultation:
    """One persona's conversation with the persona that consults it, or the speaker's part at the root."""

    turn: Turn
    persona: Persona
    path: str
    caller: "Consultation | None" = None
    """None for the persona that speaks to the member."""
    inherit: Inherit = "none"
    lines: list[SpecialistLine] = field(default_factory=list)
    """Its conversation so far."""
    tools: list[Tool] = field(default_factory=list)
    """Those that its own specialists may inherit."""
    toolbox: Toolbox

    @property
    def waiting(self) -> list[str]:
        """Itself and all above it."""
        return [self.persona.id, *(self.caller.waiting if self.caller else ())]

    @property
    def may_consult(self) -> bool:
        return len(self.waiting) <= MOST_DEPTH

    @property
    def summary(self) -> str:
        """It goes with an inherited chat, but is never copied: no erasure could unpick the copy."""
        if self.caller is None:
            return self.turn.conversation.summary
        return self.caller.summary if self.inherit == "conversation" else ""

    def add(self, line: SpecialistLine) -> None:
        line = replace(line, path=self.path, inherit=self.inherit, turn=self.turn.job.identity)
        self.lines.append(line)
        self.turn.tool_state.lines.append(line)
