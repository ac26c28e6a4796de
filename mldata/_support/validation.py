"""Checking the feature and label matrices that a caller gives, dense or sparse."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from mldata._support import sparse
from mldata._support.matrices import UNKNOWN, Matrix, stored_values, to_csr, with_dtype
from mldata.errors import InputError


def _from_data_frame(frame: Any) -> Any:
    if frame.shape[1] and hasattr(frame, "sparse") and all(dtype.fill_value == 0 for dtype in frame.dtypes):
        return frame.sparse.to_coo()
    if all(isinstance(dtype, np.dtype) for dtype in frame.dtypes):
        return frame
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)  # pandas' own missing value is not a number.


def numeric_matrix(values: Any, name: str, dtype: DTypeLike | None = None) -> Matrix:
    """Return a two-dimensional ndarray or CSR array of real numbers, sparse if ``values`` is."""
    try:
        if hasattr(values, "isna") and hasattr(values, "columns"):
            values = _from_data_frame(values)
        is_sparse = hasattr(values, "tocsr") and sparse.issparse(values)
        matrix: Any = values if is_sparse else np.asarray(values)
        if matrix.dtype.kind == "O":
            matrix = matrix.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a matrix of numbers with rows of equal length: {error}") from error
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, but its type is {matrix.dtype}.")
    if matrix.ndim != 2:
        advice = f" For one column, pass {name}.reshape(-1, 1)." if matrix.ndim == 1 else ""
        raise InputError(f"{name} must have two dimensions, but its shape is {matrix.shape}.{advice}")
    checked = matrix if isinstance(matrix, np.ndarray) else to_csr(matrix)
    return checked if dtype is None else with_dtype(checked, dtype)


def label_matrix(values: Any, *, user: str | None, name: str = "Y") -> Matrix:
    """Return labels as int32 0/1, sparse if ``values`` is.

    ``user`` names the function that cannot handle unknown labels, for its error message. With
    ``user=None`` they are accepted, as -1 or NaN, and come back as -1.
    """
    matrix = numeric_matrix(values, name)
    cells = stored_values(matrix)
    integral = cells.dtype.kind != "f"
    if not cells.size or (integral and cells.min() >= 0 and cells.max() <= 1):
        return matrix.astype(np.int32, copy=False)

    others = cells[(cells != 0) & (cells != 1)]
    invalid = others[(others != UNKNOWN) & ~np.isnan(others)]
    if invalid.size:
        raise InputError(f"{name} must hold 0 and 1, one column per label, but it holds {invalid[0]:g}.")
    if (others == UNKNOWN).any() and np.count_nonzero(cells) == matrix.shape[0] * matrix.shape[1]:
        raise InputError(
            f"{name} holds -1 and no 0, so it looks coded ±1, and here -1 means an unknown label. "
            f"Convert it with ({name} > 0).astype(int)."
        )
    if others.size and user is not None:
        raise InputError(
            f"{user} cannot handle unknown labels, and {name} has {others.size:,} (-1 or NaN). "
            "Drop those rows or fill the labels in."
        )
    if others.size and not integral:
        matrix = matrix.copy()
        np.nan_to_num(stored_values(matrix), copy=False, nan=UNKNOWN)
    return matrix.astype(np.int32, copy=False)
