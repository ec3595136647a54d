"""A page's words as lines, laid out as if the page were upright and read from the left."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

from bots.knowledge.reading.pdf.forms import Entry, entries
from bots.knowledge.reading.pdf.words import RIGHT_TO_LEFT, Bounds, Line, page_words, upright
from bots.knowledge.reading.ticks import MARKS, is_mark

MARKER = re.compile(rf"[•▪◦‣●○■·–*o{MARKS}-]|\(?(\d{{1,2}}|[a-z])[.)]")
_SECTION_NUMBER = re.compile(r"\d+(\.\d+)+\.?")
# In font sizes. The spaces of justified text stay below it.
_COLUMN_GAP = 1.2
# In font sizes: how far above a field its label may stand.
_LABEL_ABOVE = 3


def page_lines(document: Any, page: Any) -> tuple[list[Line], float]:
    """The lines, and the height of the page as it is turned for reading."""
    words = _words(page)
    paper = page.get_bbox()
    turns = Counter(word.turn for word in words for _ in word.text)
    turn = max(turns, key=lambda each: turns[each], default=0)
    if page.get_rotation() != 90 * turn:
        # PDFium orders a row's words as they are shown, which is backwards on a page that is upside down.
        page.set_rotation(90 * turn)
        words = _words(page)
    size = Counter(word.size for word in words).most_common(1)[0][0] if words else 11
    _, width, _, height = upright(paper, turn, paper)
    written = "".join(word.text for word in words)
    mirrored = 2 * len(RIGHT_TO_LEFT.findall(written)) > sum(map(str.isalpha, written))

    def facing(word: Line) -> Line:
        return replace(word, left=width - word.right, right=width - word.left) if mirrored else word

    lines: list[Line] = []
    for (its_turn, _), run in groupby(map(facing, words), key=lambda word: (word.turn, word.added)):
        found = list(_lines(list(run), mirrored))
        lines += found if its_turn == turn else _askew(found, turn, paper)
    added = [(line, "") for line in lines if line.added]
    added += [(facing(_as_line(each, turn, paper, size)), each.name) for each in entries(document, page)]
    return _filled_in([line for line in lines if not line.added], added), height


def _words(page: Any) -> list[Line]:
    with closing(page.get_textpage()) as text_page:
        return [word for word in page_words(page, text_page.raw) if word.text]


def _lines(words: Sequence[Line], mirrored: bool) -> Iterator[Line]:
    rows: list[list[Line]] = []
    for word in words:
        if rows and _is_level(rows[-1][-1], word):
            rows[-1].append(word)
        else:
            rows.append([word])
    for row in rows:
        # Programs store right-to-left text in either order, so only the places can be trusted.
        by_place = mirrored or any(RIGHT_TO_LEFT.search(word.text) for word in row)
        lines: list[list[Line]] = []
        for word in sorted(row, key=lambda each: each.left) if by_place else row:
            if lines and _continues(lines[-1], word):
                lines[-1].append(word)
            else:
                lines.append([word])
        for line in lines:
            yield _joined(line, _in_reading_order(line, mirrored) if by_place else "")


def _is_level(one: Line, other: Line) -> bool:
    return abs(one.y - other.y) <= max(one.size, other.size) / 2


def _continues(line: Sequence[Line], word: Line) -> bool:
    last, size = line[-1], max(line[-1].size, word.size)
    if word.left < last.left:
        return False
    first = line[0].text
    is_item = MARKER.fullmatch(first) or (len(line) == 1 and _SECTION_NUMBER.fullmatch(first))
    # Ticks side by side are cells of a table.
    are_cells = is_mark(last.text) and is_mark(word.text)
    # A gap in a list item or before a comma is a tab or an icon, and no column.
    widest = 3.5 if (is_item and not are_cells) or word.text in (",", ".", ")") else _COLUMN_GAP
    return word.left - last.right < size * widest or (last.fixed and word.fixed)


def _in_reading_order(words: Sequence[Line], mirrored: bool) -> str:
    """Each run of words that goes against the page's direction is read from its other end."""
    ordered = list(words)
    runs: list[list[int]] = [[]]
    for at, word in enumerate(words):
        if any(map(str.isalpha, word.text)):
            if bool(RIGHT_TO_LEFT.search(word.text)) == mirrored:
                runs.append([])
            else:
                runs[-1].append(at)
    for run in filter(None, runs):
        start, end = run[0], run[-1] + 1
        # The number in "Windows 11" belongs to the name.
        start -= mirrored and start > 0 and words[start - 1].text.isdigit()
        ordered[start:end] = ordered[start:end][::-1]
    text = [ordered[0].text]
    for before, word in pairwise(ordered):
        gap = max(word.left - before.right, before.left - word.right)
        # The space beside a word of the other direction is often drawn on its far side.
        are_words = min(len(before.text), len(word.text)) > 1 and before.text.isascii() != word.text.isascii()
        touches = (gap < word.size / 10 and not are_words) or unicodedata.combining(word.text[0])
        text.append(word.text if touches else f" {word.text}")
    return "".join(text)


