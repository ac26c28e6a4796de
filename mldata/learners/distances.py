"""Squared Euclidean distances to a fixed set of rows, a block at a time."""

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from mldata._support.columnwise import nonzero_counts
from mldata._support.matrices import Array, Matrix, dense_block

# With more than this share of its cells non-zero, a matrix multiplies faster dense, through BLAS.
DENSE_SHARE = 0.07
# A product of two sparse matrices is slower still: it pays only for rarer columns, and for many of them.
_FREQUENT_SHARE, _FEW_COLUMNS = 0.025, 256

Parts: TypeAlias = tuple[Array, Any]


def squared_norms(X: Matrix) -> Array:
    return np.asarray(np.einsum("ij,ij->i", X, X) if isinstance(X, np.ndarray) else X.power(2).sum(axis=1))


class Distances:
    """Holds the frequent columns of ``X`` dense and the rest sparse, however ``X`` is stored.

    >>> Distances(np.array([[0.0, 0.0], [3.0, 4.0]])).squared(np.array([[3.0, 0.0]])).tolist()
    [[9.0, 16.0]]
    """

    def __init__(self, X: Matrix) -> None:
        self.rows = X.shape[0]
        counts = nonzero_counts(X)
        frequent = counts > _FREQUENT_SHARE * self.rows
        self._frequent = np.flatnonzero(
            frequent if counts[~frequent].astype(bool).sum() > _FEW_COLUMNS else counts
        )
        self._rare = np.setdiff1d(np.flatnonzero(counts), self._frequent)
        self._unused = np.flatnonzero(counts == 0)
        # Moving a column to one of its own values avoids cancellation, and keeps whole numbers exact.
        self._origin = np.zeros(len(self._frequent), X.dtype)
        sample, _ = self._parts(X[:: -(-self.rows // 64)])
        self._origin = np.sort(sample[:, :-1], axis=0)[len(sample) // 2]
        dense, rare = self._parts(X)
        dense[:, -1] = lengths(dense, rare)
        dense[:, :-1] *= -2
        self._fixed = dense.T, (-2 * rare.T).tocsr()

    def squared(self, X: Matrix) -> Array:
        """Return the squared distances, rows of ``X`` x fixed rows. Rounding can make them just negative."""
        dense, rare = self._parts(X)
        distances = product((dense, rare), self._fixed)
        distances += (lengths(dense, rare) + squared_norms(X[:, self._unused]))[:, None]
        return distances

    def _parts(self, X: Any) -> Parts:
        """The frequent columns with a column of ones after them, and the rare columns."""
        frequent = X if len(self._frequent) == X.shape[1] else X[:, self._frequent]
        dense = np.ones((X.shape[0], len(self._frequent) + 1), self._origin.dtype)
        np.subtract(dense_block(frequent), self._origin, out=dense[:, :-1])
        return dense, sparse.csr_array(X[:, self._rare])


def lengths(dense: Array, rare: Any) -> Array:
    """The squared lengths of rows that are split into parts."""
    return np.asarray(squared_norms(dense[:, :-1]) + (squared_norms(rare) if rare.nnz else 0))


def product(rows: Parts, fixed: Parts) -> Array:
    """The squared distances less each row's squared length, which is enough to rank them."""
    distances: Array = rows[0] @ fixed[0]
    if rows[1].nnz:
        distances += (rows[1] @ fixed[1]).toarray()
    return distances
