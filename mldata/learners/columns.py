"""Moving and shrinking the columns that a solver cannot take as they are. Sparse data stays sparse."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from mldata._support.columnwise import extremes
from mldata._support.matrices import Array, Matrix, to_csr


def far_origins(X: Matrix) -> Array:
    """For a column that is farther from zero than 1 and than it is wide, its end nearest to zero. Else 0.

    Years and timestamps are such columns. Their products lose the differences between rows to rounding.

    >>> far_origins(np.array([[2001.0, 2.0, 0.9], [2020.0, 9.0, 0.8]])).tolist()
    [2001.0, 0.0, 0.0]
    """
    low, high = extremes(X)
    nearest = np.clip(0, low, high)
    return np.where(np.abs(nearest) > np.maximum(high - low, 1), nearest, 0.0)


def moved(X: Matrix, origins: Array) -> Matrix:
    """``X - origins``."""
    if not origins.any():
        return X
    if isinstance(X, np.ndarray):
        return np.asarray(X - origins)
    return to_csr(X - to_csr(np.ones((X.shape[0], 1))) @ to_csr(origins[None]))


def divided(X: Matrix, scales: Array) -> Matrix:
    """``X / scales``."""
    if isinstance(X, np.ndarray):
        return np.asarray(X / scales)
    return sparse.csr_array((X.data / scales[X.indices], X.indices, X.indptr), shape=X.shape)


def unit_range(X: Matrix, *, wanted: bool) -> tuple[Array, Array]:
    """Origins and scales that bring each column into [-1, 1], and leave those that are there already."""
    if not wanted:
        return np.zeros(X.shape[1]), np.ones(X.shape[1])
    origins = far_origins(X)
    return origins, np.abs(np.array(extremes(X)) - origins).max(axis=0, initial=1)


class ShrinkLargeColumns(TransformerMixin, BaseEstimator):
    """Moves far columns to zero, and divides each column by its root mean square if that exceeds 1."""

    def fit(self, X: Matrix, y: Any = None) -> Self:
        self.origins_ = far_origins(X)
        near = moved(X, self.origins_)
        self.scales_ = np.sqrt(np.maximum((near * near).sum(axis=0) / X.shape[0], 1))
        return self

    def transform(self, X: Matrix) -> Matrix:
        return divided(moved(X, self.origins_), self.scales_)
