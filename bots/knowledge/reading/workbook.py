"""Excel workbooks, with each value as the sheet shows it."""

import io
import re
from collections import defaultdict
from datetime import datetime, time, timedelta
from typing import Any

from openpyxl import load_workbook

from bots.knowledge.reading.amounts import shown_number
from bots.knowledge.reading.archives import Package
from bots.knowledge.reading.blocks import Element, Heading, Outline
from bots.knowledge.reading.cells import read_cell
from bots.knowledge.reading.drawings import margin_notes
from bots.knowledge.reading.inline import is_address
from bots.knowledge.reading.markup import LONGEST_REPEATED
from bots.knowledge.reading.sheet_objects import controls, drawn, margins, sheet_parts
from bots.knowledge.reading.tables import sheet
from bots.knowledge.reading.ticks import as_drawn

_Grid = dict[int, dict[int, str]]


def read_workbook(data: bytes) -> Outline:
    package = Package(data)
    workbook = load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
    worksheets = {each.title: each for each in workbook.worksheets}
    parts = sheet_parts(package)
    sheets = {}
    for name, part in parts.items():
        # A sheet that is only a chart has no cells.
        cells = _elements(package, part, worksheets[name]) if name in worksheets else []
        if found := [*cells, *drawn(package, part)]:
            sheets[name] = found
    elements: list[Element] = []
    for name, found in sheets.items():
        elements += [Heading(level=2, text=name), *found] if len(sheets) > 1 else found
    notes = margin_notes(line for part in parts.values() for line in margins(package, part))
    return Outline(elements=elements, margins=notes, gap=package.gap)


def _elements(package: Package, part: str, worksheet: Any) -> list[Element]:
    grid = _grid(worksheet)
    for row, column, shown in controls(package, part, worksheet):
        cells = grid.setdefault(row, {})
        cells[column] = f"{shown} {cells.get(column, '')}".strip()
    columns = sorted({column for cells in grid.values() for column in cells})
    _repeat_merged(worksheet, grid, columns)
    tables = (
        [[grid[row].get(column, "") for column in columns] for row in rows]
        for rows in _tables(worksheet, grid)
    )
    return [element for rows in tables for element in sheet(rows, read_cell)]


def _grid(worksheet: Any) -> _Grid:
    # What is folded into a group is only out of the way, as are the rows that a filter hides.
    hidden = {
        column
        for each in worksheet.column_dimensions.values()
        if each.hidden and not each.outlineLevel
        for column in range(each.min, each.max + 1)
    }
    grid: _Grid = defaultdict(dict)
    # iter_rows would create every cell up to the last formatted one, which can be a million rows down.
    for (row, column), cell in worksheet._cells.items():
        if cell.value is not None and column not in hidden:
            grid[row][column] = _shown(cell)
    return dict(grid)


def _repeat_merged(worksheet: Any, grid: _Grid, columns: list[int]) -> None:
    for merged in sorted(worksheet.merged_cells.ranges, key=lambda each: each.min_col):
        first = grid.get(merged.min_row, {})
        if not (value := first.get(merged.min_col)):
            continue
        # Alone in its row, it is a title.
        across = len(first) > 1 and len(value) <= LONGEST_REPEATED
        last = merged.max_col if across else merged.min_col
        for row in range(merged.min_row, merged.max_row + 1):
            if row in grid:
                grid[row].update((column, value) for column in columns if merged.min_col <= column <= last)


def _tables(worksheet: Any, grid: _Grid) -> list[list[int]]:
    """The rows of each table. A new one starts after an empty row, with a header that is bold or wider."""
    tables: list[list[int]] = [[]]
    titles: list[int] = []
    widest, after_gap = 0, False
    for row in sorted(grid):
        after_gap = after_gap or row - 1 not in grid
        if after_gap and len(grid[row]) == 1:
            titles.append(row)
            continue
        if after_gap and len(tables[-1]) > 1 and widest > 1 and row + 1 in grid:
            cells = [worksheet.cell(row, column) for column in grid[row]]
            are_names = all(isinstance(cell.value, str) and len(cell.value) <= 40 for cell in cells)
            if are_names and (len(cells) > widest or all(cell.font.b for cell in cells)):
                tables.append([])
                widest = 0
        tables[-1] += [*titles, row]
        titles, widest, after_gap = [], max(widest, len(grid[row])), False
    tables[-1] += titles
    return tables


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        sign = "-" if value < timedelta() else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    if isinstance(value, datetime):
        if re.fullmatch(r"(\[.*\])?m+\W+y+(;@)?", cell.number_format, re.I):
            return f"{value:%Y-%m}"
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "minutes")
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, int | float):
        return shown_number(value, cell.number_format)
    # Excel's spelling of a carriage return.
    text = str(value).replace("_x000D_", "").replace("\r\n", "\n")
    if len(text.strip()) == 1:
        text = as_drawn(text, cell.font.name or "")
    address = (cell.hyperlink and cell.hyperlink.target) or ""
    return (
        f"[{text}]({address})" if is_address(address) and text not in address and "\n" not in text else text
    )
