"""Characters that a platform's JSON can carry, and that a tokenizer, a model or a database cannot."""

from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar, cast

from storage.text import storable

T = TypeVar("T")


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
