"""Choosing the parts of a passage to quote: the best one, and what it takes to understand it."""

import re
from collections.abc import Sequence

from bots.knowledge.search.parts import Part

# In characters. The sizes and the margin were settled by reading answers from two real handbooks.
_ENOUGH = 320
_OPENING = 450
_LONG = 900
_LONGEST = 1900
# A part that scores this close to the best answers too. A neighbour need only be related, or come next.
_MARGIN, _SHARE = 2.5, 0.6
_NEIGHBOUR_MARGIN = 9
_MOST_PARTS = 4
_FIRST_STEP = re.compile(r"\s*[01][.)]")
_CONTINUES = re.compile(
    r"\W*(it|its|they|their|this|that|these|those|such|he|she|his|her|but|however|otherwise|also|then|instead"
    r"|so|and|or|except|the exception"
    r"|unless|note|alternatively|for (example|instance)|if (not|so)"
    r"|in (that|this|these) cases?|furthermore|additionally|in addition)\b",
    re.IGNORECASE,
)


class Excerpt:
    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts
        self.chosen: set[int] = set()

    def take_opening(self) -> None:
        """For a question that the heading already matches: the section's start, and its steps."""
        for place in range(len(self._parts)):
            if self._size(self.chosen) < _OPENING or self._parts[place].kind == "step":
                self._add(self._with_context(place, whole_list=True), _LONGEST)

    def take_first_list(self) -> None:
        """For "which holidays …?": the list or table that the section opens with, if it does."""
        if leads_on(self._parts[0]) or self._parts[0].kind in ("bullet", "row"):
            self._add(self._with_context(0, whole_list=True), _LONG)

    def take_all(self, places: Sequence[int]) -> None:
        for place in places:
            self._add(self._with_context(place), _LONG)

    def take_best(self, scores: Sequence[float]) -> None:
        best, *others = sorted(range(len(scores)), key=lambda place: -scores[place])
        bar = max(scores[best] - _MARGIN, scores[best] * _SHARE)
        self.take_all([best, *(place for place in others if scores[place] >= bar)][:_MOST_PARTS])
        # A bare sentence reads as curt, and its conditions tend to be next to it.
        for place in (best - 1, best + 1, best + 2):
            is_neighbour = (
                self._is_next_sentence(place if place > best else best)
                and {place - 1, place + 1} & self.chosen
            )
            if (
                is_neighbour
                and self._size(self.chosen) < _ENOUGH
                and (scores[place] >= scores[best] - _NEIGHBOUR_MARGIN or place == best + 1)
            ):
                self._add(self._with_context(place), _LONG)

        # Leaving out a single sentence saves little, and it is often the condition.
        for place in sorted(self.chosen):
            if place + 2 in self.chosen and all(map(self._is_next_sentence, (place + 1, place + 2))):
                self._add({place + 1}, _LONG)

    def _add(self, places: set[int], limit: int) -> None:
        if not self.chosen or self._size(self.chosen | places) <= limit:
            self.chosen |= places

    def _with_context(self, place: int, *, whole_list: bool = False) -> set[int]:
        part = self._parts[place]
        if part.kind == "sentence":
            return self._sentence_with_context(place)
        block = self._block(place)
        is_short = self._size(block) <= (_LONG if whole_list else _ENOUGH) and (
            whole_list or part.kind != "row"
        )
        # The tail of a list that was too long for one passage is no procedure.
        is_procedure = part.kind == "step" and (
            0 not in block or bool(_FIRST_STEP.match(self._parts[0].text))
        )
        places = block if is_procedure or is_short else {place}
        before = min(block) - 1
        return places | {before} if before >= 0 and self._introduces(before) else places

    def _sentence_with_context(self, place: int) -> set[int]:
        first = last = place
        while first > max(place - 2, 0) and self._follows_on(first):
            first -= 1
        while last < place + 2 and last + 1 < len(self._parts) and self._follows_on(last + 1):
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
            if self._size(places | {other}) > (_LONGEST if self._parts[place].kind == "step" else _LONG):
                break
            places.add(other)
        return places

    def _introduces(self, place: int) -> bool:
        part = self._parts[place]
        if part.kind != "sentence" or place + 1 == len(self._parts):
            return False
        return leads_on(part) or self._parts[place + 1].kind in ("code", "step")

    def _follows_on(self, place: int) -> bool:
        before, part = self._parts[place - 1], self._parts[place]
        return before.kind == part.kind == "sentence" and bool(_CONTINUES.match(part.text))

    def _is_next_sentence(self, place: int) -> bool:
        return (
            0 < place < len(self._parts)
            and self._parts[place].kind == "sentence"
            and self._parts[place].block == self._parts[place - 1].block
        )

    def _block(self, place: int) -> set[int]:
        return {other for other, part in enumerate(self._parts) if part.block == self._parts[place].block}

    def _size(self, places: set[int]) -> int:
        return sum(len(self._parts[place].plain) for place in places)


def leads_on(part: Part) -> bool:
    """It promises something that comes next, or asks what comes next answers."""
    return part.kind == "sentence" and part.text.rstrip("*_").endswith((":", "：", "?", "？"))
