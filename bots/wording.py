"""Filling in built-in lines, and fitting a member's words into them."""

import re

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_MARKUP = re.compile(r"[\\`*_~|\[\]<>]")


def fill(template: str, **values: object) -> str:
    """In one pass, so that braces in a value, or stray ones in an admin's text, stay as they are."""
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)


def escaped(text: str) -> str:
    """Someone's text, where it cannot pass for a link or for part of ours."""
    return _MARKUP.sub(r"\\\g<0>", text)


def shorten(text: str, width: int) -> str:
    """To one line. Unlike textwrap.shorten, it keeps something of a text without spaces."""
    line = " ".join(text.split())
    if len(line) <= width:
        return line
    last_space = line.rfind(" ", width // 2, width)
    return line[: last_space if last_space > 0 else width - 1] + "…"
