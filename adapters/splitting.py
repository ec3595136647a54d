"""Markdown made to fit a chat message: cut into parts, and with tables turned into lists."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from adapters.lengths import utf16_length

_FENCE = re.compile(
    r"^(?P<open>(?P<indent>[ \t]*)(?P<mark>`{3,}+(?=[^`\n]*$)|~{3,}+)[^\n]*\n)"
    r"(?P<body>.*?)(?:^[ \t]*(?P=mark)(?:(?<=`)`*|~*)[ \t\r]*$|\Z)",
    re.MULTILINE | re.DOTALL,
)
_TABLE = re.compile(
    r"^(?P<open>(?=[^\n]*\|)[^\n]+\n"
    r"(?=[^\n]*\|)[ \t]*+\|?[ \t]*+:?-++:?[ \t]*+(?:\|[ \t]*+:?-++:?[ \t]*+)*\|?[ \t\r]*+\n)"
    r"(?P<body>(?:(?=[^\n]*\|)[^\n]+(?:\n|\Z))+)",
    re.MULTILINE,
)
_UNBREAKABLE = re.compile(
    r"!?\[[^\[\]\n]*\]\((?:[^()\n]|\([^()\n]*\))*\)"  # a link or an image
    r"|<[^<>\s][^<>\n]*>|https?://\S+"  # an address, or a link in Slack's syntax
    r"|`[^`\n]+`|\*\*[^*\n]+\*\*"
    r"|^#{1,6} [^\n]*\n+",  # a heading stays with what follows it
    re.MULTILINE,
)
_PARAGRAPH, _LINE = re.compile(r"\n(?:[ \t\r]*\n)+"), re.compile(r"\n")
_SENTENCE, _WORD = re.compile(r"(?<=[^\d\s][.!?…]) +|(?<=[。！？])"), re.compile(r"(?<=\S)[ \t]+")
_CELL = re.compile(r"(?:\\.|`[^`]*`|<[^<>|\s]+://[^<>]*>|[^|])*")


def split_markdown(text: str, limit: int, measure: Callable[[str], int] = utf16_length) -> list[str]:
    """Parts of at most `limit`, each good Markdown by itself. Blank text has none.

    Only the white space at a cut is dropped. A link is cut only if it is longer than a part.
    """
    if measure(text) <= limit:
        return [text] if text.strip() else []
    return list(_Splitter(text.rstrip(), limit, measure).parts())


def closing_fence(markdown: str) -> str:
    """The line that a text needs if it ends inside a code block."""
    for fence in _FENCE.finditer(markdown):
        if fence.end("body") == fence.end():
            return "\n" + fence["indent"] + fence["mark"]
    return ""


def tables_as_text(markdown: str) -> str:
    """Each row becomes a list item, which unlike aligned columns keeps its links and suits a phone."""
    pieces, done = [], 0
    for table in _tables(markdown):
        header = _cells(table["open"].split("\n")[0])
        items = [_item(header, _cells(row)) for row in table["body"].rstrip("\n").split("\n")]
        caption = " · ".join(filter(None, header))
        lines = [_bold(caption), *items] if caption else items
        pieces += [markdown[done : table.start()], "\n".join(lines)]
        done = table.start() + len(table[0].rstrip("\n"))
    return "".join(pieces) + markdown[done:]


def _tables(markdown: str) -> Iterator[re.Match[str]]:
    start = 0
    for fence in _FENCE.finditer(markdown):
        yield from _TABLE.finditer(markdown, start, fence.start())
        start = fence.end()
    yield from _TABLE.finditer(markdown, start)


def _cells(row: str) -> list[str]:
    row = row.strip().removeprefix("|")
    cells, start = [], 0
    while start < len(row) and (cell := _CELL.match(row, start)):
        cells.append(cell[0].strip().replace("\\|", "|"))
        start = cell.end() + 1
    return cells


def _item(header: list[str], row: list[str]) -> str:
    first, *others = row or [""]
    # With two columns the caption says enough; with more, a value needs its column's name.
    labels = header[1:] if len(header) > 2 else []
    labels += [""] * len(others)
    values = " · ".join(f"{k}: {v}" if k else v for k, v in zip(labels, others, strict=False) if v)
    return "- " + " — ".join(filter(None, [first and _bold(first), values]))


def _bold(text: str) -> str:
    return text if "*" in text else f"**{text}**"


@dataclass(frozen=True, kw_only=True)
class _Block:
    """The body of a fence or a table, and what a part needs if it begins or ends in there."""

    start: int
    end: int
    opener: str
    closer: str = ""


class _Splitter:
    def __init__(self, text: str, limit: int, measure: Callable[[str], int]) -> None:
        self._text, self._limit, self._measure = text, limit, measure
        self._blocks: list[_Block] = []
        self._whole = bytearray(len(text) + 1)  # 1 wherever a cut would break something
        for span in _UNBREAKABLE.finditer(text):
            self._keep_whole(span.start(), span.end())
        for fence in _FENCE.finditer(text):
            mark = fence["indent"] + fence["mark"]
            self._whole[fence.start() : fence.end()] = bytes(len(fence[0]))
            self._add_block(fence, [fence["open"], mark + "\n"], "\n" + mark)
        for table in _tables(text):
            self._add_block(table, [table["open"]], "")
        self._blocks.sort(key=lambda block: block.start)

    def parts(self) -> Iterator[str]:
        start = 0
        while start < len(self._text):
            end, resume = self._cut(start)
            if self._text[start:end].strip():
                yield self._part(start, end)
            start = resume

    def _keep_whole(self, start: int, end: int) -> None:
        self._whole[start + 1 : end] = b"\1" * (end - start - 1)

    def _add_block(self, match: re.Match[str], openers: list[str], closer: str) -> None:
        start, body = match.start("body"), match["body"]
        end = match.end() if closer else start + len(body.rstrip())
        # Neither the opening nor the closing lines may be left with no content beside them.
        self._keep_whole(match.start(), min(start + len(body) - len(body.lstrip()) + 1, len(self._text)))
        self._keep_whole(start + len(body.rstrip()) - 1, end)
        # What is repeated in every part must leave room for the content.
        if opener := next((o for o in openers if self._measure(o + closer) <= self._limit // 2), None):
            self._blocks.append(_Block(start=start, end=end, opener=opener, closer=closer))

    def _block_at(self, position: int) -> _Block | None:
        index = bisect_right(self._blocks, position, key=lambda block: block.start)
        return self._blocks[index - 1] if index and position < self._blocks[index - 1].end else None

    def _part(self, start: int, end: int) -> str:
        first, last = self._block_at(start), self._block_at(end)
        return (first.opener if first else "") + self._text[start:end] + (last.closer if last else "")

    def _fits(self, start: int, end: int) -> bool:
        return self._measure(self._part(start, end)) <= self._limit

    def _reach(self, start: int) -> int:
        """About the furthest end that fits: converted text does not always grow with its source."""
        size = self._limit + 1
        while start + size < len(self._text) and self._fits(start, start + size):
            size *= 2
        ends = range(start + 1, min(start + size, len(self._text)) + 1)
        if self._fits(start, ends[-1]):
            return ends[-1]
        return start + max(1, bisect_right(ends, False, key=lambda end: not self._fits(start, end)))

    def _cut(self, start: int) -> tuple[int, int]:
        """Where the part that begins at `start` ends, and where the next begins."""
        reach = self._reach(start)
        if reach == len(self._text):
            return reach, reach
        # A better kind of boundary is worth a shorter part, but not a stub.
        for earliest in (start + (reach - start) // 3, start):
            for boundary in (_PARAGRAPH, _LINE, _SENTENCE, _WORD):
                for end, resume in reversed(list(self._boundaries(boundary, earliest, reach))):
                    if self._fits(start, end):
                        return end, resume
        ends = range(reach, start, -1)
        end = next((end for end in ends if not self._whole[end] and self._fits(start, end)), reach)
        return end, end

    def _boundaries(self, boundary: re.Pattern[str], after: int, reach: int) -> Iterator[tuple[int, int]]:
        for gap in boundary.finditer(self._text, after + 1, reach + self._limit):
            if gap.start() > reach:
                return
            # Blank lines are part of the code in a fence, so there only one line break may go.
            if not self._whole[gap.start()] and not (boundary is _PARAGRAPH and self._block_at(gap.start())):
                yield gap.span()
