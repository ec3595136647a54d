"""The unit of a conversation's history."""

from dataclasses import dataclass
from typing import Literal

from bots.model.tokens import clip

_NAME_TOKENS = 12


@dataclass(frozen=True, kw_only=True)
class Line:
    id: int
    role: Literal["user", "assistant"]
    author: str
    """The id of the member or persona."""
    name: str
    """Their display name."""
    persona: str | None = None
    """The id of the persona that spoke."""
    text: str

    @property
    def speaker(self) -> str:
        """The name as a prompt shows it. Members choose their own, so it is kept to one short line."""
        return clip(" ".join(self.name.split()) or self.author, _NAME_TOKENS)
