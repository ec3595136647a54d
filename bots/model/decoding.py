"""A reply, put together from stream chunks or read from one body."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from bots.model.errors import ModelError
from bots.model.tokens import estimate_request, estimate_tokens
from bots.model.types import ChatMessage, ChatRequest, Choice, ToolCall, Usage, reply_limit
from bots.model.visible import VisibleText
from bots.model.written_calls import UNREAD_CALL

# A server may ignore the limit. No reply within it comes near these lengths, in characters.
_LONGEST_TOKEN, _LONGEST_SHORT_REPLY, _LONGEST_UNLIMITED_REPLY = 8, 32_000, 500_000


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _Call(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    extra_content: dict[str, Any] | None = None


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None


class _Delta(BaseModel):
    role: str | None = None
    name: str | None = None
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None
    reasoning_details: Any = None
    tool_calls: list[_Call] | None = None
    function_call: _Function | None = None


class _Choice(BaseModel):
    index: int | None = None
    delta: _Delta | None = None
    message: _Delta | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None


@dataclass(kw_only=True)
class _OpenCall:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra_content: Mapping[str, Any] | None = None


class _OpenChoice:
    def __init__(self, visible: VisibleText, room: float) -> None:
        self.room = room
        """How many more characters are read."""
        self.has_thought = False
        self.reasoning: list[str] = []
        self.details: list[dict[str, Any]] = []
        self.visible = visible
        self.finish_reason: str | None = None
        self.written: list[str] = []
        self._role = "assistant"
        self._name: str | None = None
        self._calls: list[_OpenCall] = []

    def add(self, delta: _Delta) -> str:
        self._role, self._name = delta.role or self._role, delta.name or self._name
        # llama-cpp-python sends each call in both forms.
        older = [_Call(index=0, function=delta.function_call)] if delta.function_call else []
        for call in delta.tool_calls or older:
            self._add_call(call)
        content = delta.content
        if isinstance(content, list):
            content = "".join(part.text or "" for part in content if part.type == "text")
        whole = _storable(content or delta.refusal or "")
        text = whole[: max(int(self.room), 0)]
        self.room -= len(whole)
        self.written += filter(None, [text])
        self._add_reasoning(delta)
        return self.visible.feed(text)

    def close(self, *, cut: bool) -> Choice:
        calls = tuple(
            ToolCall(
                id=call.id or secrets.token_hex(5)[:9],  # Mistral takes ids of nine characters only.
                name=call.name,
                arguments=call.arguments.strip() or "{}",
                extra_content=call.extra_content,
            )
            for call in self._calls
            if call.name and self.finish_reason != "length" and (not cut or _is_json(call.arguments))
        )
        if self.visible.wrote_call and not calls and self.finish_reason != "length":
            calls = self.visible.calls()
            self.finish_reason = self.finish_reason if calls or cut else UNREAD_CALL
        text = self.visible.text or None
        message = ChatMessage(role=self._role, name=self._name, content=text, tool_calls=calls)
        return Choice(message=message, finish_reason=self.finish_reason)

    def _add_reasoning(self, delta: _Delta) -> None:
        if thought := str(delta.reasoning or delta.reasoning_content or ""):
            self.has_thought = True
            self.written.append(thought)
            self.room -= len(thought) / 4  # It is not posted, so it may be longer.
        if delta.reasoning_content and isinstance(delta.reasoning_content, str):
            self.reasoning.append(delta.reasoning_content)
        if isinstance(delta.reasoning_details, list):
            self.details += (each for each in delta.reasoning_details if isinstance(each, dict))

    def _add_call(self, piece: _Call) -> None:
        function = piece.function or _Function()
        call = next((call for call in reversed(self._calls) if piece.index in (None, call.index)), None)
        if call is None or _starts_another(call, piece):
            call = _OpenCall(index=piece.index)
            self._calls.append(call)
        arguments = function.arguments
        arguments = json.dumps(arguments) if isinstance(arguments, dict) else _storable(arguments or "")
        call.id, call.name = call.id or piece.id or "", call.name or function.name or ""
        call.arguments += arguments
        call.extra_content = piece.extra_content or call.extra_content
        self.written.append(arguments)
        self.room -= len(arguments)


_UNSEEN_TOKENS = 100
# By a filter, a full context (Mistral), a lack of capacity (DeepSeek) or a shutdown (vLLM).
_STOPPED = ("error", "content_filter", "model_length", "insufficient_system_resource", "abort")


class ReplyReader:
    """Puts a reply together from a server's chunks."""

    def __init__(self, request: ChatRequest, *, expect_bare_reasoning: bool = False) -> None:
        self._request = request
        self._expect_bare_reasoning = expect_bare_reasoning
        self._first = self._new_choice()
        self._choices = {0: self._first}
        self._usage = _Usage()
        self._ended = False

    @property
    def cut(self) -> bool:
        reason = self._first.finish_reason
        return reason in _STOPPED or not (reason or self._ended)

    @property
    def saw_bare_reasoning(self) -> bool:
        return self._first.visible.saw_bare_reasoning

    @property
    def is_overlong(self) -> bool:
        """The server has gone far past the request's limit, and nothing more should be read."""
        return any(choice.room < 0 for choice in self._choices.values())

    @property
    def has_thought(self) -> bool:
        """In a field of its own, between tags, or where only the count of tokens shows it."""
        if self._first.has_thought or self._first.visible.saw_reasoning:
            return True
        return self.usage().completion_tokens > _UNSEEN_TOKENS + 3 * self._written_tokens

    @property
    def is_empty(self) -> bool:
        return not any(any(choice.written) for choice in self._choices.values())

    @property
    def _written_tokens(self) -> int:
        return sum(estimate_tokens("".join(choice.written)) for choice in self._choices.values())

    def reasoning(self) -> dict[str, Any]:
        """The fields that DeepSeek and OpenRouter want back with a tool's result."""
        fields = {
            "reasoning_content": "".join(self._first.reasoning),
            "reasoning_details": _joined(self._first.details),
        }
        return {name: value for name, value in fields.items() if value}

    def feed(self, body: Mapping[str, Any] | None) -> str:
        """Takes a chunk, a whole reply, or None for the end mark. Returns the first choice's new text."""
        if body is None:
            self._ended = True
            return ""
        try:
            chunk = _Chunk.model_validate(body)
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise ModelError(f"The model server's reply is not a chat completion (at {place}).") from None
        self._usage = chunk.usage or self._usage
        shown = ""
        for position, piece in enumerate(chunk.choices or ()):
            index = position if piece.index is None else piece.index
            if index not in self._choices:
                self._choices[index] = self._new_choice()
            choice = self._choices[index]
            delta = piece.delta or piece.message
            text = choice.add(delta) if delta else ""
            shown += text if index == 0 else ""
            choice.finish_reason = (
                "length" if choice.room < 0 else piece.finish_reason or choice.finish_reason
            )
        return shown

    def finish(self) -> str:
        """The first choice's text that was still held back."""
        rests = [
            choice.visible.finish(whole=not self.cut and choice.finish_reason != "length")
            for choice in self._choices.values()
        ]
        return rests[0]

    def choices(self) -> tuple[Choice, ...]:
        return tuple(self._choices[index].close(cut=self.cut) for index in sorted(self._choices))

    def usage(self) -> Usage:
        prompt, completion = self._usage.prompt_tokens, self._usage.completion_tokens
        if prompt and self._usage.total_tokens:  # Gemini counts thinking in the total alone.
            completion = max(completion or 0, self._usage.total_tokens - prompt)
        if prompt and completion:
            return Usage(prompt_tokens=prompt, completion_tokens=completion)
        return Usage(
            prompt_tokens=prompt or estimate_request(self._request),
            completion_tokens=completion or self._written_tokens,
            estimated=True,
        )

    def _new_choice(self) -> _OpenChoice:
        limit = reply_limit(self._request)
        room = max(_LONGEST_TOKEN * limit, _LONGEST_SHORT_REPLY) if limit else _LONGEST_UNLIMITED_REPLY
        return _OpenChoice(
            VisibleText(self._request, expect_bare_reasoning=self._expect_bare_reasoning), room
        )


def _joined(details: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A stream brings a block of reasoning in pieces, and its signature with the last."""
    blocks = []
    for (kind, _), run in groupby(details, key=lambda piece: (piece.get("type"), piece.get("index"))):
        pieces, field = list(run), str(kind).removeprefix("reasoning.")
        if field in ("text", "summary"):
            text = "".join(str(piece.get(field) or "") for piece in pieces)
            given = {key: value for piece in pieces for key, value in piece.items() if value}
            pieces = [pieces[0] | given | {field: text}]
        blocks += pieces
    return blocks


def _starts_another(call: _OpenCall, piece: _Call) -> bool:
    """Gemini gives its calls no index, or all the same; others repeat the id and name in every piece."""
    if not (call.name and piece.function and piece.function.name):
        return False
    if piece.function.name != call.name or (piece.id and piece.id != call.id and not call.arguments):
        return True
    repeated = piece.id == call.id or (not piece.id and not str(piece.function.arguments or "").strip())
    return not repeated and _is_json(call.arguments)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _storable(text: str) -> str:
    """JSON can carry NUL and half a surrogate pair; databases and platforms cannot."""
    return text.encode(errors="ignore").decode().replace("\0", "")
