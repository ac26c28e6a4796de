"""What the learners share that turn a multi-label problem into single-label ones."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from mldata._support.checks import check_number
from mldata._support.estimators import gives_scores, label_scores, seeded
from mldata._support.matrices import Array, Matrix
from mldata.errors import InputError
from mldata.learners.base import Learner, MarginLearner, ProbabilityLearner


class Transformation(Learner):
    """A learner built on ``estimator``, a scikit-learn classifier, or else on logistic regression."""

    estimator: Any
    C: float
    random_state: Any
    n_jobs: int | None

    def _start_fit(self, X: Any, Y: Any) -> tuple[Matrix, Array]:
        check_number("C", self.C, above=0)
        if self.estimator is not None:
            _check_classifier(self.estimator)
            if self.C != 1:
                raise InputError("C belongs to the default logistic regression. Set it on your estimator.")
        return super()._start_fit(X, Y)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__") and not isinstance(self.estimator, type):
            # A Pipeline does not say whether its first step takes NaN, so it is left to refuse for itself.
            inner = get_tags(self.estimator).input_tags
            tags.input_tags.allow_nan = inner.allow_nan or hasattr(self.estimator, "steps")
            tags.input_tags.sparse = inner.sparse
        return tags


def _check_classifier(estimator: Any) -> None:
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    if isinstance(last, Learner):
        raise InputError(
            f"{type(last).__name__} is a multi-label learner already. estimator must be a classifier for one "
            "label, such as SVC()."
        )
    if (
        isinstance(estimator, type)
        or not (hasattr(estimator, "fit") and hasattr(estimator, "predict"))
        or (hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator))
    ):
        raise InputError(f"estimator must be a scikit-learn classifier such as SVC(), not {estimator!r}.")


def gives_margins(estimator: Any) -> bool:
    return hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba")


class PerLabel(Transformation):
    """A transformation with a classifier for each label, whose scores are of that classifier's kind.

    A subclass writes ``_scores`` and ``_own_predictions``, which ``threshold`` overrides.
    """

    threshold: float | None

    predict_proba: Callable[..., Array] = available_if(lambda self: not gives_margins(self.estimator))(
        ProbabilityLearner.predict_proba
    )
    decision_function: Callable[..., Array] = available_if(lambda self: gives_margins(self.estimator))(
        MarginLearner.decision_function
    )

    def _start_fit(self, X: Any, Y: Any) -> tuple[Matrix, Array]:
        if self.threshold is not None:
            check_number("threshold", self.threshold)
        return super()._start_fit(X, Y)

    def _predict(self, X: Matrix) -> Array:
        return self._own_predictions(X) if self.threshold is None else self._scores(X) > self.threshold

    def _own_predictions(self, X: Matrix) -> Array:
        raise NotImplementedError


def fit_clone(estimator: Any, X: Matrix, y: Array, seed: int) -> Any:
    """Fit a copy of ``estimator``, giving ``seed`` to any part of it that has none."""
    copy = seeded(clone(estimator), seed)
    copy.fit(X, y)
    return copy


def binary_scores(estimator: Any, X: Matrix) -> Array:
    """A fitted binary classifier's score for each row: its prediction, if it has no other."""
    if gives_scores(estimator):
        return label_scores(estimator, X)[:, -1]
    return np.asarray(estimator.predict(X), dtype=np.float64)
