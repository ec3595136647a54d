"""Text that both databases can hold."""

import re
from typing import Any

# PostgreSQL refuses NUL, and half a surrogate pair has no UTF-8. JSON from a platform can bring either.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    if text.isascii() and "\0" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def storable_within(value: Any) -> Any:
    """The same, for every string in nested lists, tuples and dicts."""
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {storable_within(key): storable_within(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return tuple(map(storable_within, value))
    if isinstance(value, list):
        return list(map(storable_within, value))
    return value
