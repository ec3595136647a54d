"""Word documents."""

import email
import email.policy
from collections import Counter
from dataclasses import replace
from html import escape
from typing import Any

import mammoth
from bs4 import Tag
from mammoth import documents, transforms

from bots.knowledge.reading.archives import Package
from bots.knowledge.reading.blocks import Outline
from bots.knowledge.reading.drawings import margin_notes
from bots.knowledge.reading.implied import titled, with_implied_headings
from bots.knowledge.reading.markdown import markdown_elements
from bots.knowledge.reading.markup import parse, remove, to_markdown
from bots.knowledge.reading.word_xml import INSERT, STEP, WordFile
from personas.decoding import NotText, decode

_STYLES = """
p[style-name='Title'] => p.title:fresh
p[style-name^='toc '] => !
p[style-name='TOC Heading'] => !
p[style-name='HTML Preformatted'] => pre:separator('\\n')
p[style-name='Source Code'] => pre:separator('\\n')
p[style-name='Code'] => pre:separator('\\n')
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
"""


def read_word(data: bytes) -> Outline:
    package = Package(data)
    page, margins = _page(package)
    title = page.select_one("p.title")
    name = " ".join(title.extract().get_text().split()) if title else ""
    elements = with_implied_headings(markdown_elements(to_markdown(page), html=False))
    outline = Outline(elements=elements, title=name) if name else titled(elements)
    return replace(outline, margins=margin_notes(margins), gap=package.gap)


def _page(package: Package) -> tuple[Tag, list[str]]:
    """The document as HTML, and the lines of its headers and footers."""
    file = WordFile(package, lambda part: _embedded(package, part))
    html = mammoth.convert_to_html(
        file.mended(),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=lambda _image: [],
        transform_document=_embolden_large_lines,
    ).value
    # A member who asks about E-42 types no non-breaking hyphen.
    page = parse(html.replace("\u2011", "-"))
    _number_steps(page)
    # The arrows back from footnotes, and bookmarks, which are no anchors on any site.
    remove(page, "a[href^='#footnote-ref'], a[href^='#endnote-ref'], a[id]:not([href]):empty")

    def inserted(text: str) -> Tag:
        return parse(INSERT.sub(lambda place: file.inserts[int(place[1])], text))

    for place in page.find_all(string=INSERT):
        if place.parent and (body := inserted(escape(str(place))).body):
            body.name = place.parent.name = "div"
            place.replace_with(body)
    margins = file.margins()
    return page, [inserted(escape(line)).get_text(" ") if INSERT.search(line) else line for line in margins]


def _embedded(package: Package, part: str) -> str:
    """The HTML of a web page, a text or another Word file that was merged in."""
    data = package.read(part)
    if data.startswith(b"PK"):
        inner = Package(data)
        page, _ = _page(inner)
        package.unread |= inner.unread
        return str(page)
    if part.lower().endswith((".mht", ".mhtml")):
        body = email.message_from_bytes(data, policy=email.policy.default).get_body(("html",))
        content = body.get_payload(decode=True) if body else None
        data = content if isinstance(content, bytes) else b""
    try:
        text = "" if data.startswith(b"{\\rtf") else decode(data)
    except NotText:
        text = ""
    if not text:
        package.unread.add("an embedded file")
    if part.lower().endswith(".txt"):
        return "".join(f"<p>{escape(line)}</p>" for line in text.split("\n"))
    return text


def _number_steps(page: Tag) -> None:
    for steps in page.select("ol:not(li > ol)"):
        if number := STEP.search(steps.get_text()):
            steps["start"] = number[1]
    for text in page.find_all(string=STEP):
        text.replace_with(STEP.sub("", str(text)))


def _embolden_large_lines(document: Any) -> Any:
    """Many writers make a heading by raising the font size, which HTML would lose."""
    sizes: Counter[float] = Counter()
    for run in transforms.get_descendants_of_type(document, documents.Run):
        sizes[run.font_size or 11] += sum(len(getattr(child, "value", "")) for child in run.children)
    body = max(sizes, key=lambda size: sizes[size], default=0)
    embolden = transforms.run(lambda run: run.copy(is_bold=True) if (run.font_size or 0) >= body + 2 else run)
    return embolden(document)
