"""Mends a Word file where mammoth would read it otherwise than Word shows it."""

import io
import re
import zipfile
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

# Carries a step's number through mammoth, which starts every run of steps from 1.
STEP = re.compile("\U000f0000(\\d+)\U000f0000")
_SPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_W = f"{{{_SPACE}}}"
_BODY = "word/document.xml"


def mended(file: io.BytesIO) -> io.BytesIO:
    result = io.BytesIO()
    with zipfile.ZipFile(file) as archive, zipfile.ZipFile(result, "w") as copy:
        if _BODY not in archive.namelist():
            return file
        body, styles = _part(archive, _BODY), _part(archive, "word/styles.xml")
        for run in _find(body, "//w:r[w:rPr/w:vanish[not(@w:val='0' or @w:val='false')]][not(w:fldChar)]"):
            run.clear()
        _fill_skipped_cells(body)
        _mark_steps(body, styles, _part(archive, "word/numbering.xml"))
        copy.writestr(_BODY, etree.tostring(body))
        for name in archive.namelist():
            if name != _BODY and name.endswith((".xml", ".rels")) and "/media/" not in name:
                copy.writestr(name, archive.read(name))
    return result


def _part(archive: zipfile.ZipFile, name: str) -> Any:
    source = archive.read(name) if name in archive.namelist() else b"<missing/>"
    return etree.fromstring(source, etree.XMLParser(resolve_entities=False))


def _find(element: Any, path: str, **values: str) -> Any:
    return element.xpath(path, namespaces={"w": _SPACE}, **values)


def _value(element: Any, path: str, **values: str) -> str:
    return str(_find(element, f"string({path}/@w:val)", **values))


def _fill_skipped_cells(body: Any) -> None:
    for row in _find(body, "//w:tr[w:trPr/w:gridBefore]"):
        cell = etree.Element(f"{_W}tc")
        span = etree.SubElement(etree.SubElement(cell, f"{_W}tcPr"), f"{_W}gridSpan")
        span.set(f"{_W}val", _value(row, "w:trPr/w:gridBefore"))
        if span.get(f"{_W}val") not in ("", "0"):
            row.insert(0, cell)


def _mark_steps(body: Any, styles: Any, numbering: Any) -> None:
    """Lists of one definition count on from each other, unless one states where it starts."""
    by_style = {
        style.get(f"{_W}styleId"): _value(style, "w:pPr/w:numPr[not(w:ilvl/@w:val > 0)]/w:numId")
        for style in _find(styles, "w:style")
    }
    lists = {each.get(f"{_W}numId"): each for each in _find(numbering, "w:num")}
    upcoming: dict[str, int] = {}
    begun = set()
    for paragraph in _find(body, "//w:p[not(w:pPr/w:numPr/w:ilvl/@w:val > 0 or w:pPr/w:rPr/w:del)]"):
        name = _value(paragraph, "w:pPr/w:numPr/w:numId") or by_style.get(_value(paragraph, "w:pPr/w:pStyle"))
        if name not in lists:
            continue
        definition = _value(lists[name], "w:abstractNumId")
        restart = _value(lists[name], "w:lvlOverride[@w:ilvl=0]/w:startOverride")
        if definition not in upcoming or (restart and name not in begun):
            path = "w:abstractNum[@w:abstractNumId=$id]/w:lvl[@w:ilvl=0]/w:start"
            upcoming[definition] = int(restart or _value(numbering, path, id=definition) or 1)
        begun.add(name)
        if _find(paragraph, ".//w:t"):
            mark = etree.SubElement(etree.SubElement(paragraph, f"{_W}r"), f"{_W}t")
            mark.text = f"\U000f0000{upcoming[definition]}\U000f0000"
        upcoming[definition] += 1
