"""The little of a sparse matrix that searching needs. Importing scipy's takes longer than a whole start."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.integer[Any]]


class Columns(NamedTuple):
    """A matrix of which only the entries that are not zero are held, column after column."""

    starts: Places
    """Where each column begins in `rows` and `values`, and then where the last ends."""
    rows: Places
    values: NDArray[Any]

    @classmethod
    def of(cls, rows: Places, columns: Places, values: NDArray[Any], width: int) -> Self:
        """The entries of a column stay in the order in which they are given."""
        starts = np.zeros(width + 1, np.int32)
        np.cumsum(np.bincount(columns, minlength=width), out=starts[1:])
        order = np.argsort(columns, kind="stable")
        return cls(starts, rows[order].astype(np.int32, copy=False), values[order])

    def entries(self) -> tuple[Places, Places, NDArray[Any]]:
        """The row, column and value of each."""
        columns = np.arange(len(self.starts) - 1, dtype=np.int32)
        return self.rows, np.repeat(columns, np.diff(self.starts)), self.values

    def only(self, columns: Places) -> "Columns":
        """Those columns, in that order."""
        first = self.starts[columns]
        sizes = self.starts[columns + 1] - first
        starts = np.concatenate([[0], np.cumsum(sizes)])
        places = np.arange(starts[-1]) + np.repeat(first - starts[:-1], sizes)
        return Columns(starts, self.rows[places], self.values[places])

    def beside(self, other: "Columns") -> "Columns":
        """These columns, and then the other's."""
        return Columns(
            np.concatenate([self.starts, other.starts[1:] + self.starts[-1]]),
            np.concatenate([self.rows, other.rows]),
            np.concatenate([self.values, other.values]),
        )

    def transposed(self, height: int) -> "Columns":
        rows, columns, values = self.entries()
        return Columns.of(columns, rows, values, height)

    def times(self, weights: NDArray[Any], height: int) -> NDArray[Any]:
        """The sum of the columns, each with its weight."""
        total = np.zeros(height, self.values.dtype)
        np.add.at(total, self.rows, self.values * np.repeat(weights, np.diff(self.starts)))
        return total
