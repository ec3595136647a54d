"""Tells lines that were wrapped from lines that were meant to end."""

import re
from collections.abc import Sequence
from itertools import pairwise

# Editors and mail programs wrap between these columns.
_NARROWEST, _WIDEST = 55, 130
_LABEL = re.compile(r"[*_]*+[^\W\d][\w ()/-]{0,24}[*_]*+:[*_]*+\s|[•▪◦‣☒☑☐✓✔✗✘]|\[[ xX]\] |\d+[.)]\s")
_ENDS_ITSELF = re.compile(r"[?？][*_]*$|^\*\*[^*]+\*\*$|\S(\t| {3})")
_UNSPACED = re.compile("[\u2e80-\u9fff\uff00-\uffef]")


def unwrap(lines: Sequence[str]) -> str:
    return lines[0] + "".join(_joint(before, line) + line for before, line in pairwise(lines))


def is_question(text: str) -> bool:
    return text.rstrip("*_ \"'”").endswith(("?", "？", "؟"))


def _joint(before: str, line: str) -> str:
    if _LABEL.match(line) or _ENDS_ITSELF.search(before) or len(before) > _WIDEST:
        return "\n"
    if _UNSPACED.match(before[-1:]) and _UNSPACED.match(line):
        return "" if len(before) >= _NARROWEST // 2 else "\n"
    if before.endswith((".", "!", "。")) and is_question(line):
        return "\n"
    return " " if line[:1].islower() or len(before) >= _NARROWEST else "\n"
