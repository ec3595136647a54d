"""Filling in built-in lines."""

import re

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def fill(template: str, **values: object) -> str:
    """In one pass, so that braces in a value, or stray ones in an admin's text, stay as they are."""
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)
