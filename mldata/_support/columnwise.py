"""Facts about each column of a dense or CSR matrix. Sparse data is never made dense."""

import numpy as np

from mldata._support.matrices import Array, Csr, Matrix


def column_counts(matrix: Matrix, mask: Array) -> Array:
    """How many of each column's stored cells the mask selects."""
    if isinstance(matrix, np.ndarray):
        return np.asarray(mask.sum(axis=0, dtype=np.int32), np.intp)
    return np.bincount(matrix.indices[mask], minlength=matrix.shape[1])


def nonzero_counts(matrix: Matrix) -> Array:
    if isinstance(matrix, np.ndarray):
        return column_counts(matrix, matrix != 0)
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def column_totals(matrix: Csr) -> Array:
    return np.asarray(np.ones(matrix.shape[0], np.int32) @ matrix, np.int64)


def extremes(matrix: Matrix, *, skip_nan: bool = False) -> tuple[Array, Array]:
    """Each column's least and greatest value. Both are NaN if it has one or, with ``skip_nan``, no other."""
    least, greatest = (np.fmin, np.fmax) if skip_nan else (np.minimum, np.maximum)
    if isinstance(matrix, np.ndarray):
        return least.reduce(matrix), greatest.reduce(matrix)
    lowest = np.zeros(matrix.shape[1], matrix.dtype)
    # A column without a zero starts from one of its own values.
    is_full = nonzero_counts(matrix) == matrix.shape[0]
    first = matrix.indices[: matrix.indptr[1]]
    lowest[first] = np.where(is_full[first], matrix.data[: len(first)], 0)
    highest = lowest.copy()
    with np.errstate(invalid="ignore"):
        least.at(lowest, matrix.indices, matrix.data)
        greatest.at(highest, matrix.indices, matrix.data)
    return lowest, highest
