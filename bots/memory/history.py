"""A conversation's lines, and the room that every prompt keeps for them."""

from dataclasses import dataclass
from typing import Literal

from bots.model.tokens import MESSAGE_TOKENS, clip, estimate_tokens

_NAME_TOKENS = 12


@dataclass(frozen=True, kw_only=True)
class Line:
    """One thing that was said in a conversation."""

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


_MEMBER_LABEL_TOKENS = 2
_COLLEAGUE_LABEL_TOKENS = 8


@dataclass(frozen=True, kw_only=True)
class Shares:
    """How many tokens each kind of earlier talk may take."""

    history: int
    """For the lines that are not yet in the summary, shortened."""
    summary: int
    line: int
    """For one shortened line."""

    @classmethod
    def of(cls, context_tokens: int) -> "Shares":
        # The ceilings keep a huge context from making every turn expensive.
        return cls(
            history=min(context_tokens * 3 // 10, 6000),
            summary=min(context_tokens // 8, 1500),
            line=max(16, min(context_tokens // 48, 250)),
        )

    def shortened(self, line: Line) -> int:
        """The most that this line takes once shortened, with its label, whoever reads it."""
        label = _MEMBER_LABEL_TOKENS if line.role == "user" else _COLLEAGUE_LABEL_TOKENS
        return min(self.line, label + estimate_tokens(line.speaker) + estimate_tokens(line.text))

    def cost(self, line: Line) -> int:
        return MESSAGE_TOKENS + self.shortened(line)
