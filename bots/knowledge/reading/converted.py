"""Slides, e-books and older Office files, which kreuzberg turns into text."""

import re

import kreuzberg

from bots.knowledge.reading.archives import Package
from bots.knowledge.reading.blocks import Element, Heading, Outline, paragraph
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import Format
from bots.knowledge.reading.implied import titled, with_implied_headings
from bots.knowledge.reading.mail import mail_outline
from bots.knowledge.reading.markdown import markdown_elements, read_text
from bots.knowledge.reading.slides import as_presented
from bots.knowledge.reading.tables import sheet

_MEDIA_TYPES: dict[Format, str] = {
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "odt": "application/vnd.oasis.opendocument.text",
    "epub": "application/epub+zip",
    "rtf": "application/rtf",
    "doc": "application/msword",
    "xls": "application/vnd.ms-excel",
    "msg": "application/vnd.ms-outlook",
}
_SLIDE_PICTURE = re.compile(r"^\\!\[.*\]\(.*\)$", re.M)
_DELETED_RUN = re.compile(rb"\{[^{}]*?\\deleted(?![a-z0])[^{}]*+\}")
_FIELD_CODE = re.compile(r' ?\b(?:HYPERLINK|PAGEREF|TOC)(?: +(?:"[^"\n]*"|\\[a-z*]|_Toc\d+))+ ?')


def read_converted(kind: Format, data: bytes) -> Outline:
    if kind in ("pptx", "odt", "epub"):
        package = Package(data)
        if kind == "pptx":
            data = as_presented(package)
        elif (
            b"encryption-data" in package.read("META-INF/manifest.xml")
            or "META-INF/rights.xml" in package.names
        ):
            raise Unreadable("it is encrypted; save a copy with no password or copy protection")
    elif kind == "rtf":
        # A tracked change would run into the text that replaced it.
        data = _DELETED_RUN.sub(b"", data)
    config = kreuzberg.ExtractionConfig(  # type: ignore[call-arg]  # Its stub lacks `disable_ocr`.
        use_cache=False,
        disable_ocr=True,
        enable_quality_processing=False,
        # Its Markdown for these two is one long paragraph.
        output_format="plain" if kind in ("doc", "msg") else "markdown",
    )
    result = kreuzberg.extract_bytes_sync(data, _MEDIA_TYPES[kind], config)
    match kind:
        case "doc":
            return _old_word(result.content)
        case "xls":
            return _old_excel(result, data)
        case "msg":
            return _outlook(result)
    text = _SLIDE_PICTURE.sub("", result.content) if kind == "pptx" else result.content
    elements = with_implied_headings(markdown_elements(text, html=False))
    # Only a book's title can be trusted: the others' is too often their template's.
    title = result.metadata.get("title") if kind == "epub" else ""
    return Outline(elements=elements, title=title) if title else titled(elements)


def _old_word(text: str) -> Outline:
    """Each line is a paragraph. A tab ends a table's cell, and a second one its row."""
    paragraphs = []
    for line in _FIELD_CODE.sub("", text).splitlines():
        *rows, rest = line.split("\t\t")
        paragraphs += ["\n".join("- " + row.replace("\t", " · ") for row in rows if row.strip()), rest]
    return read_text("\n\n".join(paragraphs))


def _old_excel(result: kreuzberg.ExtractionResult, data: bytes) -> Outline:
    names = result.metadata.get("sheet_names") or []
    shown = [each for each in result.tables if not _is_hidden_sheet(names[each.page_number - 1], data)]
    elements: list[Element] = []
    for each in shown:
        if len(shown) > 1:
            elements.append(Heading(level=2, text=names[each.page_number - 1]))
        rows = [[cell.removesuffix(" 00:00:00") for cell in row] for row in each.cells]
        elements += sheet(rows, lambda text: [paragraph(text)])
    return Outline(elements=elements)


def _is_hidden_sheet(name: str, data: bytes) -> bool:
    """By its BoundSheet8 record: type, size, offset, visibility, kind, then the name in either width."""
    narrow, wide = (re.escape(name.encode(each, "replace")) for each in ("latin-1", "utf-16-le"))
    record = rb"\x85\x00.{6}[\x01\x02]\x00%s(\x00%s|\x01%s)" % (re.escape(bytes([len(name)])), narrow, wide)
    return re.search(record, data, re.S) is not None


def _outlook(result: kreuzberg.ExtractionResult) -> Outline:
    fields = result.metadata
    body = re.sub(r"\A((Subject|From|To|CC|BCC|Date): .*\n?)+", "", result.content)
    return mail_outline(
        read_text(body),
        subject=fields.get("subject") or "",
        date=fields.get("created_at") or "",
        attachments=len(fields.get("attachments") or ()),
    )
