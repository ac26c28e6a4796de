"""The learned threshold of Rank-SVM and BP-MLL, whose outputs only order the labels of a row."""

import numpy as np

from mldata._support.checks import check_flag
from mldata._support.matrices import Array, Matrix
from mldata.learners.base import MarginLearner
from mldata.learners.columns import divided, moved, unit_range

_BEYOND = 0.1


class RankingLearner(MarginLearner):
    """A learner that cuts each row at a linear function of the row's own outputs (Elisseeff and Weston).

    A subclass writes ``_fit_outputs(X, Y)`` and ``_outputs(X)``. Its scores are the outputs less the row's
    threshold, so they rank labels as the outputs do and are positive where a label is predicted.

    Neither solver copes with large features. With ``scale``, each column that leaves [-1, 1] in training
    is brought into it, as ``(X - feature_origin_) / feature_scale_``.

    If no row has both a relevant and an irrelevant label, as with a single label, there is nothing to rank.
    The first label's opposite is then learned too, as a last output that answers leave out.
    """

    scale: bool

    def _fit_outputs(self, X: Matrix, Y: Array) -> None:
        raise NotImplementedError

    def _outputs(self, X: Matrix) -> Array:
        raise NotImplementedError

    def _fit(self, X: Matrix, Y: Array) -> None:
        self.feature_origin_, self.feature_scale_ = unit_range(X, wanted=check_flag("scale", self.scale))
        X = self._scaled(X)
        if not pair_counts(Y).any():
            Y = np.hstack([Y, 1 - Y[:, :1]])
        self._fit_outputs(X, Y)
        outputs = self._outputs(X)
        design = np.column_stack([outputs, np.ones(len(outputs))])
        # Rank-SVM's outputs sum to zero, which leaves one direction with nothing but rounding in it.
        line = np.linalg.lstsq(design, best_row_cuts(outputs, Y), rcond=1e-9)[0]
        self.threshold_coef_, self.threshold_intercept_ = line[:-1], float(line[-1])

    def _scaled(self, X: Matrix) -> Matrix:
        return divided(moved(X, self.feature_origin_), self.feature_scale_)

    def _scores(self, X: Matrix) -> Array:
        outputs = self._outputs(self._scaled(X))
        thresholds = outputs @ self.threshold_coef_ + self.threshold_intercept_
        return np.asarray(outputs[:, : self.modelled_.sum()] - thresholds[:, None])


def best_row_cuts(outputs: Array, Y: Array) -> Array:
    """For each row, the lowest cut with the fewest wrong labels: a midpoint, or 0.1 beyond either end."""
    order = np.argsort(outputs, axis=1)
    ascending = np.take_along_axis(outputs, order, axis=1)
    bounds = np.hstack([ascending[:, :1] - 2 * _BEYOND, ascending, ascending[:, -1:] + 2 * _BEYOND])
    # Raising the cut past a relevant label adds an error, and past an irrelevant one mends one.
    added_errors = np.zeros((len(Y), Y.shape[1] + 1))
    np.cumsum(2 * np.take_along_axis(Y, order, axis=1) - 1, axis=1, out=added_errors[:, 1:])
    added_errors[bounds[:, 1:] == bounds[:, :-1]] = np.inf
    rows, best = np.arange(len(Y)), added_errors.argmin(axis=1)
    return np.asarray((bounds[rows, best] + bounds[rows, best + 1]) / 2)


def pair_counts(Y: Array) -> Array:
    """How many (relevant, irrelevant) pairs of labels each row has."""
    relevant = Y.sum(axis=1, dtype=np.int64)
    return np.asarray(relevant * (Y.shape[1] - relevant))
