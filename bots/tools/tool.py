"""What every tool is made of."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol, Self

from pydantic import BaseModel, ConfigDict
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from bots.chat.outbound import File
from bots.knowledge.passage import Passage
from bots.model.types import ToolSpec


class Arguments(BaseModel):
    """The base of a tool's arguments, where a pydantic model describes them."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


@dataclass(frozen=True, kw_only=True)
class Result:
    """What a call of a tool gave."""

    text: str
    failed: bool = False
    """The model reads it as an error, and no answer can rest on it."""
    passages: tuple[Passage, ...] = ()
    item: str | None = None
    """Becomes the active one."""
    file: File | None = None
    ends: bool = False
    """The model's work is over, and it is not asked again."""

    @property
    def said(self) -> str:
        """To the model."""
        return f"Error: {self.text}" if self.failed else self.text


def failure(text: str) -> Result:
    return Result(text=text, failed=True)


@dataclass(frozen=True, kw_only=True)
class Tool:
    """A JSON Schema, and a way to call it."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    read: Callable[[str], Any]
    """Checks arguments that are written as JSON, and makes of them what `run` takes."""
    run: Callable[[Any], Awaitable[Result]]
    has_effects: bool = False
    """It is journalled, so that a turn that is run again does not repeat it."""
    confirm: bool = False
    may_end: bool = False
    """It hands the work to someone else. It is not counted, and may be called only once."""
    owner: str | None = None
    """The persona whose tools.py it is from."""

    @classmethod
    def taking(cls, arguments: type[BaseModel], **fields: Any) -> Self:
        """One whose `run` takes an instance of a pydantic model."""
        return cls(parameters=_schema(arguments), read=arguments.model_validate_json, **fields)

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(name=self.name, description=self.description, parameters=self.parameters)


class Toolset(Protocol):
    """Tools from one place. They can be called for as long as it is open."""

    def __call__(self) -> AbstractAsyncContextManager[Sequence[Tool]]: ...


def toolset_of(tools: Sequence[Tool]) -> Toolset:
    """For tools that hold nothing open."""
    return lambda: nullcontext(tools)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def spelled_out(name: str, arguments: Mapping[str, object]) -> str:
    """For a member, with every character visible."""
    text = f"{name}({', '.join(f'{key}={as_json(value)}' for key, value in arguments.items())})"
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


@lru_cache
def _schema(arguments: type[BaseModel]) -> Mapping[str, Any]:
    schema = arguments.model_json_schema(schema_generator=_PlainSchema)
    schema.pop("title", None)
    return schema


class _PlainSchema(GenerateJsonSchema):
    """Titles only cost tokens, and several servers' templates fail on `anyOf` with null."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        inner = schema["schema"]
        if inner["type"] == "nullable" and schema.get("default") is None:
            return self.generate_inner(inner["schema"])
        return super().default_schema(schema)
