"""Prepares a PPTX file for kreuzberg, which reads hidden slides and leaves out speaker notes."""

import io
import zipfile
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from bots.knowledge.reading.archives import SPACES, Package, find, string

# kreuzberg reads a slide's shapes from the top down.
_BELOW_THE_SLIDE = 2_000_000_000
_NOTES = f"""
<p:sp xmlns:p="{SPACES["p"]}" xmlns:a="{SPACES["a"]}">
<p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr/><p:nvPr/></p:nvSpPr>
<p:spPr><a:xfrm><a:off x="0" y="{_BELOW_THE_SLIDE}"/><a:ext cx="1" cy="1"/></a:xfrm></p:spPr>
<p:txBody><a:bodyPr/></p:txBody>
</p:sp>"""


def as_presented(package: Package) -> bytes:
    """Hidden slides are emptied, and each other slide ends with its notes."""
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as archive:
        slides = set(package.targets("ppt/presentation.xml", "slide"))
        for name in sorted(package.names):
            archive.writestr(name, _slide(package, name) if name in slides else package.read(name))
    return copy.getvalue()


def _slide(package: Package, name: str) -> bytes:
    slide = package.xml(name)
    for shapes in slide.findall("{*}cSld/{*}spTree"):
        if slide.get("show") in ("0", "false"):
            shapes.clear()
        elif paragraphs := _notes(package, name):
            shapes.append(box := etree.fromstring(_NOTES))
            box[-1].extend(paragraphs)
    return bytes(etree.tostring(slide, encoding="utf-8", xml_declaration=True))


def _notes(package: Package, slide: str) -> list[Any]:
    """Without the page's number, date and footer."""
    return [
        paragraph
        for part in package.targets(slide, "notesSlide")
        for paragraph in find(package.xml(part), ".//p:sp[p:nvSpPr/p:nvPr/p:ph/@type='body']/p:txBody/a:p")
        if string(paragraph, ".").strip()
    ]
