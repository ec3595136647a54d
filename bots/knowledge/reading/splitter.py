"""Cuts an outline into passages: never across a heading, and otherwise in even pieces."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from semantic_text_splitter import TextSplitter

from bots.knowledge.passage import Passage, without_addresses
from bots.knowledge.reading.blocks import QUESTION, Block, Element, Heading, Outline, paragraph
from bots.knowledge.reading.prose import is_question
from bots.knowledge.reading.ticks import MARKS

# About the 256 tokens of English that the default embedder reads.
PASSAGE_SIZE = 1150
# Half a command or half a procedure is worse than a long passage, up to a point.
_WHOLE_UP_TO = {"paragraph": PASSAGE_SIZE, "table": PASSAGE_SIZE, "list": 1800, "code": 4000}
_LONGEST_PART = 4000
_LONGEST_HEADING = 300
# A character of these scripts is a token by itself, where English has about four to a token.
_DENSE = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff]")
_NAVIGATION = re.compile(r"(table of )?contents:?|toc|on this page|in this article|inhaltsverzeichnis", re.I)


@dataclass(kw_only=True)
class _Section:
    path: tuple[Heading, ...]
    blocks: list[Block] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class _Piece:
    text: str
    page: int | None
    size: int


def split(name: str, outline: Outline) -> tuple[Passage, ...]:
    title, elements = _title(name, outline)
    passages: list[Passage] = []
    for section in _sections([*outline.margins, *elements]):
        headings = tuple(text[:_LONGEST_HEADING] for text in (title, *(each.text for each in section.path)))
        link = section.path[-1].link if section.path else ""
        if outline.link and (not link or link.startswith("#")):
            link = outline.link.partition("#")[0] + link
        elif section.path and not link:
            link = section.path[-1].numbered
        for run in _pack([piece for block in section.blocks for piece in _pieces(block)]):
            text = "\n\n".join(piece.text for piece in run)
            if not any(each.isalnum() or each in MARKS for each in text):
                continue
            passages.append(
                Passage(
                    document=name,
                    position=len(passages),
                    headings=headings,
                    text=text,
                    page=run[0].page,
                    link=link,
                )
            )
    return tuple(passages)


def _title(name: str, outline: Outline) -> tuple[str, Sequence[Element]]:
    """A first heading that stands above all others is the title, and no heading of its own."""
    elements = outline.elements
    headings = [element for element in elements if isinstance(element, Heading)]
    if headings:
        first = headings[0]
        rest = [element for element in elements if element is not first] or [paragraph(first.text)]
        if _words(first.text) == _words(outline.title) != set():
            return outline.title, rest
        on_top = first.level < QUESTION and all(other.level > first.level for other in headings[1:])
        if (
            on_top
            and _words(outline.title) <= _words(first.text)
            and (first is elements[0] or first.level == 1)
        ):
            return first.text, rest
    return outline.title or _title_from_name(name), elements


def _words(title: str) -> set[str]:
    return set(re.findall(r"\w+", title.casefold()))


def _title_from_name(name: str) -> str:
    path = PurePosixPath(name)
    stem = path.parent.name if path.stem.lower() in ("readme", "index") and path.parent.name else path.stem
    # Notion adds the page's id.
    stem = re.sub(r" [0-9a-f]{32}(_all)?$", "", stem)
    words = re.sub(r"[-_\s]+", " ", stem).strip() or path.name
    return words[:1].upper() + words[1:]


def _sections(elements: Sequence[Element]) -> Iterator[_Section]:
    section = _Section(path=())
    for element, following in zip(elements, [*elements[1:], None], strict=False):
        if isinstance(element, Block):
            if not _is_contents(element, section):
                section.blocks.append(element)
        elif following is None or (isinstance(following, Heading) and following.level <= element.level):
            # A heading over nothing is an announcement, unless it is a question that was never answered.
            if not is_question(element.text) and not _NAVIGATION.fullmatch(element.text):
                page = section.blocks[-1].page if section.blocks else None
                section.blocks.append(paragraph(f"**{element.text}**", page))
        else:
            yield section
            section = _Section(path=(*(each for each in section.path if each.level < element.level), element))
    yield section


def _is_contents(block: Block, section: _Section) -> bool:
    if _NAVIGATION.fullmatch(block.text.strip("*[]_")):
        return True
    # A bare "Contents" may as well list what is in a box.
    heading = section.path[-1].text.lower() if section.path else ""
    return block.kind == "list" and heading != "contents" and bool(_NAVIGATION.fullmatch(heading))


def _size(text: str) -> int:
    return len(without_addresses(text)) + (0 if text.isascii() else 2 * len(_DENSE.findall(text)))


def _piece(text: str, page: int | None) -> _Piece:
    return _Piece(text=text, page=page, size=_size(text))


def _pieces(block: Block) -> Iterator[_Piece]:
    whole = _piece(block.text, block.page)
    if whole.size <= _WHOLE_UP_TO[block.kind]:
        yield whole
    elif block.kind == "paragraph":
        yield from (_piece(text, block.page) for text in _cut(block.text, PASSAGE_SIZE))
    else:
        longest = _LONGEST_PART if block.kind != "list" else _WHOLE_UP_TO["list"]
        parts = [
            _piece(text, block.page)
            for part in block.parts
            for text in ([part] if _size(part) <= longest else _cut(part, PASSAGE_SIZE))
        ]
        for run in _pack(parts, max(PASSAGE_SIZE - _size(block.opening), PASSAGE_SIZE // 2)):
            yield _piece(block.opening + "\n".join(part.text for part in run) + block.closing, block.page)


def _cut(text: str, limit: int) -> list[str]:
    """Even pieces that end at sentences, or failing that at words."""
    size = _size(text)
    count = math.ceil(size / limit)
    longest = limit * len(text) // size
    # Sentences never fill a piece exactly: widen it until no remainder is left over.
    for slack in (1.05, 1.15, 1.3):
        pieces = TextSplitter(min(longest, math.ceil(len(text) / count * slack))).chunks(text)
        if len(pieces) <= count:
            return pieces
    return TextSplitter(min(longest, math.ceil(len(text) / (count + 1) * 1.25))).chunks(text)


def _pack(pieces: Sequence[_Piece], limit: int = PASSAGE_SIZE) -> list[Sequence[_Piece]]:
    """The cheapest way to cut: each run costs 1, and more if it is uneven, too long or badly ended."""
    best = [(0.0, 0)]
    for end in range(1, len(pieces) + 1):
        last = pieces[end - 1]
        introduces = end < len(pieces) and last.text.rstrip("*_").endswith((":", "："))
        options, size, longest, overleaf = [], 0, 0, 0
        for start in range(end - 1, -1, -1):
            if start < end - 1 and pieces[start].page != pieces[start + 1].page:
                overleaf = size
            size += pieces[start].size + 2
            longest = max(longest, pieces[start].size)
            # A short line may join a piece that is full already.
            if size > max(limit, longest + limit // 4):
                break
            cost = 1 + min(size / limit, 1) ** 2 / 2 + 2 * introduces
            # A passage is cited by its first page, so little of it may be on the next.
            cost += math.inf if overleaf > size / 4 else 0
            options.append((best[start][0] + cost, start))
        best.append(min(options))
    runs, end = [], len(pieces)
    while end:
        start = best[end][1]
        runs.append(pieces[start:end])
        end = start
    return runs[::-1]
