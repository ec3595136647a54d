"""A typed function, read as a tool or as the writer of a reply."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args, get_type_hints

from pydantic import BaseModel, Field, create_model

from bots.tools.declaring import Asker, Conversation, ToolOptions, options_of
from bots.tools.program import Program
from bots.tools.tool import Arguments

_NAME = re.compile(r"[A-Za-z0-9_]{1,64}")
_TAKEN = re.compile(r"ask|callAvatar|createItem|updateItem|listItems|getSummary|hand_off_to_.*")
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class Unusable(Exception):
    """The text names the cause and the fix."""


@dataclass(frozen=True, kw_only=True)
class OwnFunction:
    """A function of a persona's tools.py."""

    name: str
    code: Callable[..., Any]
    program: Program
    askers: tuple[str, ...]
    """The parameters that take an Asker."""
    options: ToolOptions


@dataclass(frozen=True, kw_only=True)
class Function(OwnFunction):
    """One that is a tool, described for a model."""

    description: str
    arguments: type[BaseModel]

    def keywords(self, given: BaseModel) -> dict[str, Any]:
        fields = self.arguments.model_fields
        return {fields[field].alias or field: getattr(given, field) for field in fields}


@dataclass(frozen=True, kw_only=True)
class AskFunction(OwnFunction):
    """One that writes the persona's reply."""

    conversation: str
    """The parameter that takes the Conversation."""


def read_ask_function(name: str, code: object, program: Program) -> AskFunction:
    if not callable(code):
        raise Unusable("is not a function of this file. Define it, or take out `ask`.")
    try:
        hints, parameters = get_type_hints(code), inspect.signature(code).parameters
    except Exception as error:
        raise Unusable(f"has a signature that cannot be read ({error}). Import the types in it.") from error
    askers = tuple(key for key in parameters if Asker in (hints.get(key), *get_args(hints.get(key))))
    others = [key for key in parameters if key not in askers]
    if (
        len(others) != 1
        or hints.get(others[0], Conversation) is not Conversation
        or any(each.kind not in _BY_NAME for each in parameters.values())
    ):
        raise Unusable("must take `conversation: Conversation`, and nothing else but an `Asker`.")
    if (options := options_of(code)).confirm:
        raise Unusable("writes the reply, so it cannot wait for a button. Take out `confirm`.")
    return AskFunction(
        name=name, code=code, program=program, askers=askers, options=options, conversation=others[0]
    )


def read_function(name: str, code: object, program: Program) -> Function:
    import docstring_parser

    if not callable(code):
        raise Unusable("is not a function of this file. Define it, or take it out of `tools`.")
    if _TAKEN.fullmatch(name) or not _NAME.fullmatch(name):
        raise Unusable(
            "cannot be a tool's name. Use up to 64 of A-Z, a-z, 0-9 and _, and no built-in's name."
        )
    try:
        docstring = docstring_parser.parse(inspect.getdoc(code) or "")
        described = {parameter.arg_name: parameter.description for parameter in docstring.params}
        arguments, askers = _arguments(name, code, described)
    except Unusable:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise Unusable(
            f"has a signature with no JSON form ({cause}). Use plain types or pydantic models."
        ) from error
    description = "\n\n".join(filter(None, (docstring.short_description, docstring.long_description)))
    return Function(
        name=name,
        description=description or name.replace("_", " "),
        code=code,
        program=program,
        arguments=arguments,
        askers=askers,
        options=options_of(code),
    )


def _arguments(
    name: str, code: Callable[..., Any], described: dict[str, str | None]
) -> tuple[type[BaseModel], tuple[str, ...]]:
    hints, bare = get_type_hints(code, include_extras=True), get_type_hints(code)
    fields: dict[str, Any] = {}
    askers = []
    for number, (key, parameter) in enumerate(inspect.signature(code).parameters.items()):
        if parameter.kind not in _BY_NAME:
            raise Unusable(f"takes `{key}` by position or in bulk. Give each argument a name of its own.")
        if key not in hints:
            raise Unusable(f"has no type for `{key}`. Add one, such as `{key}: str`.")
        if Asker in (bare[key], *get_args(bare[key])):
            askers.append(key)
            continue
        if bare[key] is Conversation:
            raise Unusable("takes a Conversation, which a model cannot give. Name it under `ask` instead.")
        options: dict[str, Any] = {"description": described[key]} if described.get(key) else {}
        if parameter.default is not parameter.empty:
            options["default"] = parameter.default
        # Under an alias, since pydantic keeps names such as `schema` and `copy` for itself.
        fields[f"argument_{number}"] = (hints[key], Field(alias=key, **options))
    arguments = create_model(name, __base__=Arguments, **fields)
    arguments.model_json_schema()
    return arguments, tuple(askers)
