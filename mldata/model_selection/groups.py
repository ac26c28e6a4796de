"""Rows that must stay together: those that the caller names, or those with equal features."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from mldata._support.matrices import Array, Matrix
from mldata._support.names import choose
from mldata._support.validation import numeric_matrix
from mldata.dataset import Dataset
from mldata.errors import InputError
from mldata.model_selection.seeds import splitmix

_CELLS_PER_BLOCK = 2**16


def duplicate_groups(X: Any) -> Array:
    """Give rows with equal features the same id, counting from 0 in order of first appearance.

    ``X`` is a Dataset, a dense or sparse matrix, or a list of texts. A Dataset with texts and no features
    is compared by its texts. Two missing values (NaN) are equal. The comparison is exact: a hash only picks
    the rows that are worth comparing.

    >>> duplicate_groups([[1, 2], [3, 4], [1, 2]]).tolist()
    [0, 1, 0]
    """
    if isinstance(X, Dataset):
        X = X.X if X.X.shape[1] or not X.texts else X.texts
    if _is_list_of_texts(X):
        return group_ids(X, None, len(X))
    matrix = numeric_matrix(X, "X")
    _, hashed, counts = np.unique(_row_hashes(matrix), return_inverse=True, return_counts=True)
    suspects = np.flatnonzero(counts[hashed] > 1)
    first = np.arange(matrix.shape[0])
    seen: dict[bytes, int] = {}
    for start in range(0, len(suspects), step := _block_rows(matrix)):
        rows = suspects[start : start + step]
        first[rows] = list(map(seen.setdefault, _row_bytes(matrix[rows]), rows.tolist()))
    ids: Array = np.cumsum(first == np.arange(len(first))) - 1
    return ids[first]


def first_of_group(ids: Array) -> Array:
    """For each row, the first row that has its id."""
    return np.unique(ids, return_index=True)[1][ids]


def _is_list_of_texts(X: Any) -> bool:
    is_column = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    return is_column and all(isinstance(row, str) for row in X)


def _block_rows(matrix: Matrix) -> int:
    return max(1, _CELLS_PER_BLOCK * matrix.shape[0] // max(1, matrix.size))


def _bits(values: Array) -> Array:
    """A uint64 copy in which equal values have equal bits, and zero has none."""
    if values.dtype.kind != "f":
        return values.astype(np.uint64, order="C")
    floats = np.add(values, 0.0, dtype=np.float64, order="C")  # Adding zero turns -0.0 into 0.0.
    np.copyto(floats, np.nan, where=np.isnan(floats))
    return floats.view(np.uint64)


def _row_hashes(matrix: Matrix) -> Array:
    def folded(values: Array) -> Array:
        # Round numbers differ only in their top bits, which a multiplication would mostly push out.
        bits = _bits(values)
        bits ^= bits >> np.uint64(40)
        return bits

    multipliers = splitmix(0, matrix.shape[1]) | np.uint64(1)
    hashes = np.zeros(matrix.shape[0], np.uint64)
    for start in range(0, len(hashes), step := _block_rows(matrix)):
        if isinstance(matrix, np.ndarray):
            hashes[start : start + step] = folded(matrix[start : start + step]) @ multipliers
        else:
            bounds = matrix.indptr[start : start + step + 1]
            cells = slice(bounds[0], bounds[-1])
            running = np.zeros(bounds[-1] - bounds[0] + 1, np.uint64)
            np.cumsum(folded(matrix.data[cells]) * multipliers[matrix.indices[cells]], out=running[1:])
            hashes[start : start + step] = np.diff(running[bounds - bounds[0]])
    return hashes


def _row_bytes(matrix: Matrix) -> Iterable[bytes]:
    if isinstance(matrix, np.ndarray):
        return (row.tobytes() for row in _bits(matrix))
    cells = np.column_stack([matrix.indices.astype(np.uint64), _bits(matrix.data)])
    return (
        cells[start:stop].tobytes() for start, stop in zip(matrix.indptr, matrix.indptr[1:], strict=False)
    )


def group_ids(groups: Any, X: Any, rows: int) -> Array:
    """Number the groups by first appearance, so that their names do not affect the folds."""
    if isinstance(groups, str):
        choose(groups, ["duplicates"], "groups", "Or pass one group name per row.")
        if X is None:
            raise InputError('groups="duplicates" compares features, so pass a Dataset, not only its labels.')
        return duplicate_groups(X)
    names = np.asarray(groups, dtype=object)
    if names.shape != (rows,):
        raise InputError(f"groups needs one name for each of {rows:,} rows, but its shape is {names.shape}.")
    numbers: dict[Hashable, int] = {}
    ids = np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.intp)
    for name, number in numbers.items():
        # NaN differs from itself, and pandas' NA answers neither yes nor no.
        if name is None or str(name == name) != "True":
            raise InputError(
                f"groups has no value at index {np.argmax(ids == number)}. Give every row a group."
            )
    return ids
