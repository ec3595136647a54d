"""A request as the Chat Completions body that one server takes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bots.model.messages import (
    tool_names,
    with_instruction,
    without_pictures,
    without_system_role,
    without_tools,
)
from bots.model.quirks import (
    ECHO,
    EFFORT_WITH_TOOLS,
    MESSAGE_NAMES,
    PICTURES,
    PREFILL,
    SYSTEM_ROLE,
    TURNS_WITHOUT_REASONING,
)
from bots.model.types import ChatMessage, ChatRequest, ToolCall
from bots.text.formatting import fill
from bots.wording.prompts import ModelPrompts

PATH = "chat/completions"

_PLAIN_FIELDS = (
    "max_tokens",
    "temperature",
    "top_p",
    "n",
    "stop",
    "presence_penalty",
    "frequency_penalty",
    "logit_bias",
    "response_format",
)
_TOOL_FIELDS = ("tools", "tool_choice", "parallel_tool_calls", "functions", "function_call")


@dataclass(frozen=True, kw_only=True)
class Target:
    """The model that a request is written for."""

    model: str
    source: str
    quirks: frozenset[str]
    prompts: ModelPrompts
    stores: bool


def encode(request: ChatRequest, target: Target, *, stream: bool) -> dict[str, Any]:
    quirks = target.quirks
    body = {key: value for key, value in request.options.items() if key not in ("stream", "stream_options")}
    body |= {field: value for field in _PLAIN_FIELDS if (value := getattr(request, field)) is not None}
    if "max_tokens" in body and ("max_tokens" in quirks or "max_completion_tokens" in body):
        body["max_completion_tokens"] = body.pop("max_tokens")
    if "max_completion_tokens" in body and "max_completion_tokens" in quirks:
        body["max_tokens"] = body.pop("max_completion_tokens")
    if request.tools:
        body |= _functions(request) if request.as_functions else _tools(request)
    if stream and "stream" not in quirks:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    refused = quirks.union(_TOOL_FIELDS) if "tools" in quirks else quirks
    if "tools" not in body:  # OpenAI refuses these two on their own.
        refused |= {"tool_choice", "parallel_tool_calls"}
    body = {key: value for key, value in body.items() if key not in refused}
    if EFFORT_WITH_TOOLS in quirks and ("tools" in body or "functions" in body):
        body["reasoning_effort"] = "none"
    messages = [_for(target, message) for message in adapted(request, quirks, target.prompts)]
    encoded = _function_messages(messages) if request.as_functions else list(map(_message, messages))
    for message, fields in zip(messages, encoded, strict=True):
        if message.role == "assistant" and TURNS_WITHOUT_REASONING in quirks:
            fields["reasoning_content"] = " "  # History keeps no reasoning, and an empty one is refused.
        fields |= echo_of(message, target)
    return body | {"model": target.model, "messages": encoded}


def echo_of(message: ChatMessage, target: Target) -> Mapping[str, Any]:
    echo = message.echo
    is_wanted = message.tool_calls and ECHO not in target.quirks
    return echo.fields if echo and echo.source == target.source and is_wanted else {}


def _for(target: Target, message: ChatMessage) -> ChatMessage:
    """Without the signatures that another server gave."""
    if message.echo is None or message.echo.source == target.source:
        return message
    return replace(
        message, tool_calls=tuple(replace(call, extra_content=None) for call in message.tool_calls)
    )


def adapted(request: ChatRequest, quirks: frozenset[str], prompts: ModelPrompts) -> list[ChatMessage]:
    messages = list(request.messages)
    if "tools" in quirks:
        messages = without_tools(messages, prompts)
    if PICTURES in quirks:
        messages = without_pictures(messages, prompts)
    if prefill := request.prefill.strip():
        # A server that cannot continue a last assistant turn seldom says so, so both ways go together.
        messages = with_instruction(messages, fill(prompts.prefill, prefill=prefill))
        if PREFILL not in quirks:
            messages.append(ChatMessage(role="assistant", content=prefill))
    if MESSAGE_NAMES in quirks:
        messages = [replace(message, name=None) for message in messages]
    return without_system_role(messages) if SYSTEM_ROLE in quirks else messages


def tool_specs(request: ChatRequest) -> list[dict[str, Any]]:
    return [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in request.tools]


def _tools(request: ChatRequest) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "tools": [{"type": "function", "function": spec} for spec in tool_specs(request)]
    }
    if choice := request.tool_choice:
        named = {"type": "function", "function": {"name": choice}}
        fields["tool_choice"] = choice if choice in ("auto", "none", "required") else named
    return fields


def _functions(request: ChatRequest) -> dict[str, Any]:
    fields: dict[str, Any] = {"functions": tool_specs(request)}
    if (choice := request.tool_choice) and choice != "required":  # The older form cannot say that.
        fields["function_call"] = choice if choice in ("auto", "none") else {"name": choice}
    return fields


def _message(message: ChatMessage) -> dict[str, Any]:
    optional = {
        "name": message.name,
        "tool_call_id": message.tool_call_id,
        "tool_calls": [_call(call) for call in message.tool_calls],
    }
    parts: list[dict[str, Any]] = [{"type": "text", "text": message.text}] if message.text else []
    parts += ({"type": "image_url", "image_url": {"url": each.address}} for each in message.pictures)
    # Several servers refuse a null content, even beside tool calls.
    content = parts if message.pictures else message.text
    return {"role": message.role, "content": content} | {k: v for k, v in optional.items() if v}


def _call(call: ToolCall) -> dict[str, Any]:
    extra = {"extra_content": call.extra_content} if call.extra_content else {}
    return {"id": call.id, "type": "function", "function": _function(call), **extra}


def _function(call: ToolCall) -> dict[str, str]:
    return {"name": call.name, "arguments": sound_arguments(call)}


def sound_arguments(call: ToolCall) -> str:
    try:
        json.loads(call.arguments)
    except ValueError:
        # Servers parse earlier calls for their template, and fail on a model's own slip.
        return "{}"
    return call.arguments


def _function_messages(messages: Sequence[ChatMessage]) -> list[dict[str, Any]]:
    names = tool_names(messages)
    encoded = []
    for message in messages:
        if message.role == "tool":
            message = ChatMessage(role="function", name=names.get(message.tool_call_id), content=message.text)
        call = {"function_call": _function(message.tool_calls[0])} if message.tool_calls else {}
        encoded.append(_message(replace(message, tool_calls=())) | call)
    return encoded
