"""The Responses API: a request as its body, and its events as the chunks of a chat completion."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from bots.model.encoding import Target, adapted, echo_of, sound_arguments, tool_specs
from bots.model.errors import ModelError
from bots.model.quirks import CHAIN, PREFILL, SCHEMA, TOOLS
from bots.model.types import ChatMessage, ChatRequest, reply_limit

PATH = "responses"

_LEAST_TOKENS = 16
# Options that are sent under another name, that this API lacks, or that decide what the provider keeps.
_NOT_PASSED_ON = (
    "max_tokens", "max_completion_tokens", "reasoning_effort", "verbosity", "response_format",
    "n", "stop", "seed", "presence_penalty", "frequency_penalty", "logit_bias", "logprobs",
    "stream", "stream_options", "store", CHAIN, "conversation", "background",
)  # fmt: skip
_FINISH_REASONS = {"max_output_tokens": "length", "content_filter": "content_filter"}
_DELTAS = {
    "response.output_text.delta": "content",
    "response.refusal.delta": "content",
    "response.reasoning_text.delta": "reasoning",
    "response.reasoning_summary_text.delta": "reasoning",
    # A call is taken whole when it is done. Until then its pieces only count towards the reply's length.
    "response.function_call_arguments.delta": "reasoning",
}
# It goes into the database and into an address.
_ID = re.compile(r"\w[!-~]{0,2000}", re.ASCII)
_ENDS = ("response.completed", "response.incomplete", "response.failed")


def encode(request: ChatRequest, target: Target, *, stream: bool) -> dict[str, Any]:
    quirks = target.quirks
    body = {key: value for key, value in request.options.items() if key not in _NOT_PASSED_ON}
    plain = {"temperature": request.temperature, "top_p": request.top_p}
    body |= {key: value for key, value in plain.items() if value is not None}
    if limit := reply_limit(request):
        body["max_output_tokens"] = max(limit, _LEAST_TOKENS)
    _nest(body, "reasoning", "effort", request.options.get("reasoning_effort"))
    _nest(body, "text", "verbosity", request.options.get("verbosity"))
    if SCHEMA not in quirks:
        _nest(body, "text", "format", _format(request.response_format or request.options.get(SCHEMA)))
    if request.tools and TOOLS not in quirks:
        body |= _tools(request)
        body.setdefault("include", ["reasoning.encrypted_content"])
    else:
        quirks |= {"tool_choice", "parallel_tool_calls"}
    if stream:
        body["stream"] = True
    # This API cannot continue an assistant's turn, so a prefill is only an instruction.
    messages = adapted(request, quirks | {PREFILL}, target.prompts)
    if messages and messages[0].role == "system":
        body["instructions"] = messages.pop(0).text
    previous = request.previous
    if target.stores and previous and previous.source == target.source and not quirks & {CHAIN, TOOLS}:
        body[CHAIN], messages = previous.id, _since_last_reply(messages)
    items = [item for message in messages for item in _items(message, target)]
    body = {key: value for key, value in body.items() if key not in quirks}
    return body | {"model": target.model, "input": items, "store": target.stores}


def _nest(body: dict[str, Any], outer: str, inner: str, value: object) -> None:
    if value is not None:
        given = body.get(outer)
        body[outer] = {**(given if isinstance(given, Mapping) else {}), inner: value}


def _format(wanted: object) -> object:
    if isinstance(wanted, Mapping) and isinstance(schema := wanted.get("json_schema"), Mapping):
        # Strict schemas may have no optional properties.
        return {"type": "json_schema", "strict": False, **schema}
    return wanted


def _tools(request: ChatRequest) -> dict[str, Any]:
    specs = [{"type": "function", **spec, "strict": False} for spec in tool_specs(request)]
    if not (choice := request.tool_choice):
        return {"tools": specs}
    named = {"type": "function", "name": choice}
    return {"tools": specs, "tool_choice": choice if choice in ("auto", "none", "required") else named}


def _since_last_reply(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    last = max((index for index, message in enumerate(messages) if message.role == "assistant"), default=-1)
    return list(messages[last + 1 :])


def _items(message: ChatMessage, target: Target) -> list[Mapping[str, Any]]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": message.text}]
    calls = {
        call.id: {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": sound_arguments(call),
        }
        for call in message.tool_calls
    }
    given = echo_of(message, target).get("output", ())
    if calls and calls.keys() == {item.get("call_id") for item in given if item["type"] == "function_call"}:
        return [{**item, **calls.get(item.get("call_id"), {})} for item in given]
    parts = [{"type": "input_text", "text": message.text}] if message.text else []
    parts += (
        {"type": "input_image", "image_url": each.address, "detail": "auto"} for each in message.pictures
    )
    said = [{"type": "message", "role": message.role, "content": parts if message.pictures else message.text}]
    return [*(said if message.text or not calls else ()), *calls.values()]


class _Part(BaseModel):
    text: str | None = None
    refusal: str | None = None


class _Item(BaseModel):
    type: str
    content: list[_Part] | str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: str | dict[str, Any] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "".join(part.text or part.refusal or "" for part in self.content or ())


class _Response(BaseModel):
    id: str | None = None
    status: str | None = None
    store: bool | None = None
    output: list[dict[str, Any]] | None = None
    incomplete_details: dict[str, str | None] | None = None
    usage: dict[str, Any] | None = None


class _Event(BaseModel):
    type: str = ""
    delta: Any = None
    item: dict[str, Any] | None = None
    response: _Response | None = None


class Events:
    """Turns one response's events, or its whole body, into chunks for a ReplyReader."""

    def __init__(self) -> None:
        self.stored_id: str | None = None
        """The response's id, unless the server says that it does not keep it."""
        self.output: list[dict[str, Any]] = []
        self._gave_text = False

    def chunk(self, body: Mapping[str, Any]) -> dict[str, Any]:
        try:
            whole = {"type": _ENDS[0], "response": body}
            return self._chunk(_Event.model_validate(body if "type" in body else whole))
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise ModelError(f"The model server's reply is not a response (at {place}).") from None

    def _chunk(self, event: _Event) -> dict[str, Any]:
        response = event.response
        if response and _ID.fullmatch(response.id or "") and response.store is not False:
            self.stored_id = response.id
        if event.type in _DELTAS:
            self._gave_text |= bool(event.delta) and _DELTAS[event.type] == "content"
            return {"choices": [{"delta": {_DELTAS[event.type]: event.delta}}]}
        if event.type == "response.output_item.done" and event.item:
            return {"choices": [{"delta": self._take([event.item])}]}
        if event.type not in _ENDS or not response:
            return {}
        delta = self._take((response.output or [])[len(self.output) :])
        reason = _FINISH_REASONS.get((response.incomplete_details or {}).get("reason") or "", "error")
        is_whole = event.type == _ENDS[0] and response.status in (None, "completed")
        used = response.usage or {}
        return {
            "choices": [{"delta": delta, "finish_reason": "stop" if is_whole else reason}],
            "usage": {
                "prompt_tokens": used.get("input_tokens"),
                "completion_tokens": used.get("output_tokens"),
                "total_tokens": used.get("total_tokens"),
            },
        }

    def _take(self, done: Sequence[dict[str, Any]]) -> dict[str, Any]:
        items = [_Item.model_validate(item) for item in done]
        calls = [
            {"index": index, "id": item.call_id, "function": {"name": item.name, "arguments": item.arguments}}
            for index, item in enumerate(items, len(self.output))
            if item.type == "function_call"
        ]
        self.output += done
        text = "" if self._gave_text else "".join(item.text for item in items if item.type == "message")
        return {"content": text, "tool_calls": calls}
