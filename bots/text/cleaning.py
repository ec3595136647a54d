"""Characters that a platform's JSON can carry, and that a tokenizer, a database or a terminal cannot."""

import re
from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar, cast

from storage.text import storable

T = TypeVar("T")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, mark: str = "") -> str:
    """Without what could move a terminal's cursor, or turn a line round."""
    return _CONTROL.sub(mark, text)


def scrubbed(event: T) -> T:
    return cast(T, _scrubbed(event))


def _scrubbed(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, tuple):
        return tuple(map(_scrubbed, value))
    if isinstance(value, Mapping):
        return {key: _scrubbed(each) for key, each in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        fields = _scrubbed(vars(value))
        return value if fields == vars(value) else replace(value, **fields)
    return value
