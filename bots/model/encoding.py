"""A request as the body that one server takes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bots.model.messages import tool_names, with_instruction, without_system_role, without_tools
from bots.model.quirks import MESSAGE_NAMES, PREFILL, SYSTEM_ROLE
from bots.model.types import ChatMessage, ChatRequest, ToolCall
from bots.text.formatting import fill
from bots.wording.prompts import ModelPrompts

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


def encode(
    request: ChatRequest, *, model: str, stream: bool, quirks: frozenset[str], prompts: ModelPrompts
) -> dict[str, Any]:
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
    messages = _adapted(request, quirks, prompts)
    encoded = _function_messages(messages) if request.as_functions else list(map(_message, messages))
    return body | {"model": model, "messages": encoded}


def _adapted(request: ChatRequest, quirks: frozenset[str], prompts: ModelPrompts) -> list[ChatMessage]:
    messages = list(request.messages)
    if "tools" in quirks:
        messages = without_tools(messages, prompts)
    if prefill := request.prefill.strip():
        # A server that cannot continue a last assistant turn seldom says so, so both ways go together.
        messages = with_instruction(messages, fill(prompts.prefill, prefill=prefill))
        if PREFILL not in quirks:
            messages.append(ChatMessage(role="assistant", content=prefill))
    if MESSAGE_NAMES in quirks:
        messages = [replace(message, name=None) for message in messages]
    return without_system_role(messages) if SYSTEM_ROLE in quirks else messages


def _specs(request: ChatRequest) -> list[dict[str, Any]]:
    return [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in request.tools]


def _tools(request: ChatRequest) -> dict[str, Any]:
    fields: dict[str, Any] = {"tools": [{"type": "function", "function": spec} for spec in _specs(request)]}
    if choice := request.tool_choice:
        named = {"type": "function", "function": {"name": choice}}
        fields["tool_choice"] = choice if choice in ("auto", "none", "required") else named
    return fields


def _functions(request: ChatRequest) -> dict[str, Any]:
    fields: dict[str, Any] = {"functions": _specs(request)}
    if (choice := request.tool_choice) and choice != "required":  # The older form cannot say that.
        fields["function_call"] = choice if choice in ("auto", "none") else {"name": choice}
    return fields


def _message(message: ChatMessage) -> dict[str, Any]:
    optional = {
        "name": message.name,
        "tool_call_id": message.tool_call_id,
        "tool_calls": [_call(call) for call in message.tool_calls],
    }
    # Several servers refuse a null content, even beside tool calls.
    return {"role": message.role, "content": message.text} | {k: v for k, v in optional.items() if v}


def _call(call: ToolCall) -> dict[str, Any]:
    extra = {"extra_content": call.extra_content} if call.extra_content else {}
    return {"id": call.id, "type": "function", "function": _function(call), **extra}


def _function(call: ToolCall) -> dict[str, str]:
    try:
        json.loads(call.arguments)
    except ValueError:
        # Servers parse earlier calls for their template, and fail on a model's own slip.
        return {"name": call.name, "arguments": "{}"}
    return {"name": call.name, "arguments": call.arguments}


def _function_messages(messages: Sequence[ChatMessage]) -> list[dict[str, Any]]:
    names = tool_names(messages)
    encoded = []
    for message in messages:
        if message.role == "tool":
            message = ChatMessage(role="function", name=names.get(message.tool_call_id), content=message.text)
        call = {"function_call": _function(message.tool_calls[0])} if message.tool_calls else {}
        encoded.append(_message(replace(message, tool_calls=())) | call)
    return encoded
