"""Excel workbooks, with each value as the sheet shows it."""

import re
from collections import defaultdict
from datetime import datetime, time
from typing import Any

from openpyxl import load_workbook

from bots.knowledge.reading.archives import checked_archive
from bots.knowledge.reading.blocks import Element, Heading, Outline
from bots.knowledge.reading.cells import read_cell
from bots.knowledge.reading.inline import is_address
from bots.knowledge.reading.tables import sheet


def read_workbook(data: bytes) -> Outline:
    workbook = load_workbook(checked_archive(data), data_only=True, keep_links=False)
    shown = (each for each in workbook.worksheets if each.sheet_state == "visible")
    sheets = [(each.title, found) for each in shown if (found := list(sheet(_rows(each), read_cell)))]
    if len(sheets) == 1:
        return Outline(elements=sheets[0][1])
    elements: list[Element] = []
    for name, found in sheets:
        elements += [Heading(level=2, text=name), *found]
    return Outline(elements=elements)


def _rows(worksheet: Any) -> list[list[str]]:
    grid: dict[int, dict[int, str]] = defaultdict(dict)
    # iter_rows would create every cell up to the last formatted one, which can be a million rows down.
    for (row, column), cell in worksheet._cells.items():
        if cell.value is not None:
            grid[row][column] = _shown(cell)
    for merged in worksheet.merged_cells.ranges:
        value = grid[merged.min_row].get(merged.min_col, "")
        for row in range(merged.min_row, merged.max_row + 1):
            if grid.get(row):
                grid[row][merged.min_col] = value
    columns = sorted({column for cells in grid.values() for column in cells})
    return [[grid[row].get(column, "") for column in columns] for row in sorted(grid)]


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "minutes")
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, int | float):
        return _number(value, cell.number_format.partition(";")[0])
    # Excel's spelling of a carriage return.
    text = str(value).replace("_x000D_", "").replace("\r\n", "\n")
    address = (cell.hyperlink and cell.hyperlink.target) or ""
    return (
        f"[{text}]({address})" if is_address(address) and text not in address and "\n" not in text else text
    )


def _number(value: float, style: str) -> str:
    if re.fullmatch("0{2,}", style):
        return f"{value:0{len(style)}.0f}"
    if "%" in re.sub(r'".*?"|\\.', "", style):
        return f"{value * 100:.10g}%"
    style = re.sub(r"\[\$([^\]-]*)[^\]]*\]", r"\1", style)
    decimals = re.search(r"0\.(0+)", style)
    digits = f"{value:.{len(decimals[1])}f}" if decimals else f"{value:.15g}"
    unit = re.search(r'[$€£¥₹]|\b[A-Z]{3}\b|(?<=")[^"]*\w[^"]*(?=")', re.sub(r"\[.*?\]|_.", "", style))
    if not unit:
        return digits
    return (
        f"{digits} {unit[0].strip()}" if re.search("[0#]", style.partition(unit[0])[0]) else unit[0] + digits
    )
