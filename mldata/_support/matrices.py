"""The two kinds of matrix, an ndarray and a CSR array, and the ways between them."""

from collections.abc import Iterator
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mldata._support import sparse
from mldata.errors import LimitError

Array: TypeAlias = NDArray[Any]
Csr: TypeAlias = "sparse.csr_array[Any, tuple[int, int]]"
Matrix: TypeAlias = "Array | Csr"

UNKNOWN = -1
MAX_DENSE_BYTES = 4 * 2**30
# Where nothing says how to store X, it is sparse if fewer of its cells than this are non-zero.
SPARSE_BELOW = 1 / 5


def check_dense_size(shape: tuple[int, ...], dtype: DTypeLike, name: str) -> None:
    """Refuse to make a dense matrix out of sparse data if it would exceed `MAX_DENSE_BYTES`."""
    size = int(shape[0]) * int(shape[1]) * np.dtype(dtype).itemsize
    if size > MAX_DENSE_BYTES:
        raise LimitError(
            f"A dense {name} of {shape[0]:,} x {shape[1]:,} would take {size / 2**30:,.1f} GiB, and the "
            f"limit is {MAX_DENSE_BYTES // 2**30} GiB. Pass sparse=True (--sparse)."
        )


def to_dense(matrix: Matrix, name: str) -> Array:
    if not isinstance(matrix, np.ndarray):
        check_dense_size(matrix.shape, matrix.dtype, name)
    return dense_block(matrix)


def dense_block(block: Matrix) -> Array:
    """`to_dense` without its limit, for a piece whose size the caller has bounded."""
    return block if isinstance(block, np.ndarray) else block.toarray()


def csr_parts(matrix: Array, kept: Array) -> tuple[Array, Array, Array]:
    """The values, columns and row bounds of the cells that a mask keeps. Quicker than scipy's way."""
    count = np.count_nonzero(kept)
    index_type = np.int32 if max(count, *matrix.shape) < 2**31 else np.int64
    if count > 0.9 * kept.size:  # A mask with long runs is quicker than the cells' positions.
        columns = np.tile(np.arange(matrix.shape[1], dtype=index_type), (len(matrix), 1))
        return matrix[kept], columns[kept], np.append(0, kept.sum(axis=1).cumsum()).astype(index_type)
    cells = np.flatnonzero(kept)
    bounds = cells.searchsorted(np.arange(len(matrix) + 1, dtype=np.int64) * matrix.shape[1])
    values = matrix.ravel().take(cells) if matrix.flags.c_contiguous else matrix[kept]
    cells -= np.repeat(np.arange(len(matrix), dtype=np.int64) * matrix.shape[1], np.diff(bounds))
    return values, cells.astype(index_type), bounds.astype(index_type)


def to_csr(matrix: Any) -> Csr:
    """Return sorted CSR with no stored zeros or repeats, and 32-bit indices where they fit.

    The input is never changed, but the result may share its memory.
    """
    if type(matrix) is np.ndarray and matrix.ndim == 2:
        return sparse.csr_array(csr_parts(matrix, matrix != 0), shape=matrix.shape)
    csr: Csr = sparse.csr_array(matrix)
    if not csr.has_canonical_format or not csr.data.all():
        csr = csr.copy()
        csr.sum_duplicates()
        csr.eliminate_zeros()
    if max(csr.nnz, *csr.shape) < 2**31:
        csr.indices = csr.indices.astype(np.int32, copy=False)
        csr.indptr = csr.indptr.astype(np.int32, copy=False)
    return csr


def beside(*matrices: Matrix) -> Csr:
    """The matrices' columns as one CSR array."""
    return to_csr(sparse.hstack(list(map(to_csr, matrices)), format="csr"))


def row_blocks(rows: int, width: int, cells: int = 2**21) -> Iterator[slice]:
    """Slices of rows that each hold about ``cells`` cells."""
    step = max(cells // max(width, 1), 1)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def stored_values(matrix: Matrix) -> Array:
    """Every cell of a dense matrix, or the non-zero cells of a CSR one."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def with_dtype(matrix: Matrix, dtype: DTypeLike) -> Matrix:
    return cast(Matrix, matrix.astype(dtype, copy=False))


def has_unknown(Y: Matrix) -> bool:
    return bool(stored_values(Y).min(initial=0) == UNKNOWN)


def unknown_as_nan(Y: Matrix, dtype: type[np.floating[Any]]) -> Matrix:
    """A copy of the labels for other tools, to which -1 would mean "no"."""
    labels = Y.astype(dtype)
    cells = stored_values(labels)
    cells[cells == UNKNOWN] = np.nan
    return labels
