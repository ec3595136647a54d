"""Choosing the parts of a passage to quote: the best one, and what it takes to understand it."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from typing import Self

from bots.knowledge.search.parts import Part, joined

# In characters. They were settled by reading answers from two real handbooks.
_ENOUGH = 320
_OPENING = 450
_LONG = 900
_LONGEST = 1900
_FIRST_STEP = re.compile(r"\s*[01][.)]")
_CONTINUES = re.compile(
    r"\W*(it|its|they|their|this|that|these|those|such|he|she|his|her|but|however|otherwise|also|then|instead"
    r"|so|and|or|except|the exception"
    r"|unless|note|alternatively|for (example|instance)|if (not|so)"
    r"|in (that|this|these) cases?|furthermore|additionally|in addition)\b",
    re.IGNORECASE,
)
_POINTER = re.compile(
    r"\W*(?:(?:for|to (?:learn|find out|read)) (?:more|further|details|full)\b"
    r"|(?:also |please )?(?:see (?:also|the|our|\[|`)|refer to)|(?:read|learn) more"
    r"|more (?:info\w*|details)\b.{0,60}\b(?:found|available|in|at)\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Excerpt:
    """Some of a passage's parts."""

    parts: Sequence[Part]
    chosen: frozenset[int] = frozenset()
    echoes: frozenset[int] = frozenset()
    """Parts that the member has just pasted, which come along with nothing."""

    @property
    def text(self) -> str:
        return joined(self.parts, self.chosen)

    def with_part(self, place: int) -> Self:
        return self._with(self._with_context(place))

    def with_opening(self) -> Self:
        """For a question that the heading already matches: the section's start, and its steps."""
        opening = replace(self, chosen=frozenset())
        for place, part in enumerate(self.parts):
            if self._size(opening.chosen) < _OPENING or part.kind == "step":
                longer = opening._with(self._with_context(place, whole_list=True))
                opening = longer if not opening.chosen or self._size(longer.chosen) <= _LONGEST else opening
        return self._with(opening.chosen)

    def with_first_list(self) -> Self:
        """For "which holidays …?": the list or table that the section opens with, if it does."""
        if leads_on(self.parts[0]) or self.parts[0].kind in ("bullet", "row"):
            longer = self._with(self._with_context(0, whole_list=True))
            return longer if self._size(longer.chosen) <= _LONG else self
        return self

    def rounded_off(self) -> Self:
        """With each paragraph's first sentence, which is the rule, and with no hole of one sentence."""
        sentences = [place for place in self.chosen if self.parts[place].kind == "sentence"]
        holes = (place + 1 for place in sentences if place + 2 in self.chosen)
        rules = (min(self._block(place)) for place in sentences if self._size(self._block(place)) <= _LONG)
        return self._with({*rules, *filter(self._is_next_sentence, holes)})

    def _with(self, places: Set[int]) -> Self:
        chosen = set(self.chosen | places) - self.echoes
        # It must not end by sending the member elsewhere, or by announcing what they pasted.
        while len(chosen) > 1 and (
            points_elsewhere(self.parts[last := max(chosen)])
            or (last + 1 in self.echoes and leads_on(self.parts[last]))
        ):
            chosen.remove(last)
        return replace(self, chosen=frozenset(chosen))

    def _with_context(self, place: int, *, whole_list: bool = False) -> set[int]:
        part = self.parts[place]
        if part.kind == "sentence":
            return self._sentence_with_context(place)
        block = self._block(place)
        is_short = self._size(block) <= (_LONG if whole_list else _ENOUGH) and (
            whole_list or part.kind != "row"
        )
        # The tail of a list that was too long for one passage is no procedure.
        is_procedure = part.kind == "step" and (0 not in block or bool(_FIRST_STEP.match(self.parts[0].text)))
        places = block if is_procedure or is_short else {place}
        before = min(block) - 1
        return places | {before} if before >= 0 and self._introduces(before) else places

    def _sentence_with_context(self, place: int) -> set[int]:
        first = last = place
        while first > max(place - 2, 0) and self._follows_on(first):
            first -= 1
        while last < place + 2 and last + 1 < len(self.parts) and self._follows_on(last + 1):
            last += 1
        places = set(range(first, last + 1))
        # "Install it like this." may be a sentence or two before the colon that ends its paragraph.
        end = max(self._block(last))
        if self._introduces(end) and self._size(set(range(last + 1, end + 1))) <= _ENOUGH:
            places |= set(range(last, end + 1)) | self._start_of_block(end + 1)
        return places

    def _start_of_block(self, place: int) -> set[int]:
        places = {place}
        for other in sorted(self._block(place)):
            if self._size(places | {other}) > (_LONGEST if self.parts[place].kind == "step" else _LONG):
                break
            places.add(other)
        return places

    def _introduces(self, place: int) -> bool:
        part = self.parts[place]
        if part.kind != "sentence" or place + 1 == len(self.parts):
            return False
        return leads_on(part) or self.parts[place + 1].kind in ("code", "step")

    def _follows_on(self, place: int) -> bool:
        before, part = self.parts[place - 1], self.parts[place]
        return before.kind == part.kind == "sentence" and bool(_CONTINUES.match(part.text))

    def _is_next_sentence(self, place: int) -> bool:
        return (
            0 < place < len(self.parts)
            and self.parts[place].kind == "sentence"
            and self.parts[place].block == self.parts[place - 1].block
        )

    def _block(self, place: int) -> set[int]:
        return {other for other, part in enumerate(self.parts) if part.block == self.parts[place].block}

    def _size(self, places: Set[int]) -> int:
        return sum(len(self.parts[place].plain) for place in places)


def leads_on(part: Part) -> bool:
    """It promises something that comes next, or asks what comes next answers."""
    return part.kind == "sentence" and part.text.rstrip("*_").endswith((":", "：", "?", "？"))


def points_elsewhere(part: Part) -> bool:
    """Such as "For more, see the guide.", which answers nothing."""
    return part.kind == "sentence" and bool(_POINTER.match(part.text))
