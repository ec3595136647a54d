"""Dividing a number of tokens among claims that may ask for more."""

from collections.abc import Iterable


class Claim:
    """For something that can be cut anywhere."""

    def __init__(self, wanted: int) -> None:
        self.wanted = wanted
        self.granted = 0

    def grow(self, most: int) -> None:
        self.granted = max(self.granted, min(self.wanted, most))


class ListClaim(Claim):
    """For things that go in whole or not at all, in order."""

    def __init__(self, sizes: Iterable[int]) -> None:
        self._sizes = list(sizes)
        super().__init__(sum(self._sizes))
        self.count = 0

    @property
    def first(self) -> int:
        return self._sizes[0] if self._sizes else 0

    def grow(self, most: int) -> None:
        while self.count < len(self._sizes) and self.granted + self._sizes[self.count] <= most:
            self.granted += self._sizes[self.count]
            self.count += 1


def divide(tokens: int, rounds: Iterable[tuple[Claim, float]]) -> None:
    """Lets each claim in turn grow to its ceiling, while tokens last. A claim may come up several times."""
    for claim, ceiling in rounds:
        before = claim.granted
        claim.grow(int(min(ceiling, before + tokens)))
        tokens -= claim.granted - before
