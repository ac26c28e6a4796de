"""Exact nearest neighbours by brute force, in bounded memory."""

import numpy as np

from mldata._support.matrices import Array, Matrix, row_blocks, stored_values
from mldata.learners.distances import Distances, Parts, lengths, product
from mldata.learners.parallel import map_threads

# Within these squared lengths, float32 neither overflows nor, for whole numbers, rounds.
_SAFE, _EXACT = 1e30, 2.0**22


class Neighbours(Distances):
    """Searches in float32, and again in float64 for the rows where rounding could have changed the answer.

    >>> X = np.array([[0.0], [1.0], [3.0]])
    >>> Neighbours(X).find(X, 1, are_fixed_rows=True).tolist()
    [[1], [0], [1]]
    """

    def __init__(self, X: Matrix) -> None:
        super().__init__(X)
        self._is_safe = self._fixed[0][-1].max() < _SAFE
        self._rough = _single(self._fixed) if self._is_safe else self._fixed
        self._is_whole = _is_whole(X[:1]) and _is_whole(X)

    def find(self, X: Matrix, k: int, *, are_fixed_rows: bool = False, n_jobs: int | None = None) -> Array:
        """Return the k fixed rows nearest to each row of ``X``. Of rows at equal distance, the earlier wins.

        With ``are_fixed_rows``, ``X`` is the fixed rows, and none is its own neighbour.
        """

        def nearest(parts: Parts, fixed: Parts, own: Array, count: int) -> tuple[Array, Array]:
            distances = product(parts, fixed)
            if are_fixed_rows:
                distances[np.arange(len(own)), own] = np.inf
            columns = _smallest(distances, count)
            return columns, np.take_along_axis(distances, columns, axis=1)

        def search(block: slice) -> Array:
            dense, rare = parts = self._parts(X[block])
            own, squares = np.arange(block.start, block.stop), lengths(dense, rare)
            if not self._is_safe or squares.max() >= _SAFE or k >= self.rows:
                return nearest(parts, self._fixed, own, k)[0]
            columns, values = nearest(_single(parts), self._rough, own, k + 1)
            # No partial sum for a row as near as the k-th exceeds this, which bounds the rounding error.
            reach = (2 * np.sqrt(squares) + np.sqrt(np.abs(values[:, -2] + squares))) ** 2
            terms = np.count_nonzero(dense, axis=1) + np.diff(rare.indptr) + 3
            unsure = values[:, -1] - values[:, -2] <= 2 * terms * 2.0**-24 * reach + 1e-30
            if self._is_whole and _is_whole(X[block]):
                unsure &= reach >= _EXACT
            if unsure.any():
                columns[unsure, :k] = nearest((dense[unsure], rare[unsure]), self._fixed, own[unsure], k)[0]
            return columns[:, :k]

        # Fewer than about a hundred rows at a time would leave the matrix product waiting on memory.
        blocks = row_blocks(X.shape[0], self.rows, int(np.clip(128 * self.rows, 2**20, 2**23)))
        return np.concatenate(map_threads(search, blocks, n_jobs))


def _single(parts: Parts) -> Parts:
    return parts[0].astype(np.float32), parts[1].astype(np.float32)


def _is_whole(X: Matrix) -> bool:
    values = stored_values(X)
    return bool((values == np.rint(values)).all())


def _smallest(values: Array, k: int) -> Array:
    """The columns of each row's k smallest values, in rising order. Ties go to the lower column."""
    rows, width = values.shape
    # The k-th smallest of some groups' minima bounds the k-th smallest value, at a fraction of the cost.
    groups = min(max(8 * k, 256), width)
    minima = values[:, : width - width % groups].reshape(rows, -1, groups).min(axis=1)
    bound = np.partition(minima, k - 1, axis=1)[:, k - 1 : k]
    row, column = np.divmod(np.flatnonzero(values <= bound), width)
    found, firsts = values[row, column], np.searchsorted(row, np.arange(rows))
    # Thousands of rows can tie at the bound, as in text. Only the first k of them can be chosen.
    tied = found == bound[row, 0]
    ties_before = np.cumsum(tied) - tied
    possible = ~tied | (ties_before - ties_before[firsts][row] < k)
    row, column, found = row[possible], column[possible], found[possible]
    ranked = column[np.lexsort((found, row))]
    return np.asarray(ranked[np.searchsorted(row, np.arange(rows))[:, None] + np.arange(k)])
