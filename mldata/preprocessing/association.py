"""How much the presence of each feature tells of each label. One sparse product counts all the pairs."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from mldata._support.columnwise import nonzero_counts
from mldata._support.matrices import UNKNOWN, Array, Csr, stored_values, to_csr
from mldata._support.validation import label_matrix, numeric_matrix
from mldata.errors import InputError

# Scores from the number of rows that have both the feature and the label, the feature, and the label.
Formula: TypeAlias = Callable[[Array, Array, Array], Array]
Measure: TypeAlias = Callable[[int], Formula]

_CELLS_PER_BLOCK = 2**20


def gain_formula(rows: int) -> Formula:
    counts = np.arange(rows + 1)
    n_log_n = counts * np.log(np.maximum(counts, 1))

    def gain(both: Array, feature: Array, label: Array) -> Array:
        neither = rows - feature - label + both
        # The clip is for tables that cannot occur, which `Association` fills in and then overwrites.
        cells = n_log_n[both] + n_log_n.take(neither, mode="clip")
        cells += n_log_n[feature - both] + n_log_n[label - both]
        margins = (n_log_n[feature] + n_log_n[rows - feature]) + (n_log_n[label] + n_log_n[rows - label])
        # Rounding must not give an independent feature a score.
        return np.where(
            both * rows == feature * label, 0, np.maximum(cells - margins + n_log_n[rows], 0) / rows
        )

    return gain


def chi_square_formula(rows: int) -> Formula:
    def statistic(both: Array, feature: Array, label: Array) -> Array:
        surplus = (both * rows - feature * label).astype(np.float64)
        margins = (feature * (rows - feature)).astype(np.float64) * (label * (rows - label))
        return np.asarray(rows * surplus**2 / np.maximum(margins, 1))

    return statistic


def presence(X: Any) -> Csr:
    """Ones where X is not zero."""
    matrix = numeric_matrix(X, "X")
    if np.isnan(stored_values(matrix)).any():
        raise InputError("X has missing values (NaN), which are neither present nor absent. Fill them in.")
    cells = to_csr(matrix != 0) if isinstance(matrix, np.ndarray) else matrix
    return sparse.csr_array((np.ones(cells.nnz, np.int32), cells.indices, cells.indptr), shape=cells.shape)


def _is_one_column(Y: Any) -> bool:
    """Lists of unequal length count as one column, and a sparse table is not made dense to find out."""
    return bool((Y if hasattr(Y, "ndim") else np.asarray(Y, dtype=object)).ndim == 1)


def _labels(Y: Any) -> Csr:
    if Y is None:
        raise InputError(
            "Choosing features by their labels requires y to be passed, but the target y is None."
        )
    if not sparse.issparse(Y) and _is_one_column(Y):
        if any(isinstance(row, list | tuple | set | np.ndarray) for row in np.asarray(Y, dtype=object)):
            raise InputError("Y holds lists of tags. Make it a 0/1 matrix first, with MultiLabelBinarizer.")
        classes, codes = np.unique(np.asarray(Y), return_inverse=True)
        if classes.dtype.kind == "f" and (classes != classes.round()).any():
            raise InputError("A one-dimensional y must hold classes, but it has fractions or NaN.")
        if classes.tolist() == [UNKNOWN, 0, 1]:
            raise InputError("Feature selection cannot handle unknown labels (-1). Drop those rows.")
        return to_csr((np.ones(len(codes), np.int32), codes, np.arange(len(codes) + 1)))
    return to_csr(label_matrix(Y, user="Feature selection"))


class Association:
    """The scores of all pairs, a few labels at a time, so that memory does not grow with their product."""

    def __init__(self, X: Any, Y: Any, measure: Measure):
        self._X, labels = presence(X), _labels(Y)
        rows = self._X.shape[0]
        if labels.shape[0] != rows:
            raise InputError(f"There are {rows:,} rows of features, but Y has {labels.shape[0]:,}.")
        if not rows or not labels.shape[1]:
            raise InputError(f"Y must have rows and labels, but its shape is {labels.shape}.")
        self._by_label, self._formula = labels.T.tocsr(), measure(rows)
        self.shape = labels.shape[1], self._X.shape[1]

    def blocks(self) -> Iterator[Array]:
        """Yield dense blocks of consecutive labels x all features."""
        frequencies = nonzero_counts(self._X)
        distinct, kind = np.unique(frequencies, return_inverse=True)
        step = max(1, _CELLS_PER_BLOCK // max(1, self.shape[1]))
        for start in range(0, self.shape[0], step):
            labels = self._by_label[start : start + step]
            sizes = np.diff(labels.indptr).astype(np.int64)
            # Most pairs never meet. Their score depends only on the two counts, which take few values.
            scores = self._formula(np.zeros((1, 1), np.int64), distinct[None], sizes[:, None]).take(
                kind, axis=1
            )
            met = (labels @ self._X).tocoo()
            scores[met.row, met.col] = self._formula(
                met.data.astype(np.int64), frequencies[met.col], sizes[met.row]
            )
            yield scores

    def table(self) -> Array:
        scores, start = np.empty(self.shape), 0
        for block in self.blocks():
            scores[start : start + len(block)] = block
            start += len(block)
        return scores.T


def information_gain(X: Any, Y: Any) -> Array:
    """The mutual information, in nats, of each feature's presence and each label: features x labels.

    A feature is present where it is not zero. X and Y may be sparse. A one-dimensional Y holds classes,
    each of which is taken as a label.

    >>> information_gain([[3, 1], [0, 1]], [[1], [0]]).round(3).tolist()
    [[0.693], [0.0]]
    """
    return Association(X, Y, gain_formula).table()


def chi_square(X: Any, Y: Any) -> Array:
    """Pearson's statistic of the 2 x 2 table of each feature's presence and each label: features x labels.

    There is no continuity correction. A constant feature or label scores 0. The arguments are as for
    `information_gain`.

    >>> chi_square([[3, 1], [0, 1]], [[1], [0]]).tolist()
    [[2.0], [0.0]]
    """
    return Association(X, Y, chi_square_formula).table()
