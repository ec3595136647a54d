"""A PDF's links, which lie over its text as rectangles."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from pypdfium2 import raw

from bots.knowledge.reading.blocks import Block, Element

Links = Mapping[str, Sequence[str]]
"""The addresses behind the same words, in the order of the page."""

_ADDRESS = re.compile(r"(https?://|mailto:)\S+")


def page_links(document: Any, page: Any) -> Links:
    found: list[tuple[raw.FS_RECTF, str]] = []
    position, link = ctypes.c_int(), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page.raw, position, ctypes.byref(link)):
        box, buffer = raw.FS_RECTF(), ctypes.create_string_buffer(2000)
        raw.FPDFAction_GetURIPath(document.raw, raw.FPDFLink_GetAction(link), buffer, len(buffer))
        address = buffer.value.decode(errors="replace")
        if _ADDRESS.fullmatch(address) and raw.FPDFLink_GetAnnotRect(link, box):
            address = address.replace("(", "%28").replace(")", "%29")
            if found and found[-1][1] == address and _follows(found[-1][0], box):
                found[-1][0].right = box.right
            else:
                found.append((box, address))
    links: dict[str, list[str]] = defaultdict(list)
    if found:
        with closing(page.get_textpage()) as text:
            for box, address in found:
                bottom, top = sorted((box.bottom, box.top))
                # The rectangle often touches the lines above and below.
                inset = (top - bottom) / 4
                under = text.get_text_bounded(box.left, bottom + inset, box.right, top - inset)
                words = " ".join(under.split()).strip(".,;:() ")
                if len(words) > 1 and not re.search(r"[\[\]/@]", words):
                    links[words].append(address)
    return links


def _follows(first: Any, second: Any) -> bool:
    """Word writes one link as a rectangle for each run of its text."""
    return bool(abs(first.top - second.top) < 2 and first.left < second.left < first.right + 10)


def with_links(elements: Sequence[Element], pages: Sequence[Links]) -> list[Element]:
    """Words that also stand unlinked on their page stay plain: the link could land on the wrong ones."""
    result = list(elements)
    by_page: dict[int, dict[int, Block]] = defaultdict(dict)
    for at, element in enumerate(elements):
        if isinstance(element, Block) and element.page and element.kind != "code":
            by_page[element.page][at] = element
    for page, blocks in by_page.items():
        if links := pages[page - 1]:
            for at, block in zip(blocks, _linked(list(blocks.values()), links), strict=True):
                result[at] = block
    return result


def _linked(blocks: Sequence[Block], links: Links) -> list[Block]:
    longest_first = sorted(links, key=len, reverse=True)
    pattern = re.compile(rf"(?<![\w/.@-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w/@])")
    seen = [words for block in blocks for part in block.parts for words in pattern.findall(part)]
    certain = {words: iter(each) for words, each in links.items() if seen.count(words) == len(each)}

    def link(words: re.Match[str]) -> str:
        return f"[{words[0]}]({next(certain[words[0]])})" if words[0] in certain else words[0]

    return [replace(block, parts=tuple(pattern.sub(link, part) for part in block.parts)) for block in blocks]
