"""Requests to a chat model and its replies, free of any one server's shapes."""

import base64
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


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


@dataclass(frozen=True, kw_only=True)
class PicturePart:
    """A member's picture, already scaled."""

    jpeg: bytes = field(repr=False)
    width: int
    height: int
    is_read: bool = False
    """Its words are in the message's text too."""
    on_seen: Callable[[], None] = lambda: None
    """Called when a model has answered a request that it was in."""

    @property
    def address(self) -> str:
        return f"data:image/jpeg;base64,{base64.b64encode(self.jpeg).decode()}"


Part: TypeAlias = TextPart | PicturePart
"""What a message's content is made of."""


@dataclass(frozen=True, kw_only=True)
class Echo:
    """What a server gave beside its tool calls, such as reasoning, and wants back with their results."""

    source: str
    """The model and server that gave it. No other is sent it."""
    fields: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class StoredResponse:
    """A reply that its provider keeps, with all that led to it."""

    source: str
    id: str


@dataclass(frozen=True, init=False)
class ChatMessage:
    """One message of a prompt or a reply. A string as its content is one part."""

    role: str
    content: tuple[Part, ...]
    name: str | None
    tool_calls: tuple[ToolCall, ...]
    tool_call_id: str | None
    echo: Echo | None

    def __init__(
        self,
        *,
        role: str,
        content: str | Sequence[Part] | None,
        name: str | None = None,
        tool_calls: tuple[ToolCall, ...] = (),
        tool_call_id: str | None = None,
        echo: Echo | None = None,
    ) -> None:
        parts = (TextPart(content),) if content and isinstance(content, str) else tuple(content or ())
        vars(self).update(
            role=role, content=parts, name=name, tool_calls=tool_calls, tool_call_id=tool_call_id, echo=echo
        )

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.content if isinstance(part, TextPart))

    @property
    def pictures(self) -> tuple[PicturePart, ...]:
        return tuple(part for part in self.content if isinstance(part, PicturePart))

    def with_text(self, text: str | None) -> Self:
        return replace(self, content=(TextPart(text), *self.pictures) if text else self.pictures)


@dataclass(frozen=True, kw_only=True)
class ToolSpec:
    """A tool, as a model is told of it."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON Schema."""


@dataclass(frozen=True, kw_only=True)
class Meter:
    """How a client tells a budget of what only the client knows."""

    reserve: Callable[[int, int], Awaitable[None]]
    """Takes the prompt and reply tokens that a try may need beyond the request's own. It may raise."""
    wasted: Callable[[int, float], None]
    """Takes the tokens and the cost of a try that gave no answer."""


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
    meter: Meter | None = None
    on_stored: Callable[[StoredResponse], Awaitable[None]] | None = None
    """Told of each response that the provider keeps, so that it can be deleted. Without it, none is kept."""
    previous: StoredResponse | None = None
    """It stands for the messages up to the assistant's last, on the server that has it."""


def reply_limit(request: ChatRequest) -> int | None:
    limits = (request.max_tokens, *map(request.options.get, LIMIT_FIELDS))
    return next((limit for limit in limits if isinstance(limit, int) and limit > 0), None)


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
    retold: bool = False
    """The server would not take tools, so earlier calls went to it as plain turns."""
    stored: StoredResponse | None = None
    """Set if a later request can continue from this reply."""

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
