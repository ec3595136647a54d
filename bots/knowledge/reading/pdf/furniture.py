"""Drops running headers, page numbers and tables of contents."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from bots.knowledge.reading.pdf.words import Line

_MARGIN = 0.12
_LONGEST = 300
_PAGE_NUMBER = re.compile(r"[-– ]*(page |seite )?(\d{1,4}|[ivx]{1,5})( ?(/|of|von) ?\d+)?[-– ]*", re.I)
_LEADER = re.compile(r"(\. ?){5}\s*+(\d++|[ivx]++)$")


def without_furniture(
    pages: Sequence[list[Line]], heights: Sequence[float], body_size: float
) -> list[list[Line]]:
    margins = [_in_margins(lines, height, body_size) for lines, height in zip(pages, heights, strict=True)]
    seen = Counter(
        key for at, lines in enumerate(margins) for key in {key for line in lines for key in _keys(line, at)}
    )
    running = {key for key, count in seen.items() if count >= max(2, 0.4 * len(pages))}
    heights_taken = {y for y, _ in running}

    def is_furniture(line: Line, page: list[Line]) -> bool:
        if line.size > body_size * 1.1:
            return (round(line.y), line.text) in running
        # Other small print at that height, such as a chapter's name, is part of the same header.
        return round(line.y) in heights_taken or _is_page_number(line, page)

    written = {_letters(line.text) for page in pages for line in page if not _LEADER.search(line.text)}
    kept = [
        [
            line
            for line in _without_contents(page, written)
            if not (line in margin and is_furniture(line, page))
        ]
        for page, margin in zip(pages, margins, strict=True)
    ]
    return kept if any(kept) else list(pages)


def _without_contents(page: list[Line], written: Collection[str]) -> list[Line]:
    """A price list has dots and numbers too, but its lines do not come again as headings."""
    entries = [_letters(_LEADER.sub("", line.text)) for line in page if _LEADER.search(line.text)]
    is_contents = 3 * sum(entry in written for entry in entries if entry) >= len(entries)
    return [line for line in page if not (is_contents and _LEADER.search(line.text))]


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))


def _in_margins(lines: Sequence[Line], height: float, body_size: float) -> list[Line]:
    """Near an edge and set off from the text, which a table's repeated header is not."""
    outer = [line for line in lines if not _MARGIN < line.y / height < 1 - _MARGIN]
    inner = [line.y for line in lines if _MARGIN < line.y / height < 1 - _MARGIN] or [height / 2]
    top, bottom = min(inner), max(inner)
    for line in sorted(outer, key=lambda line: abs(line.y - height / 2)):
        if top - 1.9 * body_size < line.y < bottom + 1.9 * body_size:
            top, bottom = min(top, line.y), max(bottom, line.y)
    return [line for line in outer if not top <= line.y <= bottom]


def _keys(line: Line, page: int) -> list[tuple[int, str]]:
    """Equal on two pages if the text is, but for a number that counts up with the pages."""
    text = line.text
    numbers = re.finditer(r"\d{1,4}", text) if len(text) < _LONGEST and not text.endswith(".") else ()
    counted = (f"{text[: each.start()]}<{int(each[0]) - page}>{text[each.end() :]}" for each in numbers)
    return [(round(line.y), key) for key in (text, *counted)]


def _is_page_number(line: Line, page: Sequence[Line]) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(line.text)) and sum(abs(each.y - line.y) < 2 for each in page) == 1
