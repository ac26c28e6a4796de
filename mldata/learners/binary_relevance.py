"""Binary relevance: one classifier for each label."""

from typing import Any

import numpy as np
from scipy.special import expit

from mldata._support.matrices import Array, Matrix
from mldata.learners.logistic import fit_logistic
from mldata.learners.parallel import map_processes
from mldata.learners.seeds import draw_seeds
from mldata.learners.transformation import PerLabel, binary_scores, fit_clone


class BinaryRelevance(PerLabel):
    """One copy of ``estimator`` for each label, kept in ``estimators_``.

    The default is logistic regression with the objective of scikit-learn's ``LogisticRegression(C=C)``,
    solved for all labels together and kept in ``coef_`` (labels x features) and ``intercept_``. These hold
    only the labels that had both classes, which ``modelled_`` marks.

    The learner has ``predict_proba`` unless ``estimator`` has only ``decision_function``. Predictions are the
    classifiers' own, or the scores above ``threshold``. ``random_state`` seeds an estimator that has no seed.

    >>> X, Y = [[-2], [-1], [1], [2]], [[0, 1], [0, 1], [1, 0], [1, 0]]
    >>> BinaryRelevance().fit(X, Y).predict([[3]]).tolist()
    [[1, 0]]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        C: float = 1.0,
        threshold: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.C = C
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Matrix, Y: Array) -> None:
        estimator = self.estimator
        if estimator is None:
            weights, self.intercept_ = fit_logistic(X, Y, C=self.C, n_jobs=self.n_jobs)
            self.coef_ = weights.T
        else:
            jobs = (
                (estimator, X, y, seed)
                for y, seed in zip(Y.T, draw_seeds(self.random_state, Y.shape[1]), strict=True)
            )
            self.estimators_ = map_processes(lambda job: fit_clone(*job), jobs, self.n_jobs)

    def _scores(self, X: Matrix) -> Array:
        if self.estimator is None:
            return np.asarray(expit(self._logits(X)))
        return np.column_stack([binary_scores(estimator, X) for estimator in self.estimators_])

    def _own_predictions(self, X: Matrix) -> Array:
        if self.estimator is None:
            return self._logits(X) > 0
        return np.column_stack([estimator.predict(X) for estimator in self.estimators_])

    def _logits(self, X: Matrix) -> Array:
        return np.asarray(X @ self.coef_.T + self.intercept_)
