"""LLSF: sparse least squares, in which labels that go together share features."""

import math
from collections.abc import Callable
from typing import ClassVar, Literal

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from mldata._support.checks import check_count, check_flag, check_number
from mldata._support.matrices import Array, Matrix
from mldata.errors import InputError
from mldata.learners.base import MarginLearner
from mldata.learners.columns import far_origins, moved
from mldata.learners.memory import check_memory

# Beyond this many features, XᵀX costs more to form and to multiply by than X itself usually does.
_WIDEST_GRAM = 3000

Product = Callable[[Array], Array]


class LLSF(MarginLearner):
    """Learning label-specific features (Huang, Li, Huang and Wu, 2015).

    Accelerated proximal gradient steps on ``½‖XW − Y‖² + (alpha/2) tr(R WᵀW) + beta ‖W‖₁``, where ``R``
    holds the cosine distances between label columns. They start from ridge regression with penalty
    ``gamma``. The default of 1 for each is the centre of the authors' search grid.

    ``R`` is indefinite, so the objective may have no minimum, and the authors' stopping rule is part of the
    method: ``max_iter`` steps, a change in their loss of at most ``tol``, or a loss that reaches zero.
    Their model is ``fit_intercept=False``, which fails on centred features.

    ``preset`` names a dataset in ``presets``, whose values fill the parameters left at None. They are the
    authors', with ``unit_rows``, which scales each row to length 1. They tend to raise F1 and worsen the
    ranking, so the default is False. With None, ``bench`` fills in the dataset's name.

    Scores are ``X @ coef_.T + intercept_``, and a label is predicted at ``threshold`` or more. The non-zero
    entries in a row of ``coef_`` (labels x features) are that label's specific features.

    >>> X = [[3, 0, 1], [3, 0, 0], [0, 3, 1], [0, 0, 0]]
    >>> model = LLSF().fit(X, [[1], [1], [0], [0]])
    >>> (model.coef_ != 0).tolist()
    [[True, False, False]]
    """

    defaults: ClassVar = {"alpha": 1.0, "beta": 1.0, "gamma": 1.0, "fit_intercept": True, "unit_rows": False}
    presets: ClassVar = {
        dataset: {"alpha": alpha, "beta": beta, "gamma": gamma, "fit_intercept": False, "unit_rows": True}
        for dataset, alpha, beta, gamma in [
            ("rcv1-s1", 256.0, 16.0, 0.1),
            ("corel16k-s1", 1024.0, 32.0, 0.1),
            ("bookmarks", 256.0, 8.0, 1.0),
            ("medical", 0.125, 0.125, 0.1),
        ]
    }

    def __init__(
        self,
        *,
        preset: str | Literal[False] | None = False,
        alpha: float | None = None,
        beta: float | None = None,
        gamma: float | None = None,
        fit_intercept: bool | None = None,
        unit_rows: bool | None = None,
        max_iter: int = 100,
        tol: float = 1e-4,
        threshold: float = 0.5,
    ) -> None:
        self.preset = preset
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.fit_intercept = fit_intercept
        self.unit_rows = unit_rows
        self.max_iter = max_iter
        self.tol = tol
        self.threshold = threshold

    def _fit(self, X: Matrix, Y: Array) -> None:
        alpha = check_number("alpha", self._setting("alpha"), least=0)
        beta = check_number("beta", self._setting("beta"), least=0)
        gamma = check_number("gamma", self._setting("gamma"), above=0)
        check_count("max_iter", self.max_iter)
        check_number("tol", self.tol, least=0)
        check_number("threshold", self.threshold)
        check_memory(
            max(X.shape[1], Y.shape[1]) * Y.shape[1], "LLSF's weights", "Use fewer features or labels."
        )

        labels = Y.astype(np.float64)
        unit_labels = labels / np.linalg.norm(labels, axis=0)
        penalty = alpha * (1 - unit_labels.T @ unit_labels)
        centred = check_flag("fit_intercept", self._setting("fit_intercept"))
        self._unit_rows = check_flag("unit_rows", self._setting("unit_rows"))
        X = self._rows(X)
        origins = far_origins(X) * centred
        X = moved(X, origins)
        feature_means = X.mean(axis=0) * centred
        label_means = labels.mean(axis=0) * centred
        labels -= label_means

        moments = X.T @ labels
        times_gram, ridge = _least_squares(X, feature_means, labels, moments, gamma)
        norms = _norm(times_gram, X.shape[1]), _norm(penalty.__matmul__, len(penalty))
        weights = self._descend(
            ridge,
            lambda weights: times_gram(weights) + weights @ penalty,
            moments,
            squared_labels=float(np.vdot(labels, labels)),
            beta=beta,
            step=1 / (math.sqrt(2) * math.hypot(*norms) or 1),
        )
        self.coef_ = weights.T
        self.intercept_ = label_means - (origins + feature_means) @ weights

    def _descend(
        self,
        weights: Array,
        curvature: Product,
        moments: Array,
        *,
        squared_labels: float,
        beta: float,
        step: float,
    ) -> Array:
        """FISTA. The gradient step is affine, so extrapolating it saves one product in every iteration."""
        gradient = curvature(weights) - moments
        stepped = previous = weights - step * gradient
        pace = previous_pace = 1.0
        previous_loss = 0.0
        for iteration in range(1, self.max_iter + 1):
            self.n_iter_ = iteration
            weights = stepped + (previous_pace - 1) / pace * (stepped - previous)
            weights -= np.clip(weights, -step * beta, step * beta)
            previous_pace, pace = pace, (1 + math.sqrt(4 * pace**2 + 1)) / 2
            gradient = curvature(weights) - moments
            previous, stepped = stepped, weights - step * gradient
            smooth = squared_labels + np.vdot(weights, gradient) - np.vdot(weights, moments)
            loss = float(smooth + beta * np.count_nonzero(weights))
            if loss <= 0 or abs(loss - previous_loss) <= self.tol:
                break
            previous_loss = loss
        return weights

    def _scores(self, X: Matrix) -> Array:
        return np.asarray(self._rows(X) @ self.coef_.T + self.intercept_)

    def _predict(self, X: Matrix) -> Array:
        return self._scores(X) >= self.threshold

    def _rows(self, X: Matrix) -> Matrix:
        return normalize(X) if self._unit_rows else X


