"""Mends a Word file where mammoth would read it otherwise than Word shows it."""

import io
import re
import zipfile
from collections.abc import Callable
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from bots.knowledge.reading.archives import Package, find, string
from bots.knowledge.reading.drawings import drawing_html
from bots.knowledge.reading.ticks import as_drawn, is_mark
from bots.knowledge.reading.word_fields import ON, W, hiding_styles, mark_page_numbers, spell_out, text_run

# Carries a step's number through mammoth, which starts every run of steps from 1.
STEP = re.compile("\U000f0000(\\d+)\U000f0000")
# Holds the place of HTML that mammoth cannot make.
INSERT = re.compile("\U000f0001(\\d+)\U000f0001")
_NOTES = ("word/footnotes.xml", "word/endnotes.xml")


class WordFile:
    """A Word file as mammoth should see it, and what mammoth would leave out."""

    def __init__(self, package: Package, embedded: Callable[[str], str]) -> None:
        """`embedded` gives the HTML of a part that holds a whole other document."""
        self.inserts: list[str] = []
        self._package = package
        self._embedded = embedded
        self._main = next(iter(package.targets("", "officeDocument")), "word/document.xml")
        self._parts = {name: package.xml(name) for name in (self._main, *_NOTES) if name in package.names}
        self._styles = package.xml("word/styles.xml")
        self._hiding = hiding_styles(self._styles)

    def mended(self) -> io.BytesIO:
        numbering = self._package.xml("word/numbering.xml")
        for name, root in self._parts.items():
            self._mend(name, root)
            _fill_skipped_cells(root)
            _mark_items(root, self._styles, numbering)
        result = io.BytesIO()
        with zipfile.ZipFile(result, "w") as copy:
            for name in self._package.names:
                if name in self._parts:
                    copy.writestr(name, etree.tostring(self._parts[name]))
                elif name.endswith((".xml", ".rels")):
                    copy.writestr(name, self._package.read(name))
        return result

    def margins(self) -> list[str]:
        """The lines of the page headers and footers that are in use."""
        has_even = bool(find(self._package.xml("word/settings.xml"), f"w:evenAndOddHeaders{ON}"))
        used = f"[not(@w:type='first') or ../w:titlePg{ON}]" + ("" if has_even else "[not(@w:type='even')]")
        links = find(self._parts[self._main], f"(//w:headerReference | //w:footerReference){used}/@r:id")
        lines = []
        for name in dict.fromkeys(self._package.target(self._main, link) for link in links):
            root = self._package.xml(name)
            mark_page_numbers(root)
            self._mend(name, root)
            for line in find(root, "//w:p[not(ancestor::w:tr)] | //w:tr[not(ancestor::w:tr)]"):
                pieces = find(
                    line, ".//w:t | .//w:r/w:tab | .//w:ptab | .//w:br | .//w:noBreakHyphen | .//w:p"
                )
                lines.append("".join(map(_shown, pieces)))
        return lines

    def _mend(self, name: str, root: Any) -> None:
        etree.strip_elements(root, f"{W}moveFrom")
        for deleted in find(root, "//w:del[*]"):
            deleted.getparent().remove(deleted)
        for choice in reversed(find(root, "//mc:AlternateContent")):
            # Both branches say the same, for newer and older programs.
            for branch in (find(choice, "mc:Fallback[.//w:t]") or choice)[:1]:
                for child in list(branch):
                    choice.addprevious(child)
            choice.getparent().remove(choice)
        spell_out(root, self._hiding)
        for box in reversed(find(root, "//w:txbxContent")):
            for around in find(box, "ancestor::w:p[1]"):
                for child in reversed(list(box)):
                    around.addnext(child)
        for art in find(root, "//v:textpath[@string]"):
            for run in find(art, "ancestor::w:r[1]"):
                run.addnext(text_run(f" {art.get('string')} "))
        for drawing in reversed(find(root, "//w:p//w:drawing")):
            self._insert(find(drawing, "ancestor::w:p[1]")[0], drawing_html(self._package, name, drawing))
        for chunk in find(root, "//w:altChunk"):
            self._insert(chunk, self._embedded(self._package.target(name, string(chunk, "@r:id"))))
        if find(root, "//w:control"):
            self._package.unread.add("a form control")
        if find(root, "//o:OLEObject | //w:objectEmbed | //w:subDoc"):
            self._package.unread.add("an embedded file")

    def _insert(self, after: Any, html: str) -> None:
        if html:
            after.addnext(place := etree.Element(f"{W}p"))
            place.append(text_run(f"\U000f0001{len(self.inserts)}\U000f0001"))
            self.inserts.append(html)


