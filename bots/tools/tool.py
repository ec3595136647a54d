"""What every tool is made of."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from bots.chat.outbound import File
from bots.knowledge.passage import Passage
from bots.model.types import ToolSpec


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


@dataclass(frozen=True, kw_only=True)
class Result:
    text: str
    failed: bool = False
    """The model reads it as an error, and no answer can rest on it."""
    passages: tuple[Passage, ...] = ()
    item: str | None = None
    """Becomes the active one."""
    file: File | None = None

    @property
    def said(self) -> str:
        """To the model."""
        return f"Error: {self.text}" if self.failed else self.text


def failure(text: str) -> Result:
    return Result(text=text, failed=True)


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any], Awaitable[Result]]
    """Takes an instance of `arguments`."""
    has_effects: bool = False
    """It is journalled, so that a turn that is run again does not repeat it."""
    confirm: bool = False
    owner: str | None = None
    """The persona whose tools.py it is from."""

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(name=self.name, description=self.description, parameters=_schema(self.arguments))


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
