"""Pages that are pictures, as lines that can be laid out like any others."""

import math
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

from PIL import Image

from bots.knowledge.reading import formats
from bots.knowledge.reading.ocr import MOST_PIXELS, Recognised, recognise
from bots.knowledge.reading.pdf.words import Line
from storage.extras import needs

_MOST_PAGES_NAMED = 10
# Of the box that is found around a line, the font's size is about this share.
_FONT_SHARE = 0.75
# Boxes differ by a quarter with the letters in them, so only a clearly taller one is larger print.
_HEADING_HEIGHT = 1.35


class Scans:
    """The scanned pages of one document, by number."""

    def __init__(self, on_page: Callable[[], None]) -> None:
        self.pages: dict[int, Recognised] = {}
        self._on_page = on_page
        self._left_out: list[int] = []

    @property
    def has_room(self) -> bool:
        return formats.is_installed("ocr") and len(self.pages) < formats.MOST_SCANNED_PAGES

    @property
    def gap(self) -> str:
        gaps = []
        if self._left_out:
            advice = (
                f"only {formats.MOST_SCANNED_PAGES} scanned pages of a file are read, so split it"
                if formats.is_installed("ocr")
                else needs("ocr", "scanned text")
            )
            gaps.append(f"there is only a picture on p. {_named(self._left_out)}; {advice}")
        if partly := [number for number, page in self.pages.items() if page.partly]:
            gaps.append(f"some writing on p. {_named(partly)} is unclear, or in an alphabet that is not read")
        return "; ".join(gaps)

    def read(self, number: int, picture: Image.Image) -> None:
        self.pages[number] = recognise(picture)
        self._on_page()

    def read_page(self, number: int, page: Any) -> None:
        if not self.has_room:
            self._left_out.append(number)
            return
        width, height = page.get_size()
        scale = min(
            math.sqrt(MOST_PIXELS / (width * height)), math.sqrt(MOST_PIXELS) * 4 / max(width, height)
        )
        self.read(number, page.render(scale=scale).to_pil().convert("RGB"))

    def laid_out(self, number: int, body_size: float = 11) -> tuple[list[Line], float]:
        """Its lines and its height, scaled so that its ordinary print has the size of the document's."""
        page = self.pages[number]
        usual = median([line.height for line in page.lines for _ in line.text] or [1])
        scale = body_size / (_FONT_SHARE * usual)
        lines = [
            Line(
                text=line.text,
                left=line.left * scale,
                right=line.right * scale,
                y=line.middle * scale + body_size / 3,
                size=body_size * (1.5 if line.height > _HEADING_HEIGHT * usual else 1),
            )
            for line in page.lines
        ]
        return lines, page.height * scale


def _named(pages: Sequence[int]) -> str:
    more = f" and {len(pages) - _MOST_PAGES_NAMED} more" if len(pages) > _MOST_PAGES_NAMED else ""
    return ", ".join(map(str, pages[:_MOST_PAGES_NAMED])) + more
