"""Columns that are held one by one, each dense or sparse, and the block of rows that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np

from mldata._support import sparse
from mldata._support.matrices import Array, Matrix, to_csr


@dataclass(slots=True)
class Numbers:
    """A vector with NaN for a missing value. Where ``positions`` is given, all other cells are zero."""

    length: int
    values: Array
    positions: Array | None = None

    @classmethod
    def compact(cls, cells: Array) -> Self:
        """Keep only the non-zero cells, if that saves memory."""
        positions = (cells != 0).nonzero()[0]
        if 2 * len(positions) >= len(cells):
            return cls(len(cells), cells)
        return cls(len(cells), cells[positions], positions.astype(np.int32))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The vectors one after the other, sparse if they all are."""
        starts = list(accumulate((part.length for part in parts), initial=0))
        if any(part.positions is None for part in parts):
            return cls(starts[-1], np.concatenate([part.dense() for part in parts]))
        positions = [np.asarray(part.positions) + start for part, start in zip(parts, starts, strict=False)]
        return cls(starts[-1], np.concatenate([part.values for part in parts]), np.concatenate(positions))

    def dense(self) -> Array:
        if self.positions is None:
            return self.values
        cells = np.zeros(self.length)
        cells[self.positions] = self.values
        return cells


def side_by_side(vectors: Sequence[Numbers], rows: int, *, as_sparse: bool) -> Matrix:
    """The matrix whose columns are these vectors."""
    if not as_sparse:
        block = np.empty((rows, len(vectors)), order="F")
        for index, vector in enumerate(vectors):
            block[:, index] = vector.dense()
        return block
    every_row = np.arange(rows, dtype=np.int32)
    positions = [every_row if vector.positions is None else vector.positions for vector in vectors]
    values = np.concatenate([np.empty(0), *(vector.values for vector in vectors)])
    starts = np.cumsum([0, *map(len, positions)])
    by_column = (values, np.concatenate([every_row[:0], *positions]), starts)
    return to_csr(sparse.csc_array(by_column, shape=(rows, len(vectors))))
