"""Filling in built-in lines, and Markdown that reads the same on every platform."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))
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


def plain(text: str, width: int = 120) -> str:
    """Someone's text on one line, where it cannot pass for a link or for part of ours."""
    return escaped(shorten(text, width))


def code(text: str) -> str:
    return f"`{shorten(text.replace('`', ''), 80) or ' '}`"


def fenced(text: str, language: str = "") -> str:
    safe = text.rstrip().replace("```", "`\u200b``")
    return f"```{language}\n{safe}\n```"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Few platforms draw tables. The first column is set to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (" ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for first, *rest in rows)
    return fenced("\n".join(lines))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def money(amount: float) -> str:
    return f"{amount:.4f}" if 0 < amount < 0.1 else f"{amount:,.2f}"


def duration(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= (length if unit == "minute" else 2 * length):
            return count(round(seconds / length), unit)
    return "under a minute"


def moment(at: float) -> str:
    when = datetime.fromtimestamp(at, UTC)
    return f"{when.day} {when:%b %Y, %H:%M} UTC"
