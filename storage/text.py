"""Text that both databases can hold."""

import re
from typing import Any

# PostgreSQL refuses NUL, and half a surrogate pair has no UTF-8. JSON from a platform can bring either.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    # Both tests are many times quicker than the pattern.
    if "\0" not in text and (text.isascii() or text.isprintable()):
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def storable_within(value: Any) -> Any:
    """The same, for every string in nested lists, tuples and dicts."""
    if isinstance(value, str):
        return storable(value)
    if not isinstance(value, (dict, tuple, list)):
        return value
    if isinstance(value, dict):
        return {storable_within(key): storable_within(each) for key, each in value.items()}
    return (tuple if isinstance(value, tuple) else list)(map(storable_within, value))
