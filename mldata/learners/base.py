"""The estimator contract that all learners share."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from mldata._support.matrices import Array, Matrix, stored_values, to_csr, to_dense
from mldata._support.names import choose
from mldata._support.validation import label_matrix
from mldata.errors import InputError, MLDataError
from mldata.learners.seeds import random_generator

# The decision value of a label that had one class in training: beyond any real margin, yet finite.
CERTAIN_MARGIN = 1e6


class Learner(ClassifierMixin, BaseEstimator):
    """The base of every learner. Subclass `ProbabilityLearner` or `MarginLearner`.

    A subclass writes ``_fit(X, Y)`` and ``_scores(X)``, and ``_predict(X)`` unless it predicts by cutting
    its scores. They get a float64 ``X`` (an ndarray or CSR) and a dense int32 ``Y``, and must change
    neither. Labels with one class in training are left out of that ``Y`` and are predicted as that class,
    unless the subclass sets ``_models_constant_labels``.
    """

    title: ClassVar[str | None] = None
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    defaults: ClassVar[Mapping[str, Any]] = {}
    _models_constant_labels: ClassVar[bool] = False
    _largest_feature: ClassVar[float] = 1e100  # Sums of the squares of larger ones could overflow.
    _cut: ClassVar[float]

    def fit(self, X: Any, Y: Any) -> Self:
        """Learn from ``X`` (rows x features) and ``Y`` (rows x labels, 0 or 1), each dense or sparse."""
        X, Y = self._start_fit(X, Y)
        if Y.shape[1]:
            self._fit(X, Y)
        return self

    def predict(self, X: Any) -> Array:
        """Return the predicted labels as 0 and 1, rows x labels, in the integer type of the training Y."""
        check_is_fitted(self, "modelled_")
        return self._answer(self._predict, X, absent=0, present=1, dtype=self._label_type)

    def set_params(self, **params: Any) -> Self:
        known = self.get_params(deep=False)
        spelled = {}
        for key, value in params.items():
            own, separator, nested = key.partition("__")
            own = own if own in known else choose(own, known, f"{type(self).__name__} parameter")
            spelled[own + separator + nested] = value
            if nested and not hasattr(part := params.get(own, known[own]), "set_params"):
                raise InputError(f"{key} cannot be set while {own} is {part!r}. Pass an estimator as {own}=.")
        try:
            super().set_params(**spelled)
        except MLDataError:
            raise
        except ValueError as error:  # A part that is scikit-learn's has no such parameter.
            raise InputError(str(error)) from error
        return self

    def _fit(self, X: Matrix, Y: Array) -> None:
        raise NotImplementedError

    def _scores(self, X: Matrix) -> Array:
        raise NotImplementedError

    def _predict(self, X: Matrix) -> Array:
        return self._scores(X) > getattr(self, "threshold", self._cut)

    def _setting(self, name: str) -> Any:
        """A parameter's value or, where that is None, its entry in the preset or else in ``defaults``."""
        preset = getattr(self, "preset", None)
        chosen = (
            {} if preset is None or preset is False else self.presets[choose(preset, self.presets, "preset")]
        )
        value = getattr(self, name)
        return chosen.get(name, self.defaults.get(name)) if value is None else value

    def _start_fit(self, X: Any, Y: Any) -> tuple[Matrix, Array]:
        """Check the training data and record its shape. Return it with only the labels to be modelled."""
        X = self._checked_features(X, reset=True)
        given, Y = Y, self._checked_labels(Y, X.shape[0])
        given_type = (given if hasattr(given, "toarray") else np.asarray(given)).dtype
        self._label_type = given_type if given_type.kind == "i" else np.int32
        positives = Y.sum(axis=0)
        self.n_labels_ = Y.shape[1]
        # A row for each label: scikit-learn would take a flat [0, 1] for two classes of one label.
        self.classes_ = np.tile([0, 1], (self.n_labels_, 1))
        self.always_present_ = positives == len(Y)
        self.modelled_ = ((positives > 0) & ~self.always_present_) | self._models_constant_labels
        return X, Y if self.modelled_.all() else Y.compress(self.modelled_, axis=1)

    def _checked_features(self, X: Any, *, reset: bool) -> Matrix:
        try:
            X = validate_data(
                self, X, reset=reset, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False
            )
        except ValueError as error:
            raise InputError(str(error)) from error
        checked: Matrix = to_csr(X) if sparse.issparse(X) else X
        cells = stored_values(checked)
        if not np.isfinite(cells).all():
            if np.isinf(cells).any():
                raise InputError("X holds infinity. Replace it with a finite number.")
            if not get_tags(self).input_tags.allow_nan:
                raise InputError(
                    f"{type(self).__name__} cannot handle missing values, and X has "
                    f"{np.isnan(cells).sum():,} (NaN). Put a SimpleImputer before it in a Pipeline."
                )
        if reset and ((cells > self._largest_feature).any() or (cells < -self._largest_feature).any()):
            raise InputError(
                f"X holds a value of size {np.nanmax(np.abs(cells)):.3g}, and the limit is "
                f"{self._largest_feature:g}. Scale X, or write NaN if it stands for a missing value."
            )
        return checked

    def _checked_labels(self, Y: Any, rows: int) -> Array:
        name = type(self).__name__
        if Y is None:
            raise InputError(f"{name} requires y to be passed, but the target y is None.")
        labels = to_dense(label_matrix(Y, user=name), "Y")
        if len(labels) != rows:
            raise InputError(f"X has {rows:,} rows, but Y has {len(labels):,}.")
        if not labels.shape[1]:
            raise InputError("Y has no columns. It needs one for each label.")
        return labels

    def _answer(self, method: Any, X: Any, *, absent: float, present: float, dtype: Any) -> Array:
        """Call ``method`` for the modelled labels, and fill in the others."""
        check_is_fitted(self, "modelled_")
        X = self._checked_features(X, reset=False)
        if self.modelled_.all():
            return np.asarray(method(X), dtype=dtype)
        answer = np.tile(np.where(self.always_present_, present, absent).astype(dtype), (X.shape[0], 1))
        if self.modelled_.any():
            answer[:, self.modelled_] = method(X)
        return answer

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.single_output = False
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags


