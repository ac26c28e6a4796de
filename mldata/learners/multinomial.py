"""Multinomial logistic regression, for the many classes that sets of labels make."""

from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from mldata._support.matrices import Array, Matrix
from mldata.learners.parallel import check_cancelled
from mldata.learners.quasi_newton import (
    MAX_SHRINKS,
    MAX_STEPS,
    STEPS_PER_DIAGONAL,
    Design,
    damped,
    new_history,
    next_direction,
    settle,
    sums,
    warn_of_no_convergence,
)


class Multinomial(ClassifierMixin, BaseEstimator):
    """The objective of scikit-learn's ``LogisticRegression(C=C)``. ``coef_`` is classes x features.

    >>> X, y = np.array([[-2.0], [0.0], [2.0]]), np.array([5, 6, 7])
    >>> Multinomial().fit(X, y).predict(X[2:] + 1).tolist()
    [7]
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: Matrix, y: Array) -> Self:
        self.classes_, classes = np.unique(y, return_inverse=True)
        # scikit-learn gives two classes one vector of weights: the difference of these two.
        penalty = (2 if len(self.classes_) == 2 else 1) / self.C
        design = Design(X)
        solution = _minimise(design, classes, penalty)
        weights = solution[:-1] / design.scales[:, None]
        self.coef_, self.intercept_ = weights.T, solution[-1] - design.offsets @ weights
        return self

    def predict(self, X: Matrix) -> Array:
        return np.asarray(self.classes_[self._logits(X).argmax(axis=1)])

    def predict_proba(self, X: Matrix) -> Array:
        return softmax(self._logits(X), axis=1)

    def _logits(self, X: Matrix) -> Array:
        return np.asarray(X @ self.coef_.T + self.intercept_)


def _minimise(design: Design, classes: Array, penalty: float) -> Array:
    """The weights (features x classes), with the intercepts as a last row."""
    counts, own = np.bincount(classes), (np.arange(len(classes)), classes)
    solution = np.zeros((design.matrix.shape[1] + 1, len(counts)), np.float32)
    solution[-1] = np.log(counts / counts.max())
    ridge = np.append(penalty / design.scales**2, 0).astype(np.float32)[:, None]
    # numpy is slow along short rows, so with few classes each class's column lies together.
    laid_out = np.asfortranarray if len(counts) < 32 else np.ascontiguousarray
    logits = laid_out(np.tile(solution[-1], (len(classes), 1)))
    losses, chances = _loss(logits, own)
    objective, progress = losses.sum(dtype=np.float64), 0.0
    history = new_history()
    step, previous = np.zeros_like(solution), np.zeros_like(solution)

    for count in range(MAX_STEPS):
        check_cancelled()
        if count % STEPS_PER_DIAGONAL == 0:
            curvature = chances * (1 - chances)
            diagonal = np.vstack([design.transposed_squares @ curvature, sums(curvature)])
            preconditioner = 1 / damped(diagonal, ridge)
        chances[own] -= 1
        descent = -np.vstack([design.transposed @ chances, sums(chances)]) - ridge * solution
        chances[own] += 1
        previous -= descent
        step = next_direction(_flat(descent), _flat(step), _flat(previous), history, _flat(preconditioner))
        step, previous = step.reshape(solution.shape), descent

        # The first length to try comes from the exact quadratic model along the step.
        change = laid_out(design.matrix @ step[:-1])
        change += step[-1]
        change -= np.einsum("ij,ij->i", chances, change)[:, None]
        ridged = ridge * step
        linear, quadratic = float(np.vdot(ridged, solution)), float(np.vdot(ridged, step))
        length = float(np.vdot(descent, step)) / (
            float(np.einsum("ij,ij,ij->", chances, change, change)) + quadratic + 1e-30
        )
        for _ in range(MAX_SHRINKS):
            moved = logits + length * change
            new_losses, chances = _loss(moved, own)
            fall = (losses - new_losses).sum(dtype=np.float64) - length * (linear + length * quadratic / 2)
            if fall >= 0:
                break
            length *= 0.4
        else:  # No step helps, so the optimum is as near as float32 can tell.
            return solution
        step *= length
        solution += step
        logits, losses, objective = moved, new_losses, objective - fall
        progress, done = settle(progress, fall, objective)
        if done:
            return solution
    warn_of_no_convergence()
    return solution


def _flat(matrix: Array) -> Array:
    """All the classes are one problem, which is one column to L-BFGS."""
    return matrix.reshape(-1, 1)


def _loss(logits: Array, own: tuple[Array, Array]) -> tuple[Array, Array]:
    """Each row's log loss, and its probability of each class. The row's largest logit becomes 0."""
    logits -= logits.max(axis=1, keepdims=True)
    chances = np.maximum(logits, -30)  # Denormal numbers would be slow.
    np.exp(chances, out=chances)
    totals = chances @ np.ones(chances.shape[1], np.float32)
    chances /= totals[:, None]
    return np.log(totals) - logits[own], chances