def _least_squares(
    X: Matrix, means: Array, labels: Array, moments: Array, gamma: float
) -> tuple[Product, Array]:
    """For X less ``means``: multiplication by XᵀX, and the ridge solution. Sparse X stays sparse."""
    rows, features = X.shape
    if isinstance(X, np.ndarray):
        X, means = X - means, np.zeros(features)
    if features <= _WIDEST_GRAM or (isinstance(X, np.ndarray) and features <= rows):
        gram = safe_sparse_dot(X.T, X, dense_output=True) - rows * np.outer(means, means)
        return gram.__matmul__, _ridge_solve(gram, gamma, moments)

    def times_gram(weights: Array) -> Array:
        return np.asarray(X.T @ (X @ weights - means @ weights))

    if isinstance(X, np.ndarray):
        return times_gram, X.T @ _ridge_solve(X @ X.T, gamma, labels)

    from sklearn.linear_model import Ridge

    ridge = Ridge(gamma, fit_intercept=bool(means.any()), solver="sparse_cg", tol=1e-6).fit(X, labels)
    return times_gram, np.ascontiguousarray(ridge.coef_.reshape(-1, features).T)


def _ridge_solve(gram: Array, gamma: float, right: Array) -> Array:
    try:
        factor = cho_factor(gram + gamma * np.eye(len(gram)), overwrite_a=True)
    except ValueError as error:  # LinAlgError is one, and so is the complaint about an overflow.
        raise InputError(
            f"gamma={gamma:g} is lost in rounding beside features this large. Scale X, or raise gamma."
        ) from error
    return np.ascontiguousarray(cho_solve(factor, right))


def _norm(times: Product, size: int) -> float:
    """The spectral norm of a symmetric matrix, given multiplication by it."""
    start = np.random.default_rng(0).random(size)
    if size == 1 or not times(start).any():  # ARPACK takes neither.
        return float(abs(times(start)[0] / start[0]))
    operator = LinearOperator((size, size), times, dtype=np.float64)
    return float(abs(eigsh(operator, k=1, v0=start, return_eigenvectors=False)[0]))
