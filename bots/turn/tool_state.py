"""What all the tools and specialists of one turn share."""

from dataclasses import dataclass, field

from storage.consultations import SpecialistLine
from storage.journal import Entry


@dataclass
class ToolState:
    """What tools have done in this turn."""

    tool_calls: int = 0
    consultations: int = 0
    tokens: int = 0
    """That specialists have used."""
    lines: list[SpecialistLine] = field(default_factory=list)
    """New in the tree."""
    personal: bool = False
    """A tool has worked with the member's own records."""
    offered: str = ""
    """The call that waits for a confirmation."""
    in_doubt: set[str] = field(default_factory=set)
    """The operator's tools of which a call may have acted without giving a result."""
    ran: list[str] = field(default_factory=list)
    """The operator's tools that have acted, or may have, by the names that members see."""
    interrupted: list[Entry] | None = None
    """The journal of this turn's earlier tries, once read, less the entries that have been matched."""
    next_entry: int = 0
    mismatched: list[Entry] = field(default_factory=list)
    """Entries that stood in for a call with other arguments."""
