"""A page's text as lines with their place and font."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pypdfium2 import raw

MARKER = re.compile(r"[•▪◦‣●○■·–*o-]|\(?(\d{1,2}|[a-z])[.)]")
_SECTION_NUMBER = re.compile(r"\d+(\.\d+)+\.?")
# PDFium puts this in place of a hyphen that ends a line.
HYPHEN = "\x02"
_WORD = re.compile(rf"[^\s{HYPHEN}]+{HYPHEN}?")
# In font sizes. The spaces of justified text stay below it.
_COLUMN_GAP = 1.2


@dataclass(frozen=True, kw_only=True)
class Line:
    """Or the part of one that is in a single column. `y` is the baseline, in points from the top."""

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool
    fixed: bool
    font: bytes
    coloured: bool


def page_lines(page: Any) -> list[Line]:
    text_page = page.get_textpage()
    try:
        lines: list[list[Line]] = []
        for word in _words(text_page.raw, page.get_height()):
            if lines and _continues(lines[-1], word):
                lines[-1].append(word)
            else:
                lines.append([word])
        return [_joined(words) for words in lines]
    finally:
        text_page.close()


def _words(handle: Any, height: float) -> Iterator[Line]:
    codes = (raw.FPDFText_GetUnicode(handle, at) for at in range(raw.FPDFText_CountChars(handle)))
    text = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes).replace("\ufffe", HYPHEN)
    x, y, box, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF(), raw.FS_MATRIX()
    colour = [ctypes.c_uint() for _ in "rgba"]
    name = ctypes.create_string_buffer(200)
    for word in _WORD.finditer(text):
        first = word.start()
        raw.FPDFText_GetCharOrigin(handle, first, x, y)
        raw.FPDFText_GetLooseCharBox(handle, word.end() - 1, box)
        raw.FPDFText_GetMatrix(handle, first, matrix)
        raw.FPDFText_GetFontInfo(handle, first, name, len(name), None)
        raw.FPDFText_GetFillColor(handle, first, *colour)
        font = name.value.lower()
        yield Line(
            text=_spelled(word[0]),
            left=x.value,
            right=box.right,
            y=height - y.value,
            size=round(2 * raw.FPDFText_GetFontSize(handle, first) * math.hypot(matrix.c, matrix.d)) / 2 or 1,
            bold=bool(re.search(rb"bold|black|heavy|cmbx|-medi", font)),
            fixed=bool(re.search(rb"courier|mono|consol|menlo|cmtt", font)),
            font=font,
            coloured=len({part.value for part in colour[:3]}) > 1,
        )


def _spelled(word: str) -> str:
    if word.isascii():
        return word
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    word = re.sub("[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), word)
    # Word sets its bullets in symbol fonts, at private code points; other glyphs there are icons.
    return "•" if word in "\uf0b7\uf0a7\uf0d8\uf0fc\uf076" else re.sub("[\ue000-\uf8ff]", "", word)


def _continues(line: Sequence[Line], word: Line) -> bool:
    last, size = line[-1], max(line[-1].size, word.size)
    if abs(word.y - last.y) > size / 2 or word.left < last.left:
        return False
    first = line[0].text
    is_item = MARKER.fullmatch(first) or (len(line) == 1 and _SECTION_NUMBER.fullmatch(first))
    # A gap in a list item or before a comma is a tab or an icon, and no column.
    widest = 3.5 if is_item or word.text in (",", ".", ")") else _COLUMN_GAP
    return word.left - last.right < size * widest or (last.fixed and word.fixed)


def _joined(words: Sequence[Line]) -> Line:
    worded = [word for word in words if any(map(str.isalpha, word.text))] or words
    size = Counter(word.size for word in worded).most_common(1)[0][0]
    return Line(
        text=" ".join(word.text for word in words if word.text),
        left=words[0].left,
        right=words[-1].right,
        y=next(word.y for word in worded if word.size == size),
        size=size,
        bold=all(word.bold for word in worded),
        fixed=all(word.fixed for word in words),
        font=worded[0].font,
        coloured=all(word.coloured for word in worded),
    )
