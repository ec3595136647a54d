"""What every format is turned into before it is split."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

# Levels below the six that a document can state: of an implied heading, and of a question.
TOPIC, QUESTION = 7, 8


@dataclass(frozen=True, kw_only=True)
class Heading:
    """A heading in a document."""

    level: int
    text: str
    link: str = ""
    numbered: str = ""
    """Its anchors on a site, where they cannot be told from its text alone."""


@dataclass(frozen=True, kw_only=True)
class Block:
    """Markdown that is best cut between its parts: a list's items, a table's rows, lines of code."""

    kind: Literal["paragraph", "list", "table", "code"] = "paragraph"
    parts: tuple[str, ...]
    opening: str = ""
    """Starts each piece if the block is cut: a table's header, or a code fence."""
    closing: str = ""
    page: int | None = None

    @property
    def text(self) -> str:
        return self.opening + "\n".join(self.parts) + self.closing


Element = Heading | Block


@dataclass(frozen=True, kw_only=True)
class Outline:
    """A document's headings and text, as a reader collects them."""

    elements: Sequence[Element]
    title: str = ""
    link: str = ""
    margins: Sequence[Block] = ()
    """Page headers and footers, which belong to no section."""
    gap: str = ""
    """What could not be read, as a clause for an admin."""


def paragraph(text: str, page: int | None = None) -> Block:
    return Block(parts=(text,), page=page)


def code(text: str, language: str = "") -> Block:
    fence = "`" + max(re.findall("``+", text), key=len, default="``")
    lines = tuple(line.rstrip() for line in text.strip("\n").split("\n"))
    return Block(kind="code", parts=lines, opening=f"{fence}{language}\n", closing=f"\n{fence}")


def table(header: Sequence[str], rows: Iterable[Sequence[str]], page: int | None = None) -> Block:
    opening = f"{_row(header)}\n{_row(['---'] * len(header))}\n"
    return Block(kind="table", parts=tuple(_row(row) for row in rows), opening=opening, page=page)


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"
