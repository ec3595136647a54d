"""A page's words with their place and font, whichever way they run."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pypdfium2 import raw

from bots.knowledge.reading.pdf.forms import flattened
from bots.knowledge.reading.ticks import as_drawn

Bounds = tuple[float, float, float, float]
"""Left, bottom, right and top, as the file gives them."""

# PDFium puts this in place of a hyphen that ends a line.
HYPHEN = "\x02"
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_WORD = re.compile(rf"[^\s{HYPHEN}]+{HYPHEN}?")
_JOINED_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")
_ALEFS, _LAM = "\u0622\u0623\u0625\u0627", "\u0644"


@dataclass(frozen=True, kw_only=True)
class Line:
    """A word, a line, or the part of one that is in a single column.

    Its place is on the page as turned for reading it. `y` is the baseline, in points from the top.
    """

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool = False
    fixed: bool = False
    font: bytes = b""
    coloured: bool = False
    turn: int = 0
    """Quarter turns of the text against the clock."""
    added: bool = False
    """Filled in, and so drawn apart from the words around it."""


def upright(bounds: Bounds, turn: int, page: Bounds) -> tuple[float, float, float, float]:
    """Left, right, top and bottom from the top left corner, once the page is turned for reading."""
    left, bottom, right, top = bounds
    edges = [left - page[0], right - page[0], page[3] - top, page[3] - bottom]
    width, height = page[2] - page[0], page[3] - page[1]
    for _ in range(turn):
        edges, width, height = [height - edges[3], height - edges[2], edges[0], edges[1]], height, width
    return edges[0], edges[1], edges[2], edges[3]


def page_words(page: Any, handle: Any) -> Iterator[Line]:
    codes = (raw.FPDFText_GetUnicode(handle, at) for at in range(raw.FPDFText_CountChars(handle)))
    text = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes).replace("\ufffe", HYPHEN)
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    colour = [ctypes.c_uint() for _ in "rgba"]
    name = ctypes.create_string_buffer(200)
    paper, stamped = page.get_bbox(), flattened(page)
    for first, word, bounds in _spans(handle, text):
        raw.FPDFText_GetCharOrigin(handle, first, x, y)
        raw.FPDFText_GetMatrix(handle, first, matrix)
        raw.FPDFText_GetFontInfo(handle, first, name, len(name), None)
        raw.FPDFText_GetFillColor(handle, first, *colour)
        font = name.value.lower()
        turn = round(math.atan2(matrix.b, matrix.a) / (math.pi / 2)) % 4
        start, _, baseline, _ = upright((x.value, y.value, x.value, y.value), turn, paper)
        left, right, _, _ = upright(bounds, turn, paper)
        owner = raw.FPDFText_GetTextObject(handle, first) if stamped else None
        yield Line(
            text=_spelled(as_drawn(word, font.decode("latin-1")) if len(word) == 1 else word),
            left=left if RIGHT_TO_LEFT.search(word) else start,
            right=right,
            y=baseline,
            size=round(2 * raw.FPDFText_GetFontSize(handle, first) * math.hypot(matrix.c, matrix.d)) / 2 or 1,
            bold=bool(re.search(rb"bold|black|heavy|cmbx|-medi", font)),
            fixed=bool(re.search(rb"courier|mono|consol|menlo|cmtt", font)),
            font=font,
            coloured=len({part.value for part in colour[:3]}) > 1,
            turn=turn,
            added=bool(owner and ctypes.addressof(owner.contents) in stamped),
        )


def _spans(handle: Any, text: str) -> Iterator[tuple[int, str, Bounds]]:
    """Each word, with the index of its first character and the room that it takes."""
    for word in _WORD.finditer(text):
        start, letters = word.start(), list(word[0])
        if not RIGHT_TO_LEFT.search(word[0]):
            # A box is often set in a font of its own, with no space before its label.
            if len(letters) > 1 and "\uf000" <= letters[0] <= "\uf0ff":
                yield start, letters.pop(0), _bounds(handle, start)
                start += 1
            yield start, "".join(letters), _bounds(handle, word.end() - 1)
            continue
        boxes = [_bounds(handle, at) for at in range(start, word.end())]
        cut = 0
        for at in range(1, len(letters) + 1):
            # Where the direction changes, PDFium runs words together that stand apart.
            if at == len(letters) or _are_apart(boxes[at - 1], boxes[at]):
                lefts, bottoms, rights, tops = zip(*boxes[cut:at], strict=True)
                around = (min(lefts), min(bottoms), max(rights), max(tops))
                yield start + cut, "".join(letters[cut:at]), around
                cut = at
            elif letters[at - 1] in _ALEFS and letters[at] == _LAM and boxes[at - 1] == boxes[at]:
                # One glyph stands for both letters, and PDFium reverses them with the rest.
                letters[at - 1], letters[at] = letters[at], letters[at - 1]


def _bounds(handle: Any, at: int) -> Bounds:
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(handle, at, box)
    return box.left, box.bottom, box.right, box.top


def _are_apart(one: Bounds, other: Bounds) -> bool:
    gap = max(one[0] - other[2], other[0] - one[2], one[1] - other[3], other[1] - one[3])
    return gap > max(one[3] - one[1], other[3] - other[1]) / 4


def _spelled(word: str) -> str:
    if word.isascii():
        return word
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    word = _JOINED_FORMS.sub(lambda joined: unicodedata.normalize("NFKC", joined[0]), word)
    # Word sets its bullets in symbol fonts, at private code points; other glyphs there are icons.
    return "•" if word in "\uf0b7\uf0a7\uf0d8\uf0fc\uf076" else re.sub("[\ue000-\uf8ff]", "", word)
