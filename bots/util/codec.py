"""Frozen dataclasses to JSON and back, for the database."""

from functools import cache
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter

from storage.tables import Json

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # A dataclass takes no config of its own, but inherits that of a container around it.
    return TypeAdapter(tuple[kind], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


def dump(value: object) -> Json:
    kind: Any = type(value)
    dumped: Json = _adapter(kind).dump_python((value,), mode="json", exclude_defaults=True)[0]
    return dumped


def load(kind: type[T], data: Json) -> T:
    loaded: T = _adapter(kind).validate_python((data,))[0]  # type: ignore[arg-type]
    return loaded
