"""Field types that persona files and settings share.

A validator's error is two sentences on two lines: what is wrong with the value, then the fix.
"""

from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

import regex
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")

PATTERN_FLAGS = regex.IGNORECASE
_MAX_PATTERN_SIZE = 100_000
_PATTERN_TOKEN = regex.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]|\{(\d+)(?:,\d*)?\}|.", regex.DOTALL)


class Section(BaseModel):
    """A mapping in a YAML file. The loader warns of unknown keys; here they are ignored."""

    model_config = ConfigDict(
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | dict) else value


def _one_id(value: str) -> str:
    if mention := regex.fullmatch(r"<(?:@[&!]?|#|!subteam\^)(\w+)(?:\|[^>]*)?>", value.strip()):
        return mention[1]
    if regex.search(r"[,;\[\]]", value):
        raise ValueError("is a list written as one piece of text.\nWrite [A, B], with no quotes around it.")
    if regex.fullmatch(r"\d\.\d+e\+?\d+", value, regex.IGNORECASE):
        raise ValueError("is an id that a spreadsheet has rounded.\nCopy the id again, with all its digits.")
    return _not_blank(value).strip()


def _not_blank(value: str) -> str:
    if not value.strip():
        raise ValueError("is empty.\nFill it in, or remove it.")
    return value


def _unrolled_size(pattern: str) -> int:
    """The regex module unrolls counted repeats while compiling, where no timeout applies."""
    groups, last = [0], 0
    for token in _PATTERN_TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
        elif token[1]:
            repeated = last * max(1, int(token[1][:12]))
            groups[-1] += repeated - last
            last = repeated
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


def valid_pattern(value: str) -> str:
    if "\b" in value:
        raise ValueError("has \\b in double quotes, where it means a backspace.\nUse 'single quotes'.")
    if _unrolled_size(value) > _MAX_PATTERN_SIZE:
        raise ValueError("repeats too much.\nUse smaller counts in {…}, or + instead.")
    try:
        regex.compile(value, PATTERN_FLAGS)
    # Besides its own error, the regex module lets several built-in ones out of its parser.
    except Exception as error:
        raise ValueError(
            f"is not a valid regular expression: {error}.\n"
            "Put a backslash before any of ( ) [ ] * + ? that stands for itself."
        ) from None
    return value


def _web_address(value: str) -> str:
    value = value.strip()
    try:
        parts = urlsplit(value)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or regex.search(r"\s", value):
        raise ValueError("is not a web address.\nWrite it in full, from https:// on, with no spaces.")
    return value


OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
Id = Annotated[str, Field(min_length=1), AfterValidator(_one_id)]
Text = Annotated[str, AfterValidator(_not_blank)]
Stripped = Annotated[str, AfterValidator(lambda value: value.strip())]
Pattern = Annotated[str, AfterValidator(valid_pattern)]
WebAddress = Annotated[str, AfterValidator(_web_address)]


class Staff(Section):
    """Who is called when a person is needed."""

    channel: Id | None = None
    """Where alerts, drafts and escalations go."""
    notify: OneOrMore[Id] = ()
    """The roles, groups or users to notify. Nobody else can ever be notified."""