def _shown(piece: Any) -> str:
    return (piece.text or "") if piece.tag == f"{W}t" else "-" if piece.tag == f"{W}noBreakHyphen" else " "


def _value(element: Any, path: str, **values: str) -> str:
    return string(element, f"{path}/@w:val", **values)


def _fill_skipped_cells(body: Any) -> None:
    for row in find(body, "//w:tr[w:trPr/w:gridBefore]"):
        cell = etree.Element(f"{W}tc")
        span = etree.SubElement(etree.SubElement(cell, f"{W}tcPr"), f"{W}gridSpan")
        span.set(f"{W}val", _value(row, "w:trPr/w:gridBefore"))
        if span.get(f"{W}val") not in ("", "0"):
            row.insert(0, cell)


def _mark_items(body: Any, styles: Any, numbering: Any) -> None:
    _mark_steps(body, styles, numbering)
    marks = {}
    for level in find(numbering, "w:abstractNum/w:lvl"):
        if is_mark(mark := as_drawn(_value(level, "w:lvlText"), string(level, "w:rPr/w:rFonts/@w:ascii"))):
            marks[string(level, "../@w:abstractNumId"), level.get(f"{W}ilvl")] = mark
    lists = {each.get(f"{W}numId"): _value(each, "w:abstractNumId") for each in find(numbering, "w:num")}
    # A list's bullet may be a tick, a cross or an empty box.
    for item in find(body, "//w:p[.//w:t]/w:pPr/w:numPr") if marks else ():
        if bullet := marks.get((lists.get(_value(item, "w:numId"), ""), _value(item, "w:ilvl") or "0")):
            item.getparent().addnext(text_run(f"{bullet} "))


def _mark_steps(body: Any, styles: Any, numbering: Any) -> None:
    """Lists of one definition count on from each other, unless one states where it starts."""
    by_style = {
        style.get(f"{W}styleId"): _value(style, "w:pPr/w:numPr[not(w:ilvl/@w:val > 0)]/w:numId")
        for style in find(styles, "w:style")
    }
    lists = {each.get(f"{W}numId"): each for each in find(numbering, "w:num")}
    upcoming: dict[str, int] = {}
    begun = set()
    for paragraph in find(body, "//w:p[not(w:pPr/w:numPr/w:ilvl/@w:val > 0 or w:pPr/w:rPr/w:del)]"):
        name = _value(paragraph, "w:pPr/w:numPr/w:numId") or by_style.get(_value(paragraph, "w:pPr/w:pStyle"))
        if name not in lists:
            continue
        definition = _value(lists[name], "w:abstractNumId")
        restart = _value(lists[name], "w:lvlOverride[@w:ilvl=0]/w:startOverride")
        if definition not in upcoming or (restart and name not in begun):
            path = "w:abstractNum[@w:abstractNumId=$id]/w:lvl[@w:ilvl=0]/w:start"
            upcoming[definition] = int(restart or _value(numbering, path, id=definition) or 1)
        begun.add(name)
        if find(paragraph, ".//w:t"):
            mark = etree.SubElement(etree.SubElement(paragraph, f"{W}r"), f"{W}t")
            mark.text = f"\U000f0000{upcoming[definition]}\U000f0000"
        upcoming[definition] += 1
