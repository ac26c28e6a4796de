"""How even a set of folds is, beside the best that whole numbers allow."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mldata._support.columnwise import column_totals
from mldata._support.matrices import Array, Csr
from mldata._support.tables import Table
from mldata.errors import InputError
from mldata.model_selection.columns import check_cells, label_pairs, sparse_labels, sum_rows


@dataclass(frozen=True, repr=False)
class FoldQuality:
    """Lower is better for every measure, and no folds can go below a ``_floor``.

    - ``size_spread``: the rows of the largest fold less those of the smallest.
    - ``label_deviation``: the mean of ``|count - total / k|`` over labels and folds.
    - ``empty_cells``: the (fold, label) cells without a positive.
    - ``label_distribution``: the LD of Sechidis et al., the mean distance between a label's odds in a
      fold and in the whole. It is infinite if a fold lacks negatives of a label that has some.
    - ``pair_deviation``: like ``label_deviation``, over the pairs of labels that occur. None unless wanted.

    Over several repeats, the two counts are those of the worst repeat and the rest are means.
    """

    size_spread: int
    size_spread_floor: int
    label_deviation: float
    label_deviation_floor: float
    empty_cells: int
    empty_cells_floor: int
    label_distribution: float
    pair_deviation: float | None = None
    pair_deviation_floor: float | None = None

    def table(self) -> Table:
        rows: list[list[Any]] = [
            ["fold size, largest - smallest", self.size_spread, self.size_spread_floor],
            ["label count, mean deviation", self.label_deviation, self.label_deviation_floor],
            ["pair count, mean deviation", self.pair_deviation, self.pair_deviation_floor],
            ["fold-label cells without a positive", self.empty_cells, self.empty_cells_floor],
            ["label distribution (LD)", self.label_distribution, None],
        ]
        return Table(["measure", "value", "floor"], [row for row in rows if row[1] is not None])

    def __repr__(self) -> str:
        return self.table().render()

    def _repr_html_(self) -> str:
        return self.table().render("html")


def fold_quality(
    data: Any, folds: Iterable[tuple[ArrayLike, ArrayLike]], *, pairs: bool = False
) -> FoldQuality:
    """Measure the (train, test) indices from any tool on a Dataset or a 0/1 matrix (rows x labels).

    The test sets must hold each row once, or once per repeat. ``pairs=True`` measures label pairs too.

    >>> Y = [[1], [1], [0], [0]]
    >>> quality = fold_quality(Y, [([2, 3], [0, 1]), ([0, 1], [2, 3])])
    >>> quality.label_deviation, quality.label_deviation_floor, quality.empty_cells
    (1.0, 0.0, 1)
    """
    Y = sparse_labels(data, "fold_quality")
    return measure(Y, as_assignments(folds, Y.shape[0]), pairs=pairs)


def as_assignments(folds: Iterable[tuple[ArrayLike, ArrayLike]], rows: int) -> Array:
    """The fold of each row (repeats x rows), from (train, test) pairs."""
    problem = f"The test sets must hold each of the {rows:,} rows once per repeat, as k-fold splitters' do."
    repeats: list[Array] = []
    current, fold, left = np.full(rows, -1, np.int32), 0, rows
    for _, test in folds:
        members = np.asarray(test)
        if members.dtype.kind not in "iu" or not members.size or members.min() < 0 or members.max() >= rows:
            raise InputError(problem)
        current[members] = fold
        fold, left = fold + 1, left - members.size
        if left <= 0:
            if left or current.min() < 0 or (repeats and fold != repeats[0].max() + 1):
                raise InputError(problem)
            repeats.append(current)
            current, fold, left = np.full(rows, -1, np.int32), 0, rows
    if fold or not repeats:
        raise InputError(problem)
    return np.array(repeats)


def fold_counts(Y: Csr, assignment: Array) -> Array:
    """The positives of each column in each fold (k x columns)."""
    k = int(assignment.max()) + 1
    check_cells(Y.shape[1], k)
    return sum_rows(Y, assignment, k).toarray()


def _mean(values: Array) -> float:
    return float(values.mean()) if values.size else 0.0


def _deviation(matrix: Csr, assignments: Array, k: int) -> tuple[float, float]:
    totals = column_totals(matrix)
    found = [_mean(np.abs(fold_counts(matrix, each) - totals / k)) for each in assignments]
    left_over = totals % k
    return float(np.mean(found)), _mean(2 * left_over * (k - left_over) / k**2)


def measure(Y: Csr, assignments: Array, *, pairs: bool) -> FoldQuality:
    rows, k, totals = Y.shape[0], int(assignments.max()) + 1, column_totals(Y)
    mixed = totals < rows
    spreads, empty, distances = [], [], []
    for assignment in assignments:
        sizes, counts = np.bincount(assignment), fold_counts(Y, assignment)
        with np.errstate(divide="ignore"):
            odds = counts[:, mixed] / (sizes[:, None] - counts[:, mixed])
        spreads.append(int(np.ptp(sizes)))
        empty.append(counts.size - int(np.count_nonzero(counts)))
        distances.append(_mean(np.abs(odds - totals[mixed] / (rows - totals[mixed]))))
    return FoldQuality(
        max(spreads),
        int(rows % k > 0),
        *_deviation(Y, assignments, k),
        max(empty),
        int(np.maximum(k - totals, 0).sum()),
        float(np.mean(distances)),
        *(_deviation(label_pairs(Y), assignments, k) if pairs else (None, None)),
    )
