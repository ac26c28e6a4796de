"""Putting columns of any kind and unit on one scale, without looking at labels."""

from typing import Any

import numpy as np
from scipy import sparse

from mldata._support.columnwise import extremes, nonzero_counts
from mldata._support.matrices import Array, Matrix, dense_block, row_blocks, to_csr
from mldata.learners.distances import DENSE_SHARE, squared_norms

_SAMPLE_ROWS = 5000
_MOST_DEVIATIONS = 5.0
# That of a balanced 0/1 column, so that a measurement weighs as much as a yes or no.
_MEASUREMENT_SPREAD = 0.5


class Scaling:
    """Turns X into float32 rows whose mean squared length is 1. A missing value becomes the usual one.

    A *measurement* is a column that is mostly non-zero and is not a yes or no. Its tails are drawn in
    and it is standardised. The other columns are *occurrences*, such as words and categories. They stay
    sparse: each is divided by its largest value and damped by a square root, and then rows are brought to
    about equal length. The result is dense or sparse according to its values, not to how X was stored.
    """

    def __init__(self, X: Matrix) -> None:
        rows = X.shape[0]
        sample = X[:: -(-rows // _SAMPLE_ROWS)]
        counts = nonzero_counts(X)
        common = np.flatnonzero(counts > rows / 2)
        values = _dense(sample[:, common])
        low, high = extremes(values, skip_nan=True)
        graded = (high > low) & ((low != 0) | ((values > 0) & (values < high)).any(axis=0))
        self._measured = common[graded]
        self._fit_measurements(values[:, graded])

        others = np.setdiff1d(np.flatnonzero(counts), self._measured)
        magnitudes = abs(_occurrences(X, others)).tocsc()
        largest = magnitudes.max(axis=0).toarray().ravel() if len(others) else np.zeros(0)
        varies = (largest > 0) & ~np.isclose(magnitudes.sum(axis=0), largest * rows, rtol=1e-12, atol=0)
        self._occurring, self._largest = others[varies], largest[varies]

        self._row_length = self._overall = 1.0
        self._row_length = float(np.sqrt(squared_norms(self._damped(sample)).mean() + 1))
        self.width = max(len(self._measured) + len(self._occurring), 1)
        self._is_dense = counts[self._occurring].sum() / rows + len(self._measured) > DENSE_SHARE * self.width
        self._overall = float(np.sqrt(squared_norms(self.transform(sample)).mean())) or 1.0

    def transform(self, X: Matrix) -> Matrix:
        occurrences = self._damped(X)
        lengths = np.sqrt(squared_norms(occurrences) + 1)
        occurrences.data *= np.repeat(self._row_length / self._overall / lengths, np.diff(occurrences.indptr))
        measurements = np.empty((X.shape[0], len(self._measured)), np.float32)
        for block in row_blocks(*measurements.shape):
            standard = (self._drawn_in(_dense(X[block][:, self._measured])) - self._mean) / self._deviation
            np.clip(standard, -_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=standard)
            measurements[block] = standard * (_MEASUREMENT_SPREAD / self._overall)
        parts = [measurements, occurrences.astype(np.float32)]
        if self._is_dense:
            return np.hstack([_dense(part) for part in parts])
        joined: Any = sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
        joined.resize(X.shape[0], self.width)
        return to_csr(joined)

    def _fit_measurements(self, values: Array) -> None:
        ordered, known = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
        least, lower, self._median, upper, most = (
            ordered[np.round(share * (known - 1)).astype(int), np.arange(len(known))]
            for share in (0, 0.1, 0.5, 0.9, 1)
        )
        self._range = np.where(upper > lower, upper - lower, most - least)
        drawn_in = self._drawn_in(values)
        self._mean, self._deviation = drawn_in.mean(axis=0), drawn_in.std(axis=0)

    def _drawn_in(self, values: Array) -> Array:
        """Nearly linear over the middle 80% of a column, and logarithmic far outside it."""
        return np.asarray(np.nan_to_num(np.arcsinh((values - self._median) / self._range), copy=False))

    def _damped(self, X: Matrix) -> Any:
        part = _occurrences(X, self._occurring)
        shares = np.minimum(np.abs(part.data) / self._largest[part.indices], _MOST_DEVIATIONS)
        part.data = np.copysign(np.sqrt(shares), part.data)
        return part


def _occurrences(X: Matrix, columns: Array) -> Any:
    part = to_csr(X[:, columns])
    np.nan_to_num(part.data, copy=False)
    return part


def _dense(matrix: Any) -> Array:
    return np.ascontiguousarray(dense_block(matrix))