class ProbabilityLearner(Learner):
    """A learner whose scores lie in [0, 1]. It predicts those above its ``threshold``, or else 0.5."""

    _cut = 0.5

    def predict_proba(self, X: Any) -> Array:
        """Return each label's score in [0, 1]: float64, rows x labels."""
        return self._answer(self._scores, X, absent=0, present=1, dtype=np.float64)


class MarginLearner(Learner):
    """A learner whose scores are any real numbers. It predicts those above its ``threshold``, or else 0."""

    _cut = 0.0

    def decision_function(self, X: Any) -> Array:
        """Return each label's score, higher where it is more likely: float64, rows x labels."""
        return self._answer(self._scores, X, absent=-CERTAIN_MARGIN, present=CERTAIN_MARGIN, dtype=np.float64)


class StopsEarly(Learner):
    """A learner that watches validation rows. It writes ``_fit_watching`` in place of ``_fit``."""

    def fit(self, X: Any, Y: Any, validation: tuple[Any, Any] | None = None) -> Self:
        """Learn from ``X`` (rows x features) and ``Y`` (rows x labels, 0 or 1), each dense or sparse.

        ``validation`` is a pair (X, Y) that decides when to stop. Without it, rows are held out of ``X``.
        """
        X, Y = self._start_fit(X, Y)
        if validation is not None:
            if not isinstance(validation, tuple | list) or len(validation) != 2:
                raise InputError("validation must be a pair (X, Y).")
            features = self._checked_features(validation[0], reset=False)
            labels = self._checked_labels(validation[1], features.shape[0])
            if labels.shape[1] != self.n_labels_:
                raise InputError(f"Y has {self.n_labels_} labels, but validation has {labels.shape[1]}.")
            validation = features, labels.compress(self.modelled_, axis=1)
        if Y.shape[1]:
            self._fit_watching(X, Y, validation)
        return self

    def _fit_watching(self, X: Matrix, Y: Array, validation: tuple[Matrix, Array] | None) -> None:
        raise NotImplementedError


def hold_out(rows: int, fraction: float, random_state: Any) -> tuple[Array, Array]:
    """Split row indices at random into (kept, held out), both sorted, with at least one row in each."""
    if rows < 2:
        raise InputError("Holding rows out needs at least 2 rows, but X has 1 sample.")
    order = random_generator(random_state).permutation(rows)
    held = min(max(round(fraction * rows), 1), rows - 1)
    return np.sort(order[held:]), np.sort(order[:held])
