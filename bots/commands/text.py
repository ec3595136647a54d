"""Markdown that reads the same on every platform."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from bots.wording import escaped

_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60))


def clipped(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def plain(text: str, width: int = 120) -> str:
    """Someone's text on one line, where it cannot pass for a link or for part of ours."""
    return escaped(clipped(text, width))


def code(text: str) -> str:
    return f"`{clipped(text.replace('`', ''), 80) or ' '}`"


def fenced(text: str, language: str = "") -> str:
    safe = text.rstrip().replace("```", "`\u200b``")
    return f"```{language}\n{safe}\n```"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def table(rows: Sequence[Sequence[str]]) -> str:
    """Neither platform draws tables. The first column is set to the left, the others to the right."""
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
