"""What every tool is made of."""

import json
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from bots.chat.outbound import File
from bots.knowledge.passage import Passage
from bots.model.tokens import clip
from bots.model.types import ToolSpec
from bots.text.secrets import MASK, mask
from storage.text import storable

_RESULT_TOKENS = 2000
# Masked before the final cut, which could otherwise leave half a secret that no longer looks like one.
_MASKED_CHARACTERS = 32_000
# A shorter value is a setting such as a port, and would blank out ordinary words. An error can spare those.
_SHORTEST_IN_RESULTS, _SHORTEST_IN_ERRORS = 8, 3
_SUFFIXES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpg", b"GIF87a": "gif", b"GIF89a": "gif"}


class BadArguments(Exception):
    """Arguments break a tool's schema."""

    def __init__(self, faults: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self.faults = faults
        """Where each is, and what is wrong there."""


class Arguments(BaseModel):
    """The base of a tool's arguments, where a pydantic model describes them."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


@dataclass(frozen=True, kw_only=True)
class Result:
    """What a call of a tool gave."""

    text: str
    failed: bool = False
    """The model reads it as an error, and no answer can rest on it."""
    may_have_acted: bool = False
    """It was sent and got no answer, so the tool is not called again in this turn."""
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
    title: str = ""
    """What members and traces call it, if not by its name."""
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
    """The persona whose `tools` gives it, unless it is built in."""
    is_remote: bool = False
    """Its description and its results are written by an MCP server."""

    @classmethod
    def taking(cls, arguments: type[BaseModel], **fields: Any) -> Self:
        """One whose `run` takes an instance of a pydantic model."""
        return cls(parameters=_schema(arguments), read=arguments.model_validate_json, **fields)

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(name=self.name, description=self.description, parameters=self.parameters)


def picture_suffix(content: bytes) -> str | None:
    """None unless it is a picture of a kind that chats show."""
    if content[:4] + content[8:12] == b"RIFFWEBP":
        return "webp"
    return next((suffix for start, suffix in _SUFFIXES.items() if content.startswith(start)), None)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def spelled_out(name: str, arguments: Mapping[str, object]) -> str:
    """For a member, with every character visible."""
    text = f"{name}({', '.join(f'{key}={as_json(value)}' for key, value in arguments.items())})"
    return printable(text)


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def for_model(text: str, secrets: Iterable[str], *, failed: bool = False) -> str:
    """What a tool gave, masked and cut. `secrets`: the keys that the tool is known to have."""
    text = (error_without if failed else result_without)(storable(text[:_MASKED_CHARACTERS]), secrets)
    return clip(mask(text).text, _RESULT_TOKENS) or '""'


def result_without(text: str, secrets: Iterable[str]) -> str:
    return _without(text, [each for each in secrets if len(each) >= _SHORTEST_IN_RESULTS])


def error_without(text: str, secrets: Iterable[str]) -> str:
    return _without(text, [each for each in secrets if len(each) >= _SHORTEST_IN_ERRORS])


def _without(text: str, secrets: Sequence[str]) -> str:
    """Also as they are written in an address, in JSON or by Python."""
    forms = {
        form
        for each in map(storable, secrets)
        for form in (each, quote(each), quote(each, safe=""), json.dumps(each)[1:-1], repr(each)[1:-1])
    }
    return (
        re.sub("|".join(map(re.escape, sorted(forms, key=len, reverse=True))), MASK, text) if forms else text
    )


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
