"""HTML to Markdown."""

import copy
import re
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag
from bs4.element import PageElement
from markdownify import MarkdownConverter

from bots.knowledge.reading.ticks import box

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NEVER_TEXT = (
    "title, img, svg, canvas, iframe, object, video, audio, script, style, noscript, template, select"
)
# The last is a task in Confluence.
_FIELDS = "input, select, [role=checkbox], [role=radio], [role=switch], ul.inline-task-list > li"
_NO_ANSWER = ("hidden", "password", "submit", "button", "reset", "image", "file", "search")
# Themes open their menus and tabs with boxes that nobody sees.
_SWITCH = re.compile(r"toggle|__tabbed|tab-set|tab-item|toctree|dropdown", re.I)
_WIDEST_SPAN = 50
LONGEST_REPEATED = 80
"""Of a cell that is merged across columns."""


def parse(html: str) -> BeautifulSoup:
    # Python's own parser nests the items and cells whose closing tags HTML lets a writer leave out.
    return BeautifulSoup(html, "lxml")


def remove(root: Tag, selector: str) -> None:
    for tag in root.select(selector):
        tag.extract()


def to_markdown(root: Tag, *, escape: bool = True) -> str:
    """Without `escape`, Markdown that is mixed in with the tags keeps its meaning."""
    spell_out_fields(root)
    for icon in root.select("td img[alt], td svg[aria-label]"):
        # A tick or a cross is all that such a cell says.
        if (cell := icon.find_parent("td")) and not cell.get_text().strip():
            icon.replace_with(str(icon.get("alt") or icon.get("aria-label", "")))
    remove(root, _NEVER_TEXT)
    for tag in root.select("a a, pre a"):
        tag.unwrap()
    for tag in root.select("summary, dt, caption"):
        _as_bold_line(tag)
    for tag in root.select("dd"):
        tag.name = "div"
    for tag in root.select("sup"):
        if tag.get_text().isdigit():
            tag.insert(0, "^")
    for tag in root.select("ol"):
        _continue_numbering(tag)
    for tag in reversed(root.select("table")):
        _straighten(tag)
    for tag in root.select(", ".join(_HEADINGS)):
        if anchor := _anchor(tag):
            tag.append(f" {{#{anchor}}}")
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        escape_misc=escape,
        escape_asterisks=escape,
        escape_underscores=escape,
        table_infer_header=True,
        wrap=escape,
        wrap_width=None,
    )
    return str(converter.convert_soup(root))


def spell_out_fields(root: Tag) -> None:
    """Puts each tick and each filled field's value in its place, as text."""
    fields = root.select(_FIELDS)
    for field in fields:
        kind = str(field.get("type", "text")).lower()
        if field.name == "select":
            chosen = field.select("option[selected]")
            if not chosen and not field.has_attr("multiple"):
                chosen = field.select("option", limit=1)
            field.replace_with(f" {', '.join(each.get_text().strip() for each in chosen)} ")
        elif field.name != "input":
            ticked = field.get("aria-checked") == "true" or "checked" in field.get_attribute_list("class")
            field.insert(0, f"{box(ticked)} ")
            field.attrs, field.name = {}, "span" if field.name == "button" else field.name
        elif field.has_attr("hidden") or _SWITCH.search(
            f"{field.get('class')} {field.get('name')} {field.get('id')}"
        ):
            field.extract()
        elif kind in ("checkbox", "radio"):
            field.replace_with(f" {box(field.has_attr('checked'))} ")
        else:
            field.replace_with("" if kind in _NO_ANSWER else f" {field.get('value', '')} ")
    if fields:
        root.smooth()


def _new(name: str, *children: PageElement | str) -> Tag:
    tag = Tag(name=name)
    tag.extend(list(children))
    return tag


def _as_bold_line(tag: Tag) -> None:
    if tag.name == "caption" and tag.parent:
        tag.parent.insert_before(tag)
    if not tag.select_one(", ".join(_HEADINGS)):
        tag.replace_with(_new("p", _new("strong", " ".join(tag.get_text().split()))))


def _continue_numbering(steps: Tag) -> None:
    """A screenshot between two steps ends the list, and the next would start from 1 again."""
    for before in steps.previous_siblings:
        if isinstance(before, Tag) and before.name == "ol" and not steps.has_attr("start"):
            before.extend(list(steps.children))
            steps.extract()
        if before.get_text().strip():
            return


def _anchor(heading: Tag) -> str:
    section = heading.parent if heading.parent and heading.parent.name == "section" else None
    names = (str(tag.get("id", "")) for tag in (heading, heading.select_one("[id]"), section) if tag)
    return next((name for name in names if re.fullmatch(r"[\w-]+", name)), "")


def _span(cell: Tag, name: str) -> int:
    value = str(cell.get(name, ""))
    return max(1, min(int(value), _WIDEST_SPAN)) if value.isdecimal() else 1


def _straighten(table: Tag) -> None:
    """Markdown has no merged cells and no tables for layout. A merged cell is repeated."""
    rows = [cells for row in table.select("tr") if (cells := row.find_all(("td", "th"), recursive=False))]
    commands = table.select("pre")
    if table.find("th") and not any("\n" in each.get_text().strip() or each.br for each in commands):
        for command in commands:
            command.replace_with(_new("code", command.get_text().strip()))
    is_layout = table.get("role") == "presentation" or table.select_one("table, pre, h1, h2, h3")
    if is_layout or len(rows) < 2 or max(map(len, rows)) < 2:
        table.replace_with(_new("div", *(_renamed(cell, "div") for row in rows for cell in row)))
        return
    grid: list[dict[int, Tag]] = [{} for _ in rows]
    starts: set[int] = set()
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[number]:
                column += 1
            starts.add(column)
            for below in grid[number : number + _span(cell, "rowspan")]:
                below.update((column + offset, cell) for offset in range(_span(cell, "colspan")))
    straight = (_new("tr", *_cells(row, sorted(starts))) for row in grid)
    table.replace_with(_new("table", *straight))


def _cells(row: dict[int, Tag], columns: list[int]) -> Iterator[Tag]:
    is_banner = len({id(cell) for cell in row.values()}) == 1
    for column in columns:
        cell = row.get(column, _new("td"))
        said_once = cell is row.get(column - 1) and (is_banner or len(cell.get_text()) > LONGEST_REPEATED)
        yield _new("td") if said_once else _renamed(copy.copy(cell), "td")


def _renamed(cell: Tag, name: str) -> Tag:
    return _new(name, *list(cell.children))
