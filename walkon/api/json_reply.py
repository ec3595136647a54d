"""The Python API: a persona's reply as JSON."""

from collections.abc import Mapping
from typing import Any

from jsonschema import SchemaError
from pydantic import BaseModel, ValidationError

from bots.knowledge.search.packing import numbered
from bots.memory.prompt import compose
from bots.model.errors import BadJson, ContextOverflow, Rejected
from bots.model.structured import ask_json
from bots.model.tokens import estimate_tokens
from bots.model.types import ChatRequest, reply_limit
from bots.tools.tool import as_json
from bots.turn.agent.prompting import SHRINKING, as_line
from bots.turn.agent.retrieving import passages_to_send, retrieve
from bots.turn.turn import Turn

Schema = Mapping[str, Any] | type[BaseModel]

_REPLY_TOKENS = 2000
_INSTRUCTION_TOKENS = 40


def json_schema(schema: Schema | None) -> dict[str, Any]:
    if schema is None or isinstance(schema, Mapping):
        return dict(schema or {})
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        return schema.model_json_schema()
    raise TypeError("`schema` is a JSON Schema, as a dictionary, or a pydantic model.")


def container_of(schema: Schema | None, kind: str, key: str) -> dict[str, Any]:
    """References count from the root, so the element's definitions move there."""
    element = json_schema(schema)
    definitions: dict[str, Any] = {
        name: element.pop(name) for name in ("$schema", "$defs", "definitions") if name in element
    }
    return {"type": kind, **({key: element} if element else {}), **definitions}


def typed(value: object, schema: Schema | None) -> Any:
    if not isinstance(schema, type):
        return value
    try:
        return schema.model_validate_json(as_json(value))
    except ValidationError as error:
        raise BadJson(f"The reply is no valid {schema.__name__}: {error.errors()[0]['msg']}.") from error


async def reply_as_json(turn: Turn, schema: dict[str, Any]) -> Any:
    persona, model = turn.speaker, turn.model(turn.speaker)
    if model is None:
        raise Rejected(0, "JSON needs a model. Set `model` in walkon.yaml, or pass it to walkon.load().")
    await turn.snapshot.models.learn_contexts()
    passages = passages_to_send(turn, persona, await retrieve(turn, persona, thorough=False))
    own_limit = reply_limit(ChatRequest(messages=(), options=persona.options))
    reserved = _INSTRUCTION_TOKENS + estimate_tokens(as_json(schema))
    for share in SHRINKING:
        prompt = compose(
            persona=persona,
            instructions=[turn.phrasebook.tool_prompts.json_passages_prompt] if passages else [],
            facts=(),
            passages=numbered(passages),
            summary=turn.conversation.summary,
            history=[as_line(line) for line in turn.history],
            message=as_line(turn.line("user", turn.text)),
            context_tokens=max(int(model.context_tokens * share) - reserved, 0),
            reply_tokens=own_limit or _REPLY_TOKENS,
            prompts=turn.phrasebook.memory_prompts,
        )
        # A chat's long paste is cut in the middle. Data drawn from part of a text would pass for all of it.
        if turn.text.strip() not in prompt.messages[-1].text:
            break
        max_tokens = None if prompt.reply_tokens == own_limit else prompt.reply_tokens
        request = ChatRequest(messages=prompt.messages, options=persona.options, max_tokens=max_tokens)
        try:
            return await ask_json(model, request, schema or None, turn.phrasebook.model_prompts)
        except ContextOverflow:
            continue
        except SchemaError as error:
            raise ValueError(f"`schema` is not a valid JSON Schema: {error.message}.") from error
    raise Rejected(0, "The prompt does not fit the model's context. Shorten it, or check `context_tokens`.")
