"""ML-kNN: Bayes' rule on the number of a row's neighbours that carry each label."""

from typing import Any

import numpy as np
from scipy import sparse

from mldata._support.checks import check_count, check_number
from mldata._support.matrices import Array, Matrix, to_csr
from mldata.learners.base import ProbabilityLearner
from mldata.learners.neighbours import Neighbours


class MLkNN(ProbabilityLearner):
    """Zhang and Zhou's multi-label k nearest neighbours, with Laplace smoothing ``s``.

    Distances are Euclidean, on the features as they are. A training row is not its own neighbour, and of
    rows at equal distance the earlier is nearer. With ``k`` rows or fewer, all the others are neighbours.
    Labels are predicted at ``threshold`` or more. ``n_jobs`` is the number of threads; None means as many as
    BLAS may use.

    ``posteriors_[label, c]`` is the score of a row that has c neighbours with the label.

    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> Y = [[1, 0], [1, 0], [1, 0], [0, 1], [0, 1], [0, 1]]
    >>> MLkNN(k=2).fit(X, Y).predict_proba([[9]]).round(2).tolist()
    [[0.2, 0.8]]
    """

    # Smoothing gives such a label a small probability, and the published figures include it.
    _models_constant_labels = True

    def __init__(
        self, k: int = 10, *, s: float = 1.0, threshold: float = 0.5, n_jobs: int | None = None
    ) -> None:
        self.k = k
        self.s = s
        self.threshold = threshold
        self.n_jobs = n_jobs

    def _fit(self, X: Matrix, Y: Array) -> None:
        rows, labels = Y.shape
        self.k_ = min(check_count("k", self.k), max(rows - 1, 1))
        s = check_number("s", self.s, above=0)
        check_number("threshold", self.threshold, least=0, most=1)
        self._neighbours, self._labels = Neighbours(X), to_csr(Y)
        counts = self._counts(X, are_training_rows=True)

        def histogram(cells: Any, totals: Any) -> Array:
            """For each label, the number of rows with each count. Counts of 0 are not stored."""
            bins = cells.indices.astype(np.int64) * (self.k_ + 1) + cells.data
            table = np.bincount(bins, minlength=labels * (self.k_ + 1)).reshape(labels, -1)
            table[:, 0] += totals - table.sum(axis=1)
            return table

        def joint(table: Array) -> Array:
            size = table.sum(axis=1, keepdims=True)
            return np.asarray((s + size) / (2 * s + rows) * (s + table) / (s * (self.k_ + 1) + size))

        positive = histogram(counts.multiply(self._labels).tocsr(), Y.sum(axis=0))
        present, absent = joint(positive), joint(histogram(counts, rows) - positive)
        self.posteriors_ = present / (present + absent)

    def _scores(self, X: Matrix) -> Array:
        counts = self._counts(X, are_training_rows=False).tocoo()
        scores = np.tile(self.posteriors_[:, 0], (X.shape[0], 1))
        scores[counts.row, counts.col] = self.posteriors_[counts.col, counts.data]
        return scores

    def _predict(self, X: Matrix) -> Array:
        return self._scores(X) >= self.threshold

    def _counts(self, X: Matrix, *, are_training_rows: bool) -> Any:
        """How many of each row's neighbours have each label, as a sparse matrix."""
        nearest = self._neighbours.find(X, self.k_, are_fixed_rows=are_training_rows, n_jobs=self.n_jobs)
        cells = np.ones(nearest.size, np.int32), nearest.ravel(), np.arange(len(nearest) + 1) * self.k_
        return sparse.csr_array(cells, shape=(len(nearest), self._neighbours.rows)) @ self._labels
