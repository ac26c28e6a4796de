"""Other ways to turn any learner's scores into predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from mldata._support.checks import check_number
from mldata._support.estimators import label_scores
from mldata._support.matrices import Array, Matrix, to_dense
from mldata._support.names import choose
from mldata._support.validation import numeric_matrix
from mldata.learners import criteria
from mldata.learners.base import MarginLearner, ProbabilityLearner
from mldata.learners.transformation import gives_margins
from mldata.learners.wrapping import Wrapper

CRITERIA = ("P", "T", "C", "cardinality", "per-label")


class Thresholded(Wrapper):
    """Keep the scores of ``estimator``, and predict from them by another ``criterion``.

    ``estimator`` is any multi-label estimator, a learner's name, or None for "br". The criteria are:

    - "P": the labels that the estimator itself finds positive, which may be none.
    - "T": those or, if there are none, the top label.
    - "C": the top label and all within ``closeness`` of it. It suits rows with one or two labels.
    - "cardinality": the labels above one ``threshold_``, which predicts as many per row as Y has.
    - "per-label": those above their own entry in ``threshold_``, which maximises that label's F1. A label
      whose best F1 is below ``min_f1`` is cut at its highest held-out score instead.

    The thresholds, and ``closeness_`` unless it is given, are fitted on scores from ``cv`` folds of the
    training rows. ``estimator_`` is then fitted on all of them. A label with one class in training is always
    predicted as that class.

    >>> X, Y = [[0.0], [0.1], [1.0], [1.1], [2.0], [2.1]], [[1, 0], [1, 0], [0, 0], [0, 0], [0, 1], [0, 1]]
    >>> [Thresholded(criterion=name).fit(X, Y).predict([[1.2]]).tolist() for name in "PT"]
    [[[0, 0]], [[0, 1]]]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        criterion: str = "cardinality",
        closeness: float | None = None,
        min_f1: float = 0.1,
        cv: int = 3,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.criterion = criterion
        self.closeness = closeness
        self.min_f1 = min_f1
        self.cv = cv
        self.random_state = random_state

    def _fit(self, X: Matrix, Y: Array) -> None:
        self._criterion = choose(self.criterion, CRITERIA, "criterion")
        min_f1 = check_number("min_f1", self.min_f1, least=0, most=1)
        self.threshold_: float | Array
        if self._criterion == "C" and self.closeness is not None:
            self.closeness_ = check_number("closeness", self.closeness, least=0)
        elif self._criterion == "C":
            self.closeness_ = criteria.fit_closeness(self._held_out_scores(X, Y), Y)
        elif self._criterion == "cardinality":
            self.threshold_ = criteria.fit_cardinality_cut(self._held_out_scores(X, Y), Y)
        elif self._criterion == "per-label":
            self.threshold_ = criteria.fit_label_cuts(self._held_out_scores(X, Y), Y, min_f1)
        self.estimator_ = self._fitted(X, Y)
        self._ever_present = Y.any(axis=0)

    def _scores(self, X: Matrix) -> Array:
        return label_scores(self.estimator_, X)

    def _predict(self, X: Matrix) -> Array:
        if self._criterion in ("P", "T"):
            own = np.reshape(self.estimator_.predict(X), (X.shape[0], -1))  # One label may be a vector.
            chosen = to_dense(numeric_matrix(own, "The predictions"), "predictions") > 0
            if self._criterion == "T":
                chosen = criteria.top_if_empty(self._candidates(X), chosen & self._ever_present)
        elif self._criterion == "C":
            chosen = criteria.near_the_top(self._candidates(X), self.closeness_)
        else:
            chosen = self._scores(X) > self.threshold_
        return np.asarray(chosen & self._ever_present | self.always_present_)

    def _candidates(self, X: Matrix) -> Array:
        """The scores, with the labels that are never predicted below all others."""
        return np.where(self._ever_present, self._scores(X), -np.finfo(np.float32).max)

    def _gives_margins(self) -> bool:
        return gives_margins(self.estimator_ if hasattr(self, "estimator_") else self._unfitted())

    predict_proba: Callable[..., Array] = available_if(lambda self: not self._gives_margins())(
        ProbabilityLearner.predict_proba
    )
    decision_function: Callable[..., Array] = available_if(_gives_margins)(MarginLearner.decision_function)