def _joined(words: Sequence[Line], text: str) -> Line:
    worded = [word for word in words if any(map(str.isalpha, word.text))] or words
    size = Counter(word.size for word in worded).most_common(1)[0][0]
    return replace(
        worded[0],
        text=text or " ".join(word.text for word in words),
        left=words[0].left,
        right=words[-1].right,
        y=next(word.y for word in worded if word.size == size),
        size=size,
        bold=all(word.bold for word in worded),
        fixed=all(word.fixed for word in words),
        coloured=all(word.coloured for word in worded),
    )


def _askew(lines: list[Line], turn: int, paper: Bounds) -> list[Line]:
    """Text at an angle to the rest. A table keeps its own rows; a column's head goes where it stands."""
    if any(_is_level(one, other) for one, other in pairwise(lines)):
        return lines
    placed = []
    for line in lines:
        _, width, _, height = upright(paper, line.turn, paper)
        bounds = (line.left, height - line.y, line.right, height - line.y + line.size)
        left, right, _, bottom = upright(bounds, (turn - line.turn) % 4, (0, 0, width, height))
        placed.append(replace(line, left=left, right=right, y=bottom))
    return placed


def _as_line(entry: Entry, turn: int, paper: Bounds, size: float) -> Line:
    left, right, top, bottom = upright(entry.bounds, turn, paper)
    # One line of text is centred in its box, and several start at the top.
    y = (top + bottom) / 2 + size / 3 if bottom - top < 3 * size else top + size
    return Line(text=entry.text, left=left, right=right, y=y, size=size, added=True)


def _filled_in(lines: list[Line], added: Sequence[tuple[Line, str]]) -> list[Line]:
    """Puts each value or tick, given with its field's name, beside its label."""
    if not added:
        return lines
    by_height: dict[int, list[int]] = defaultdict(list)
    for at, line in enumerate(lines):
        by_height[round(line.y)].append(at)
    lines = list(lines)
    beside: dict[int, list[Line]] = defaultdict(list)
    below: dict[int, list[Line]] = defaultdict(list)
    for entry, name in sorted(added, key=lambda each: (round(each[0].y), each[0].left)):
        heights = range(round(entry.y - _LABEL_ABOVE * entry.size), round(entry.y + 0.7 * entry.size) + 1)
        near = [at for y in heights for at in by_height.get(y, ())]
        row = [at for at in near if abs(lines[at].y - entry.y) <= 0.7 * entry.size]
        if row:
            at = min(row, key=lambda at: _distance(lines[at], entry))
            if merged := _merged(lines[at], entry):
                lines[at] = merged
            else:
                beside[at].append(replace(entry, y=lines[at].y))
        elif above := [at for at in near if lines[at].left < entry.right and entry.left < lines[at].right]:
            at = above[-1]
            if is_mark(entry.text) or len(lines[at].text) > 60:
                below[at].append(entry)
            else:
                lines[at] = _labelled(lines[at], entry.text)
        else:
            higher = [at for y, found in by_height.items() if y < entry.y for at in found]
            named = replace(entry, text=f"{name}: {entry.text}") if name else entry
            below[max(higher, key=lambda at: (lines[at].y, at), default=-1)].append(named)
    result = below[-1]
    for at, line in enumerate(lines):
        result += [*sorted([line, *beside[at]], key=lambda each: each.left), *below[at]]
    return result


def _distance(label: Line, entry: Line) -> float:
    """A value follows its label, however far away. A tick may stand on either side."""
    gap = max(label.left - entry.right, entry.left - label.right, 0)
    return gap + (10_000 if label.left > entry.left and not is_mark(entry.text) else 0)


def _merged(label: Line, entry: Line) -> Line | None:
    """The two as one line, unless they are cells of a row."""
    # A field may overlap the end of its label a little, or start on a printed box or blank.
    start = label.left + (-label.size if label.text[0] in "☐_" else label.size / 2)
    end = label.right - (0 if label.text[-1] in "☐_" else label.size)
    if start < entry.left < end and (text := _within(label, entry)):
        return replace(label, text=text)
    if is_mark(entry.text):
        if _distance(label, entry) > 2 * entry.size or is_mark(label.text):
            return None
        first, second = sorted((label, entry), key=lambda each: each.left)
        return replace(label, text=f"{first.text} {second.text}", left=first.left, right=second.right)
    if entry.left > label.left and (label.text.endswith(":") or entry.left - label.right < 2 * entry.size):
        return _labelled(label, entry.text)
    return None


def _within(line: Line, entry: Line) -> str:
    """An entry over a line takes the place of the nearest blank or printed box, or else of a space."""
    at = len(line.text) * (entry.left - line.left) / max(line.right - line.left, 1)
    blanks = list(re.finditer("☐" if is_mark(entry.text) else r"[_.…]{3,}", line.text))
    spot = min(blanks or re.finditer(" ", line.text), key=lambda each: abs(each.start() - at), default=None)
    if spot is None:
        return ""
    return f"{line.text[: spot.start()].rstrip()} {entry.text} {line.text[spot.end() :].lstrip()}".strip()


def _labelled(label: Line, value: str) -> Line:
    colon = "" if label.text.endswith((":", "：", "?", ".")) else ":"
    return replace(label, text=f"{label.text}{colon} {value}", bold=False)
