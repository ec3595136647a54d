"""Reads the tool calls that a model wrote into its text, in the forms of the common model families."""

import ast
import json
import re
import secrets
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from bots.model.types import ChatRequest, ToolCall, ToolSpec

UNREAD_CALL = "malformed_function_call"
"""The finish reason of a reply whose text held a call that cannot be run."""

_MOST_CALLS = 16
# Mending takes more than linear time.
_LONGEST_MENDED = 2000
_NAME_KEYS = ("name", "tool_name", "tool", "function", "action")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "action_input", "tool_input")
_NAME_KEY = re.compile(rf"[\"'](?:{'|'.join(_NAME_KEYS)})[\"'] ?:")
_ARGUMENT_KEY = re.compile(rf"[\"'](?:{'|'.join(_ARGUMENT_KEYS)})[\"'] ?:")
_OTHER_KEYS = ("type", "id", "index", "tool_call_id")
_PYTHON = re.compile(r"\s*+\[?[A-Za-z_][\w.]*+\(")
_FUNCTION = re.compile(r"<(?:｜DSML｜)?(?:function=|(?:function|invoke) name=)\"?([\w.-]+)\"?>")
_PARAMETER = re.compile(
    r"<(?:｜DSML｜)?parameter(?:=| name=)\"?([\w-]+)\"?(?: \w+=\"\w+\")?>"
    r"|<arg_key>([\w-]+)</arg_key>\s*<arg_value>"
)
_VALUE_END = re.compile(r"</(?:｜DSML｜)?(?:parameter|arg_value|function|invoke)>")
# What stands around the name that comes before a call's arguments.
_FILLER = re.compile(r"<[^<>]*>|\[CALL_ID\]\w+|\[[A-Z_]+\]|```\w*|:\d+")

_Call = tuple[str, Any]


def is_call(data: str, tools: Collection[str]) -> bool:
    """Whether brackets that stand in prose, with no tag around them, are a call, be it a broken one."""
    if _PYTHON.match(data):
        return True
    try:
        value = json.loads(data)
        return bool(_named(value, bare=True)) or any(value == {"name": name} for name in tools)
    except (ValueError, RecursionError):
        return bool(_NAME_KEY.search(data) and _ARGUMENT_KEY.search(data))


def runnable(written: Sequence[str], request: ChatRequest) -> tuple[ToolCall, ...]:
    """As if the server had parsed them: a wrong name or argument is the toolbox's to tell the model of."""
    if not (written and request.tools) or request.tool_choice == "none":
        return ()
    # A call that is copied from a member, a document or a tool's result is a quotation.
    given = "".join("".join(each.text.split()) for each in request.messages if each.role != "assistant")
    found: list[tuple[str, str]] = []
    for text in written[:_MOST_CALLS]:
        if "".join(text.split()) not in given:
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                found += [_encoded(*call) for call in _read(text, request.tools)]
    return tuple(
        ToolCall(id=secrets.token_hex(5)[:9], name=name, arguments=arguments)
        for name, arguments in list(dict.fromkeys(found))[:_MOST_CALLS]
    )


def _encoded(name: str, arguments: Any) -> tuple[str, str]:
    name = name.rpartition(".")[2]  # functions.search
    arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    if not (re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) and isinstance(arguments, dict)):
        raise ValueError("It is no call.")
    return name, json.dumps(arguments, allow_nan=False)


def _read(text: str, tools: Sequence[ToolSpec]) -> Iterator[_Call]:
    text = text.strip()
    if _PYTHON.match(text):
        yield from _python_calls(text)
    elif text.startswith("<") and len(parts := _FUNCTION.split(text)) > 1:
        for name, body in zip(parts[1::2], parts[2::2], strict=True):
            is_json = body.lstrip().startswith("{")
            yield name, _json_at(body, body.index("{"))[0] if is_json else _tagged(name, body, tools)
    elif glm := re.match(r"([\w.-]++)\s*+(?=<arg_key>|\Z)", text):
        yield glm[1], _tagged(glm[1], text, tools)
    else:
        yield from _json_calls(re.sub(r'<\|"\|>|<escape>', '"', text))


def _json_calls(text: str) -> Iterator[_Call]:
    """Each object names its tool, or follows the name."""
    at = 0
    for _ in range(_MOST_CALLS):
        if (start := text.find("{", at)) < 0:
            return
        names = re.findall(r"\w[\w.-]*", _FILLER.sub(" ", text[at:start]))
        value, at = _json_at(text, start)
        yield from [(names[-1], value)] if names else _named(value, bare=False)


def _json_at(text: str, start: int) -> tuple[Any, int]:
    import json_repair

    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    except ValueError:
        # Quotes and commas are mended. What was cut off is not guessed at.
        rest = text[start : text.rfind("}") + 1]
        if len(rest) > _LONGEST_MENDED or rest.count("{") != rest.count("}") or not rest:
            raise
        return json_repair.loads(rest), len(text)


def _named(value: Any, *, bare: bool) -> list[_Call]:
    """`bare`: no tag says that it is a call, so it must have a call's keys and no others."""
    if isinstance(value, list):
        return [call for each in value for call in _named(each, bare=bare)]
    if not isinstance(value, dict):
        return []
    for wrapper in ("tool_calls", "tool_call", "function_call", "function"):
        if isinstance(value.get(wrapper), dict | list):
            return _named(value[wrapper], bare=bare)
    name = next((value[key] for key in _NAME_KEYS if key in value), None)
    arguments = [value[key] for key in _ARGUMENT_KEYS if key in value]
    is_data = not arguments or value.keys() - {*_NAME_KEYS, *_ARGUMENT_KEYS, *_OTHER_KEYS}
    if not isinstance(name, str) or (bare and is_data):
        return []
    return [(name, arguments[0] or {} if arguments else {})]


def _tagged(name: str, body: str, tools: Sequence[ToolSpec]) -> dict[str, Any]:
    """Tags give every value as text, so the tool's schema says which are numbers or lists."""
    schemas: dict[str, Any] = next(
        (tool.parameters.get("properties", {}) for tool in tools if tool.name == name), {}
    )
    parts, arguments = _PARAMETER.split(body), dict[str, Any]()
    for first, second, rest in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        key, value = first or second, _VALUE_END.split(rest)[0].strip()
        arguments[key] = value
        if not _takes_text(schemas.get(key)):
            with suppress(ValueError):
                arguments[key] = json.loads(value.lower() if value in ("True", "False") else value)
    return arguments


def _takes_text(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return True
    return "string" in schema.get("type", ()) or any(map(_takes_text, schema.get("anyOf", ())))


def _python_calls(text: str) -> Iterator[_Call]:
    """Parsed, never run: only literals are taken."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text, mode="eval").body
    for call in tree.elts if isinstance(tree, ast.List) else [tree]:
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "print" and call.args:
            call = call.args[0]
        if not isinstance(call, ast.Call) or call.args:
            raise ValueError("Its arguments have no names.")
        yield ast.unparse(call.func), {each.arg: ast.literal_eval(each.value) for each in call.keywords}
