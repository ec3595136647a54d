"""Groups a page's lines into paragraphs, and paragraphs that stand side by side into rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from bots.knowledge.reading.pdf.lines import MARKER
from bots.knowledge.reading.pdf.words import Line

# Anything taller is a column of the page.
_TALLEST_CELL = 10


@dataclass
class Box:
    """A rectangle on a page."""

    lines: list[Line]

    @property
    def left(self) -> float:
        return min(line.left for line in self.lines)

    @property
    def right(self) -> float:
        return max(line.right for line in self.lines)

    @property
    def top(self) -> float:
        return self.lines[0].y - self.lines[0].size

    @property
    def bottom(self) -> float:
        return self.lines[-1].y


def starts_item(text: str) -> bool:
    marker, _, rest = text.partition(" ")
    return bool(rest and MARKER.fullmatch(marker))


def line_spacing(pages: Sequence[Sequence[Line]]) -> float:
    """The distance between the lines of a paragraph, in font sizes."""
    wrapped = ((above, line) for page in pages for above, line in pairwise(page) if line.text[:1].islower())
    steps = Counter(round((line.y - above.y) / line.size, 1) for above, line in wrapped)
    return next((step for step, _ in steps.most_common() if 1 <= step <= 2.5), 1.25)


def rows(lines: Sequence[Line], spacing: float) -> list[list[Box]]:
    """A paragraph is a row of one box."""
    found: list[list[Box]] = []
    for width, group in groupby(_side_by_side(lines, spacing), key=len):
        run = list(group)
        columns = [[line for row in run for line in row[at].lines] for at in range(width)]
        # Short columns come as one row, and columns that were drawn across the page as a row for each line.
        if width > 1 and len(run) in (1, len(columns[0])) and _are_running_text(columns):
            found += ([box] for column in columns for box in _boxes(column, spacing))
        else:
            found += run
    return found


def _are_running_text(columns: Sequence[Sequence[Line]]) -> bool:
    """Columns of one width whose lines mostly begin in the middle of a sentence."""
    widths = [max(line.right - line.left for line in column) for column in columns]
    return min(widths) > 0.75 * max(widths) and all(
        len(column) >= 4
        and 2 * sum(line.text[:1].islower() and line.text.count(" ") >= 4 for line in column) > len(column)
        for column in columns
    )


def _side_by_side(lines: Sequence[Line], spacing: float) -> list[list[Box]]:
    found: list[list[Box]] = []
    for box in _boxes(lines, spacing):
        row = found[-1] if found else []
        if row and _is_beside(row, box):
            row.append(box)
        elif (
            len(row) > 1 and box.left > row[-2].right and 0 < box.top - row[-1].bottom < 2 * box.lines[0].size
        ):
            row[-1].lines += box.lines
        else:
            found.append([box])
    return found


def _boxes(lines: Sequence[Line], spacing: float) -> list[Box]:
    boxes: list[Box] = []
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        starts_row = following is not None and abs(following.y - line.y) < 2 and following.left > line.right
        if boxes and not starts_row and _goes_on(boxes[-1], line, spacing):
            boxes[-1].lines.append(line)
        else:
            boxes.append(Box([line]))
    return boxes


def _goes_on(box: Box, line: Line, spacing: float) -> bool:
    above, first = box.lines[-1], box.lines[0]
    is_below = 0 < line.y - above.y <= (spacing + 0.2) * line.size
    if (
        not is_below
        or line.left > above.right
        or line.right < above.left
        or abs(line.size - above.size) > 0.5
    ):
        return False
    if line.fixed or above.fixed:
        return (line.fixed and above.fixed) or (
            line.text[:1].islower() and not first.fixed and not above.text.endswith(":")
        )
    if starts_item(line.text):
        return False
    if line.text[:1].islower():
        return True
    if starts_item(first.text):
        return line.left > first.left + 1
    return line.bold == above.bold


def _is_beside(row: Sequence[Box], box: Box) -> bool:
    last = row[-1]
    overlaps = box.top < max(each.bottom for each in row) and box.bottom > min(each.top for each in row)
    return box.left > last.right and overlaps and max(len(box.lines), len(last.lines)) <= _TALLEST_CELL
