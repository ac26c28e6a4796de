"""Checking the matrices that a binary file or a caller hands over whole, and making X and Y of them."""

from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from mldata._support import sparse
from mldata._support.matrices import Array, Matrix, check_dense_size, stored_values, to_csr, with_dtype
from mldata.dataset import default_names
from mldata.errors import FormatError
from mldata.formats import limits
from mldata.formats.assemble import stacked_matrices
from mldata.formats.columns import Column, Frame
from mldata.formats.label_values import decode_labels
from mldata.formats.options import ReadOptions


def is_matrix(value: Any) -> bool:
    numeric = isinstance(value, np.ndarray) or (hasattr(value, "tocsr") and sparse.issparse(value))
    return numeric and value.ndim == 2 and value.dtype.kind in "biuf"


def check_sparse_shape(shape: Sequence[int], path: Path | None) -> None:
    """Either side may be the rows, and each row costs memory even if it is empty."""
    limits.check_dimensions(path, columns=min(shape, default=0))
    limits.check_inflated(path, 64 * max(shape, default=0))


def checked_sparse(
    layout: str, parts: tuple[Array, Array, Array], shape: Sequence[int], path: Path | None
) -> Any:
    """A CSR or CSC array from a file's values, indices and offsets, which scipy would use unchecked."""
    values, indices, offsets = parts
    check_sparse_shape(shape, path)
    major, minor = shape if layout == "csr" else shape[::-1]
    if not (
        min(shape) >= 0
        and values.ndim == indices.ndim == 1
        and values.dtype.kind in "biuf"
        and {indices.dtype.kind, offsets.dtype.kind} <= {"i", "u"}
        and offsets.shape == (major + 1,)
        and offsets[0] == 0
        and (offsets[1:] >= offsets[:-1]).all()
        and offsets[-1] <= min(len(values), len(indices))
        and (not (used := indices[: offsets[-1]]).size or 0 <= used.min() <= used.max() < minor)
    ):
        raise FormatError(
            "a sparse matrix is damaged: its indices do not fit its shape. Save it again.", path
        )
    build: Any = sparse.csr_array if layout == "csr" else sparse.csc_array
    return build(
        (values[: len(used)], used, offsets),
        shape=tuple(shape),
        dtype=np.result_type(values, np.float32),
        copy=not values.flags.writeable or not used.flags.writeable,
    )


def matrix_frame(matrix: Any, options: ReadOptions, path: Path | None) -> Frame:
    """One matrix without names, whose first or last columns are the labels."""
    width, count = matrix.shape[1], options.labels
    limits.check_dimensions(path, columns=width)
    if not (isinstance(count, Integral) and 0 < abs(count) <= width):
        raise FormatError(
            f"this is one matrix of {width:,} columns without names. Pass labels= (--labels) with a count: "
            "n if the first n columns are the labels, -n if the last n are.",
            path,
        )
    labels, features = (
        default_names("label", abs(int(count))),
        default_names("feature", width - abs(int(count))),
    )
    names = labels + features if count > 0 else features + labels
    return Frame(
        list(map(Column, names)), [matrix if isinstance(matrix, np.ndarray) else to_csr(matrix)], path
    )


def feature_matrix(parts: list[Matrix]) -> Matrix:
    """Blocks of rows of any type and order as one float64 matrix, row-major or CSR."""
    if not all(isinstance(part, np.ndarray) for part in parts):
        return with_dtype(
            stacked_matrices([to_csr(with_dtype(part, np.float64)) for part in parts]), np.float64
        )
    if len(parts) == 1 and isinstance(parts[0], np.ndarray) and _is_ready(parts[0]):
        return parts[0]
    shape = (sum(part.shape[0] for part in parts), parts[0].shape[1])
    if parts[0].dtype.itemsize < 8:
        check_dense_size(shape, np.float64, "X")
    return np.concatenate(parts, out=np.empty(shape))  # type: ignore[arg-type]


def _is_ready(matrix: Array) -> bool:
    return bool(matrix.dtype == np.float64 and matrix.flags.carray)


def mixes_minus_one_and_zero(labels: Matrix) -> bool:
    cells = stored_values(labels)
    return bool((cells == -1).any() and np.count_nonzero(cells != 0) < labels.shape[0] * labels.shape[1])


def label_codes(values: Any, variable: str, names: list[str], path: Path | None) -> Matrix:
    values = values if isinstance(values, np.ndarray) else to_csr(values)
    cells = stored_values(values)
    if mixes_minus_one_and_zero(values) and not (abs(cells) > 1).any():
        raise FormatError(
            f"{variable} holds both -1 and 0, and either could mean an unknown label. Code the labels "
            "0/1 or ±1, with NaN for an unknown one.",
            path,
        )
    return decode_labels(values, names, path)
