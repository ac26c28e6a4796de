"""What the learners that wrap another one share."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from mldata._support.checks import check_count
from mldata._support.estimators import label_scores
from mldata._support.matrices import Array, Matrix
from mldata.errors import InputError
from mldata.learners.base import Learner
from mldata.learners.catalogue import make
from mldata.learners.seeds import draw_seeds
from mldata.learners.transformation import fit_clone
from mldata.model_selection import make_folds


def held_out_scores(score: Callable[[Array, Array], Array], Y: Array, cv: Any, random_state: Any) -> Array:
    """Score every training row by a model that did not see it: ``score(train, test)`` on stratified folds."""
    if len(Y) < 2:
        raise InputError("Inner cross-validation needs at least 2 rows, but X has 1 sample.")
    scores, folds = np.empty(Y.shape), min(check_count("cv", cv, least=2), len(Y))
    for train, test in make_folds(Y, folds, random_state=draw_seeds(random_state, 1)[0]):
        scores[test] = score(train, test)
    return scores


class Wrapper(Learner):
    """A learner around ``estimator``: any multi-label estimator, a learner's name, or None for "br"."""

    estimator: Any
    cv: int
    random_state: Any
    _models_constant_labels: ClassVar[bool] = True

    def set_params(self, **params: Any) -> Self:
        """Setting a parameter of an ``estimator`` that is a name replaces the name by its learner."""
        named = params.get("estimator", self.estimator)
        if isinstance(named, str | None) and any(key.startswith("estimator__") for key in params):
            params["estimator"] = _named_learner(named, params.get("random_state", self.random_state))
        return super().set_params(**params)

    def _unfitted(self) -> Any:
        if isinstance(self.estimator, str | None):
            return _named_learner(self.estimator, self.random_state)
        if isinstance(self.estimator, type) or not hasattr(self.estimator, "get_params"):
            raise InputError(
                f"estimator must be a scikit-learn estimator or a learner's name, not {self.estimator!r}."
            )
        return self.estimator

    def _fitted(self, X: Matrix, Y: Array) -> Any:
        estimator = self._unfitted()
        try:
            return fit_clone(estimator, X, Y, draw_seeds(self.random_state, 1)[0])
        except ValueError as error:
            # Tags cannot tell beforehand: many multi-label estimators do not set them.
            if "y should be a 1d array" not in str(error):
                raise
            raise InputError(
                f"{type(estimator).__name__} learns only one label. Put it in BinaryRelevance(...) first."
            ) from error

    def _held_out_scores(self, X: Matrix, Y: Array) -> Array:
        def score(train: Array, test: Array) -> Array:
            return label_scores(self._fitted(X[train], Y[train]), X[test])

        return held_out_scores(score, Y, self.cv, self.random_state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True  # The wrapped estimator refuses them if it must.
        return tags


def _named_learner(name: str | None, random_state: Any) -> Learner:
    learner = make(name or "br")
    return learner.set_params(random_state=random_state) if hasattr(learner, "random_state") else learner
