"""Which of the passages that were found a chat model gets to read."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from bots.knowledge.passage import Passage
from bots.knowledge.search.findings import Findings
from bots.model.tokens import estimate_tokens

# In ranking scores. A passage this far behind the best one is hardly ever the answer.
_OUT_OF_REACH = 0.75
_TAG_TOKENS = 26
_OWN_TAG = re.compile(r"<(?=\s*/?\s*passage)", re.IGNORECASE)
# A short text, such as "Yes, you can.", says something else under another heading.
_SPEAKS_FOR_ITSELF = 200


def pack(findings: Findings, tokens: int) -> list[Passage]:
    """Best first, within `tokens`, and within less of them the surer the search is. Never none."""
    room = tokens * min(1.0, 1.4 - findings.confidence)
    chosen: dict[Passage, int] = {}
    seen: set[tuple[str, ...]] = set()
    for hit in findings.hits:
        passage = hit.passage
        if hit.score < findings.hits[0].score - _OUT_OF_REACH or (chosen and room < _TAG_TOKENS):
            break
        size = _size(passage)
        if size > room and chosen:
            continue
        text = " ".join(passage.text.split())
        content = (text,) if len(text) >= _SPEAKS_FOR_ITSELF else (text, *passage.headings)
        if content not in seen:
            chosen[passage] = size
            seen.add(content)
            room -= size
    # A prompt takes a passage whole or not at all, so none may grow to most of it.
    return [_joined(run) for run in _runs(chosen, largest=tokens // 3)]


def numbered(passages: Sequence[Passage]) -> list[tuple[str, int]]:
    """As they stand in a prompt, each with its tokens."""
    # A joined passage is a copy, which the cache would keep alive.
    return [
        (_mark_up(number, each), _size(each) if each.pieces == 1 else _size.__wrapped__(each))
        for number, each in enumerate(passages, 1)
    ]


def _mark_up(number: int, passage: Passage) -> str:
    """A document cannot close its own tag, and so cannot speak as the prompt."""
    text = _OWN_TAG.sub("&lt;", passage.text)
    return f'<passage number="{number}" title="{html.escape(passage.title)}">\n{text}\n</passage>'


@lru_cache(maxsize=16_384)
def _size(passage: Passage) -> int:
    return estimate_tokens(_mark_up(99, passage))


def _runs(sizes: dict[Passage, int], *, largest: int) -> Iterable[Sequence[Passage]]:
    """Neighbours within a section, in the order of the best of each run."""
    left = {(each.document, each.position): each for each in sizes}
    while left:
        best = left.pop(next(iter(left)))
        run = [best]
        for step in (1, -1):
            place = best.position + step
            while (neighbour := left.get((best.document, place))) and neighbour.title == best.title:
                if sum(sizes[each] for each in (*run, neighbour)) > largest:
                    break
                run.append(left.pop((best.document, place)))
                place += step
        yield sorted(run, key=lambda each: each.position)


def _joined(run: Sequence[Passage]) -> Passage:
    if len(run) == 1:
        return run[0]
    return replace(run[0], text="\n\n".join(each.text for each in run), pieces=len(run))
