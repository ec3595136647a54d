"""Requests to a chat model and its replies, free of any one server's shapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    """A model's request to run a tool."""

    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, not yet validated."""
    extra_content: Mapping[str, Any] | None = None
    """Gemini's thought signature, which it must get back."""


@dataclass(frozen=True)
class TextPart:
    """Words in a message."""

    text: str


Part: TypeAlias = TextPart
"""What a message's content is made of."""


@dataclass(frozen=True, init=False)
class ChatMessage:
    """One message of a prompt or a reply. A string as its content is one part."""

    role: str
    content: tuple[Part, ...]
    name: str | None
    tool_calls: tuple[ToolCall, ...]
    tool_call_id: str | None

    def __init__(
        self,
        *,
        role: str,
        content: str | Sequence[Part] | None,
        name: str | None = None,
        tool_calls: tuple[ToolCall, ...] = (),
        tool_call_id: str | None = None,
    ) -> None:
        parts = (TextPart(content),) if content and isinstance(content, str) else tuple(content or ())
        vars(self).update(
            role=role, content=parts, name=name, tool_calls=tool_calls, tool_call_id=tool_call_id
        )

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.content)

    def with_text(self, text: str | None) -> Self:
        return replace(self, content=(TextPart(text),) if text else ())


@dataclass(frozen=True, kw_only=True)
class ToolSpec:
    """A tool, as a model is told of it."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema."""


@dataclass(frozen=True, kw_only=True)
class ChatRequest:
    """Fields left at None are not sent."""

    messages: Sequence[ChatMessage]
    tools: Sequence[ToolSpec] = ()
    tool_choice: str | None = None
    """`auto`, `none`, `required`, or the name of the tool that must be called."""
    as_functions: bool = False
    """Sends the tools in the older `functions` and `function_call` form."""
    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    n: int | None = None
    stop: Sequence[str] | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    logit_bias: Mapping[str, float] | None = None
    response_format: Mapping[str, Any] | None = None
    prefill: str = ""
    """How the reply's text starts."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Extra request fields, passed on as they are. The fields above win where they are set."""


@dataclass(frozen=True, kw_only=True)
class Usage:
    """The tokens that a call took."""

    prompt_tokens: int
    completion_tokens: int
    estimated: bool = False
    """The server gave no count."""

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


@dataclass(frozen=True, kw_only=True)
class Choice:
    """One of a model's replies to a request."""

    message: ChatMessage
    finish_reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class ChatReply:
    """The properties speak of the first choice."""

    choices: tuple[Choice, ...]
    usage: Usage
    model: str
    """The configured name of the model that answered."""
    cost: float = 0.0
    cut: bool = False
    """The stream broke; the text that came is kept."""

    @property
    def message(self) -> ChatMessage:
        return self.choices[0].message

    @property
    def text(self) -> str:
        return self.message.text

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        return self.message.tool_calls

    @property
    def finish_reason(self) -> str | None:
        return self.choices[0].finish_reason
