"""Tells lines that were wrapped from lines that were meant to end."""

import re
from collections.abc import Sequence

# Editors and mail programs wrap at 65 to 120 columns.
_WRAPPED = 55
_LABEL = re.compile(r"[*_]*[^\W\d][\w ()/-]{0,24}[*_]*:[*_]*\s|[•▪◦‣]|\d+[.)]\s")
_UNSPACED = re.compile("[\u2e80-\u9fff\uff00-\uffef]")


def unwrap(lines: Sequence[str]) -> str:
    text = [lines[0]]
    for before, line in zip(lines, lines[1:], strict=False):
        if _UNSPACED.match(before[-1:]) and _UNSPACED.match(line) and len(before) >= _WRAPPED // 2:
            joint = ""
        elif line[:1].islower() and not _LABEL.match(line):
            joint = " "
        elif len(before) < _WRAPPED or _LABEL.match(line):
            joint = "\n"
        else:
            joint = " "
        text += [joint, line]
    return "".join(text)
