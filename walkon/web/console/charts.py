"""The figures behind a chart of stacked bars, one for each day. A template draws them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

_ROUND_TOPS = (1, 2, 4, 6, 8, 10)


@dataclass(frozen=True)
class Series:
    """One colour of a chart."""

    label: str
    tone: str
    values: Sequence[float]


@dataclass(frozen=True)
class Column:
    """One day: what pointing at it says, and each part's tone, top and height, in percent."""

    title: str
    parts: Sequence[tuple[str, float, float]]


@dataclass(frozen=True, kw_only=True)
class Chart:
    """Series that are stacked, from the first up."""

    title: str
    days: Sequence[str]
    series: Sequence[Series]
    shown: Callable[[float], str]
    empty: str
    """Said instead, if all is zero."""
    limit: float | None = None
    """A daily budget, drawn as a line."""
    is_cumulative: bool = False
    """Each series is named by how far the stack reaches, and not by its own part."""

    @property
    def highest(self) -> float:
        return max(map(sum, zip(*(each.values for each in self.series), strict=True)), default=0)

    @property
    def top(self) -> float:
        """A round number whose half is round too."""
        highest = max(self.highest, self.limit or 0)
        scale: float = 10 ** math.floor(math.log10(highest))
        top = next(scale * each for each in _ROUND_TOPS if scale * each >= highest)
        return 2 if top == 1 else top

    @property
    def labels(self) -> list[str]:
        return [day_name(self.days[index]) for index in (0, len(self.days) // 2, -1)]

    @property
    def columns(self) -> list[Column]:
        columns, top = [], self.top
        for index, day in enumerate(self.days):
            reached, parts, said = 0.0, [], []
            for each in self.series:
                if value := each.values[index]:
                    reached += value
                    parts.append(
                        (each.tone, round(100 - 100 * reached / top, 2), round(100 * value / top, 2))
                    )
                    said.append(f"{each.label} {self.shown(reached if self.is_cumulative else value)}")
            columns.append(Column(f"{day_name(day)}: {', '.join(said) or 'none'}", parts))
        return columns


def day_name(day: str) -> str:
    when = date.fromisoformat(day)
    return f"{when.day} {when:%b}"


def percentile(counts: Mapping[float, float], share: float) -> float:
    """Of values that were each counted so often. 0 if there are none."""
    left = share * sum(counts.values())
    for value in sorted(counts):
        if (left := left - counts[value]) <= 0:
            return value
    return 0
