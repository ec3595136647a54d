"""Getting JSON out of a model, whether or not its server can enforce it."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import json_repair
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry

from bots.model.chat import ChatModel
from bots.model.errors import BadJson
from bots.model.messages import with_instruction
from bots.model.tokens import clip
from bots.model.types import ChatMessage, ChatReply, ChatRequest
from bots.text.formatting import fill
from bots.wording.prompts import ModelPrompts

_FENCE = re.compile(r"```(?:json)?\s*\n(.*?)\n\s*```", re.DOTALL | re.IGNORECASE)
_ECHOED_TOKENS = 400


async def ask_json(
    model: ChatModel,
    request: ChatRequest,
    schema: Mapping[str, Any] | None = None,
    prompts: ModelPrompts | None = None,
) -> Any:
    """Any JSON value, or one that is valid under the schema. The model is corrected once."""
    prompts = prompts or ModelPrompts()
    if schema is None:
        # No `json_object` here: it would rule out a list.
        instruction, response_format = prompts.json, request.response_format
    else:
        validator_for(schema, Draft202012Validator).check_schema(dict(schema))
        instruction = fill(prompts.json_schema, schema=json.dumps(dict(schema), ensure_ascii=False))
        response_format = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        if schema.get("type", "object") != "object":  # OpenAI enforces objects only.
            response_format = None
    messages = with_instruction(request.messages, instruction)
    request = replace(request, messages=messages, response_format=response_format)
    reply = await model.complete(request)
    try:
        return _checked(reply, schema)
    except _Unusable as problem:
        correction = [
            ChatMessage(role="assistant", content=clip(reply.text, _ECHOED_TOKENS)),
            ChatMessage(role="user", content=fill(prompts.json_correction, problem=problem.details)),
        ]
    reply = await model.complete(replace(request, messages=[*messages, *correction]))
    try:
        return _checked(reply, schema)
    except _Unusable as problem:
        raise BadJson(f"The reply of {reply.model} cannot be used: {problem}.") from None


class _Unusable(Exception):
    def __init__(self, problem: str, details: str = "") -> None:
        super().__init__(problem)
        self.details = details or problem
        """For the model only, since it may quote the reply."""


def _checked(reply: ChatReply, schema: Mapping[str, Any] | None) -> Any:
    value = _parse(reply)
    if schema is not None:
        # An empty registry keeps a $ref from being fetched.
        validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
        if error := best_match(validator.iter_errors(value)):
            problem = f"{error.json_path} breaks the schema's `{error.validator}`"
            raise _Unusable(problem, f"at {error.json_path}, {clip(error.message, _ECHOED_TOKENS)}")
    return value


def _parse(reply: ChatReply) -> Any:
    for text in (reply.text, *_FENCE.findall(reply.text)):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            continue
    # Repairing this would pass off part of an answer as all of it.
    if reply.cut or reply.finish_reason == "length":
        raise _Unusable("it is too long for `max_tokens`, and was cut off")
    try:
        value = json_repair.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not value or not isinstance(value, dict | list):
        raise _Unusable("it is not JSON")
    return value
