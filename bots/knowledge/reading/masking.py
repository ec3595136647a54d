"""Masks the secrets in what OCR has read. No search of the folder would have found them there."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from bots.knowledge.reading.blocks import Heading, Outline
from bots.text.secrets import mask

_WORD = re.compile(r"\w+")


def masked(outline: Outline, *, typed: Iterable[str] = (), scanned: Iterable[str] = ()) -> Outline:
    """For a document with both kinds of page, give the lines of each. What was typed stays, as in any file.

    It goes by words, since a paragraph can run from one kind of page to the other.
    """
    spared = set(_WORD.findall(" ".join(typed))).difference(_WORD.findall(" ".join(scanned)))

    def safe(text: str) -> str:
        hidden = mask(text).text
        lost = Counter(_WORD.findall(text)) - Counter(_WORD.findall(hidden))
        return text if lost and lost.keys() <= spared else hidden

    elements = [
        replace(each, text=safe(each.text))
        if isinstance(each, Heading)
        else replace(each, opening=safe(each.opening), parts=tuple(map(safe, each.parts)))
        for each in outline.elements
    ]
    return replace(outline, elements=elements, title=safe(outline.title))
