"""Opens a PDF, or says why it cannot be read."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from typing import Any

import pypdfium2

from bots.knowledge.reading.blocks import Heading, Outline
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import MOST_PAGES, is_installed
from bots.knowledge.reading.implied import with_implied_headings
from bots.knowledge.reading.masking import masked
from bots.knowledge.reading.pdf.furniture import without_furniture
from bots.knowledge.reading.pdf.lines import page_lines
from bots.knowledge.reading.pdf.links import Links, page_links, with_links
from bots.knowledge.reading.pdf.scans import Scans
from bots.knowledge.reading.pdf.structure import Structure, bookmark_key
from bots.knowledge.reading.pdf.words import Line
from storage.extras import needs

# A scanner's stamp or a page number may be real text on a page that is otherwise a picture.
_LONGEST_STAMP = 60


def read_pdf(data: bytes, on_page: Callable[[], None]) -> Outline:
    pages: list[list[Line]] = []
    heights: list[float] = []
    links: list[Links] = []
    scans = Scans(on_page)
    with closing(_open(data)) as document:
        if len(document) > MOST_PAGES:
            raise Unreadable(f"it has more than {MOST_PAGES:,} pages; split it into several files")
        is_dynamic = document.get_formtype() == pypdfium2.raw.FORMTYPE_XFA_FULL
        document.init_forms()
        for page in document:
            with closing(page):
                lines, height = page_lines(document, page)
                pages.append(lines)
                heights.append(height)
                links.append(page_links(document, page))
                # Letters may also be drawn as outlines, or be a picture with wide margins.
                if _is_scanned(page, lines) or (scans.has_room and not lines and any(page.get_objects())):
                    scans.read_page(len(pages), page)
        bookmarks = _bookmarks(document)
    read = [number for number, page in scans.pages.items() if page.lines]
    size = _body_size(lines for number, lines in enumerate(pages, 1) if number not in scans.pages) or 11
    for number in read:
        pages[number - 1], heights[number - 1] = scans.laid_out(number, size)
    if not _body_size(pages):
        if not is_installed("ocr"):
            raise Unreadable(f"it holds no text, only pictures, as a scan does; {needs('ocr', 'reading it')}")
        raise Unreadable(scans.gap or "it holds no text, and OCR found none")
    outline = outline_of(pages, heights, bookmarks)
    if read:
        typed = (line.text for number, lines in enumerate(pages, 1) if number not in read for line in lines)
        scanned = (line.text for number in read for line in pages[number - 1])
        outline = masked(outline, typed=typed, scanned=scanned)
    gap = "it is an XFA form, whose fields are not read; print it to PDF" if is_dynamic else scans.gap
    return replace(outline, elements=with_links(list(outline.elements), links), gap=gap)


def outline_of(
    pages: list[list[Line]], heights: list[float], bookmarks: dict[tuple[int, str], int]
) -> Outline:
    body_size = _body_size(pages) or 11
    pages = _with_accents_as_bold(without_furniture(pages, heights, body_size))
    cover = _cover_title(pages, body_size)
    pages[0] = [line for line in pages[0] if line not in cover]
    elements = Structure(pages, body_size, bookmarks).elements()
    has_headings = any(isinstance(element, Heading) for element in elements)
    title = " ".join(line.text for line in cover)
    return Outline(elements=with_implied_headings(elements, bare_lines=not has_headings), title=title)


def _body_size(pages: Iterable[list[Line]]) -> float | None:
    """None if there is not one letter."""
    sizes: Counter[float] = Counter()
    for line in (line for lines in pages for line in lines):
        sizes[line.size] += sum(map(str.isalpha, line.text))
    return sizes.most_common(1)[0][0] if sizes.total() else None


def _is_scanned(page: Any, lines: list[Line]) -> bool:
    if sum(len(line.text) for line in lines) > _LONGEST_STAMP:
        return False
    boxes = (each.get_bounds() for each in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _with_accents_as_bold(pages: list[list[Line]]) -> list[list[Line]]:
    """Word's lesser headings differ from the text only in colour and font. A link has just the colour."""
    plain = {line.font for page in pages for line in page if not line.coloured and len(line.text) > 60}
    return [
        [
            replace(line, bold=True) if plain and line.coloured and line.font not in plain else line
            for line in page
        ]
        for page in pages
    ]


def _cover_title(pages: list[list[Line]], body_size: float) -> list[Line]:
    """The large print of a nearly empty first page. A PDF's own title is too often its template's."""
    if len(pages) < 3 or len(pages[0]) > 12:
        return []
    later = max((line.size for page in pages[1:] for line in page), default=body_size)
    large = [line for line in pages[0] if line.size >= body_size * 1.5]
    return large if any(line.size > later for line in large) else []


def _open(data: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower() or "security" in str(error).lower():
            raise Unreadable("it is encrypted; save a copy with no password") from error
        raise


def _bookmarks(document: Any) -> dict[tuple[int, str], int]:
    """The depth of each entry of the outline, by its page and its words."""
    found = {}
    for bookmark in document.get_toc():
        destination = bookmark.get_dest()
        if destination and (index := destination.get_index()) is not None:
            found[index + 1, bookmark_key(bookmark.get_title())] = bookmark.level
    return found
