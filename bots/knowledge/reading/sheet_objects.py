"""What an Excel sheet shows outside its cells: tick boxes, lists to choose from, drawings and margins."""

import re
from collections.abc import Iterator
from typing import Any

from openpyxl.utils.cell import range_boundaries

from bots.knowledge.reading.archives import Package, find, string
from bots.knowledge.reading.blocks import Element
from bots.knowledge.reading.drawings import PAGE_NUMBER, drawing_html
from bots.knowledge.reading.markdown import markdown_elements
from bots.knowledge.reading.markup import parse, to_markdown
from bots.knowledge.reading.ticks import box

_BOOK = "xl/workbook.xml"
_PIXELS_IN_A_ROW = 20
_MARGIN_CODE = re.compile(r'&("[^"&]*"|K[0-9A-F+-]{6}|\d+|.)', re.I)
_MARGIN_MEANINGS = {"&": "&", "P": PAGE_NUMBER, "N": PAGE_NUMBER, "L": "\n", "C": "\n", "R": "\n"}


def sheet_parts(package: Package) -> dict[str, str]:
    """The part of each sheet that is shown, by the sheet's name."""
    shown = find(package.xml(_BOOK), "s:sheets/s:sheet[not(@state) or @state='visible']")
    return {each.get("name"): package.target(_BOOK, string(each, "@r:id")) for each in shown}


def controls(package: Package, part: str, worksheet: Any) -> Iterator[tuple[int, int, str]]:
    """The row and column of the cell that each lies over, and what it shows."""
    for name in package.targets(part, "vmlDrawing"):
        # Excel leaves <br> open in these.
        for shape in find(package.xml(name, lenient=True), "//v:shape[.//x:ClientData//x:Anchor]"):
            if "visibility:hidden" in shape.get("style", "").replace(" ", ""):
                continue
            column, _, top, down, _, _, bottom, further = map(int, string(shape, ".//x:Anchor").split(","))
            # A box often starts in the row above its own.
            middle = (top + bottom + (down + further) / _PIXELS_IN_A_ROW) / 2
            row = min(int(middle), max(top, bottom - (further == 0)))
            if shown := _control(package, shape, worksheet):
                yield row + 1, column + 1, shown


def _control(package: Package, shape: Any, worksheet: Any) -> str:
    label = " ".join(" ".join(find(shape, "v:textbox//text()[not(ancestor::x:ClientData)]")).split())
    match string(shape, ".//x:ClientData/@ObjectType"):
        case "Checkbox" | "Radio":
            return f"{box(string(shape, './/x:Checked').strip() == '1')} {label}".strip()
        case "Drop" | "List":
            chosen = int(string(shape, ".//x:Sel").strip() or 0)
            try:
                return _choice(worksheet, string(shape, ".//x:FmlaRange").strip(), chosen) if chosen else ""
            except (KeyError, ValueError):
                package.unread.add("a form control")
        case "Note":
            cell = worksheet.cell(int(string(shape, ".//x:Row")) + 1, int(string(shape, ".//x:Column")) + 1)
            return " ".join(cell.comment.text.split()) if cell.comment and find(shape, ".//x:Visible") else ""
    return label


def _choice(worksheet: Any, source: str, number: int) -> str:
    if named := worksheet.parent.defined_names.get(source):
        source = named.attr_text
    name, _, cells = source.rpartition("!")
    column, row, _, _ = range_boundaries(cells)
    sheet = worksheet.parent[name.strip("'")] if name else worksheet
    value = sheet.cell((row or 1) + number - 1, column or 1).value
    return "" if value is None else str(value)


def drawn(package: Package, part: str) -> list[Element]:
    if package.targets(part, "control"):
        package.unread.add("a form control")
    if package.targets(part, "oleObject") or package.targets(part, "package"):
        package.unread.add("an embedded file")
    html = ""
    for name in package.targets(part, "drawing"):
        drawing = package.xml(name)
        # Each control has a hidden twin here, with its label but not its state.
        for unseen in find(drawing, "//mc:Fallback | //xdr:sp[*/xdr:cNvPr[@hidden='1' or @hidden='true']]"):
            unseen.getparent().remove(unseen)
        html += drawing_html(package, name, drawing)
    return markdown_elements(to_markdown(parse(html)), html=False) if html else []


def margins(package: Package, part: str) -> list[str]:
    # Most sheets have none, and a large one is slow to parse again.
    if b"headerFooter" not in package.read(part):
        return []
    written = find(package.xml(part), "s:headerFooter/*/text()")
    plain = (_MARGIN_CODE.sub(lambda code: _MARGIN_MEANINGS.get(code[1], ""), text) for text in written)
    return [line for text in plain for line in text.replace("_x000a_", "\n").split("\n")]
