"""Turns rows of boxes into headings, paragraphs, lists, code and tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from bots.knowledge.reading.blocks import Block, Element, Heading, code, paragraph, table
from bots.knowledge.reading.pdf.layout import Box, line_spacing, rows, starts_item
from bots.knowledge.reading.pdf.words import HYPHEN, Line
from bots.knowledge.reading.prose import is_question, unwrap
from bots.knowledge.reading.ticks import is_mark

_LONGEST_HEADING = 200
_BROKEN_WORD = re.compile(rf"\b(\w++){HYPHEN}\s*(\w+)")


def bookmark_key(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))


class Structure:
    """Turns a PDF's lines into headings and paragraphs."""

    def __init__(
        self, pages: Sequence[list[Line]], body_size: float, bookmarks: Mapping[tuple[int, str], int]
    ) -> None:
        self._pages = pages
        self._body_size = body_size
        self._bookmarks = bookmarks
        lines = [line for page in pages for line in page]
        unbroken = _BROKEN_WORD.sub("", " ".join(line.text for line in lines))
        self._words = set(re.findall(r"\w+(?:-\w+)*", unbroken.lower()))
        self._sizes = sorted({line.size for line in lines if line.size >= body_size + 1}, reverse=True)
        # In a document that is all typewriter or all bold, neither marks anything.
        self._fixed_is_code = 2 * sum(line.fixed for line in lines) < len(lines)
        self._bold_is_heading = 3 * sum(line.bold for line in lines) < 2 * len(lines)
        self._marked = {
            line.size: level + 1
            for number, page in enumerate(pages, 1)
            for line in page
            if line.size in self._sizes
            and (level := bookmarks.get((number, bookmark_key(line.text)))) is not None
        }
        self._elements: list[Element] = []

    def elements(self) -> list[Element]:
        spacing = line_spacing(self._pages)
        for page, lines in enumerate(self._pages, 1):
            for is_table, group in groupby(rows(lines, spacing), key=lambda row: len(row) > 1):
                if is_table:
                    self._add(self._table(list(group), page))
                else:
                    for (box,) in group:
                        self._add(self._element(box, page))
        return self._elements

    def _add(self, element: Element) -> None:
        last = self._elements[-1] if self._elements else None
        if isinstance(last, Block) and isinstance(element, Block):
            if last.kind == element.kind and last.kind in ("list", "code") and last.page == element.page:
                self._elements[-1] = replace(last, parts=last.parts + element.parts)
                return
            goes_on = element.text[:1].islower() and not last.text.endswith((".", ":", "?", "!"))
            if goes_on and last.kind in ("paragraph", "list") and element.kind == "paragraph":
                self._elements[-1] = replace(
                    last, parts=(*last.parts[:-1], f"{last.parts[-1]} {element.text}")
                )
                return
        self._elements.append(element)

    def _element(self, box: Box, page: int) -> Element:
        text = self._text(box)
        if (level := self._level(box, text, page)) is not None:
            return Heading(level=level, text=" ".join(text.split()))
        if self._fixed_is_code and all(line.fixed for line in box.lines):
            lines = (
                " " * round((line.left - box.left) / (0.6 * line.size)) + line.text for line in box.lines
            )
            return replace(code("\n".join(lines).replace(HYPHEN, "-")), page=page)
        if starts_item(text):
            item = " ".join(text.split())
            item = f"- {item}" if is_mark(item[0]) else re.sub(r"^\S ", "- ", item)
            return Block(kind="list", parts=(item,), page=page)
        return paragraph(text, page)

    def _level(self, box: Box, text: str, page: int) -> int | None:
        if len(text) > _LONGEST_HEADING or len(box.lines) > 3 or sum(map(str.isalpha, text)) < 2:
            return None
        if is_mark(text[0]):
            return None
        size = box.lines[0].size
        if (depth := self._bookmarks.get((page, bookmark_key(text)))) is not None:
            return depth + 2
        if text.endswith((".", ",", ";", "。")):
            return None
        deepest = max(self._marked.values(), default=0) + 1
        if size in self._sizes:
            if size in self._marked:
                return self._marked[size] + 1
            return 1 if size > max(self._marked, default=size) else deepest + self._sizes.index(size)
        is_bold = (
            self._bold_is_heading and all(line.bold for line in box.lines) and size >= self._body_size - 0.5
        )
        if is_bold and not text.endswith(":") and (len(text) <= 80 or is_question(text)):
            return deepest + len(self._sizes) + 1 + is_question(text)
        return None

    def _text(self, box: Box) -> str:
        text = unwrap([line.text for line in box.lines])
        return _BROKEN_WORD.sub(self._mend, text).replace(HYPHEN, "-")

    def _mend(self, broken: re.Match[str]) -> str:
        """The rest of the document says whether the hyphen belongs to the word."""
        start, end = broken[1].lower(), broken[2].lower()
        is_compound = (
            f"{start}-{end}" in self._words or {start, end} <= self._words or not broken[2].isalpha()
        )
        keeps = start + end not in self._words and (is_compound or broken[2].istitle())
        return f"{broken[1]}{'-' if keeps else ''}{broken[2]}"

    def _table(self, found: Sequence[list[Box]], page: int) -> Block:
        widest = max(found, key=len)
        is_labelled = all(line.bold for box in found[0] for line in box.lines)
        if len(found) == 1 or (len(widest) == 2 and not is_labelled):
            # Two columns with no header are terms and their meanings.
            items = map(self._item, found)
            return Block(
                kind="list", parts=tuple("- " + item.replace("\n", "\n  ") for item in items), page=page
            )
        header, *body = (self._cells(row, widest) for row in found)
        return table(header, body, page)

    def _item(self, row: Sequence[Box]) -> str:
        first, *rest = map(self._text, row)
        first = " ".join(first.split()).rstrip(":")
        # A choice with a box of its own is no label for the next.
        if len(first) > 1 and (is_mark(first[0]) or is_mark(first[-1])):
            return "; ".join([first, *rest])
        return f"{first}: {' '.join(rest)}"

    def _cells(self, row: Sequence[Box], columns: Sequence[Box]) -> list[str]:
        if len(row) == len(columns):
            return [self._text(box) for box in row]
        cells = [""] * len(columns)
        for box in row:
            distances = [abs(column.left - box.left) for column in columns]
            cells[distances.index(min(distances))] += " " + self._text(box)
        return cells
