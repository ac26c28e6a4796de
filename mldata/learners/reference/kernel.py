"""Gaussian kernel ridge regression, exact within regions of a bounded number of rows."""

import math
from typing import Any

import numpy as np
from scipy import linalg

from mldata._support.matrices import Array, Matrix, row_blocks
from mldata.learners.distances import Distances
from mldata.learners.parallel import check_cancelled

# A broad kernel and a narrow one: exp(-sharpness x squared distance / mean squared distance).
SHARPNESS = (1.0, 4.0)
MAX_REGION_ROWS = 6000
_RIDGE = 0.5


class Regions:
    """Divides rows among regions of about equal size, by cuts across their direction of most variance."""

    def __init__(self, X: Matrix, rng: np.random.Generator) -> None:
        # Equal rows can lie on both sides of a cut, so these lists are not those that `members` would give.
        self.training_members: list[Array] = []
        self._tree = self._divide(X, np.arange(X.shape[0]), math.ceil(X.shape[0] / MAX_REGION_ROWS), rng)

    def members(self, X: Matrix) -> list[Array]:
        """The rows of ``X`` in each region."""
        return _route(self._tree, X, np.arange(X.shape[0]))

    def _divide(self, X: Matrix, rows: Array, count: int, rng: np.random.Generator) -> Any:
        if count == 1:
            self.training_members.append(rows)
            return None
        direction, along = _main_direction(X[rows], rng)
        order, first = np.argsort(along, kind="stable"), count // 2
        border = len(rows) * first // count
        below = self._divide(X, rows[order[:border]], first, rng)
        above = self._divide(X, rows[order[border:]], count - first, rng)
        return direction, along[order[border - 1 : border + 1]].mean(), below, above


def _main_direction(X: Matrix, rng: np.random.Generator) -> tuple[Array, Array]:
    """Roughly the first principal component, and where each row lies along it."""
    direction = np.asarray(rng.standard_normal(X.shape[1]), np.float32)
    for _ in range(10):
        along = X @ direction
        direction = X.T @ (along - along.mean())
        direction /= np.linalg.norm(direction) or 1
    return direction, X @ direction


def _route(tree: Any, X: Matrix, rows: Array) -> list[Array]:
    if tree is None:
        return [rows]
    direction, cut, below, above = tree
    low = X[rows] @ direction <= cut
    return _route(below, X, rows[low]) + _route(above, X, rows[~low])


class KernelRidge:
    """One model for each of `SHARPNESS`. Estimates have the shape kernels x rows x labels."""

    def fit(self, X: Matrix, Y: Array, held: Array) -> Array:
        """Fit all rows, and return the estimate that each row in ``held`` would get if it were left out."""
        rows = len(Y)
        # With these rows last, their diagonal of the inverse needs only the factor's last block.
        order = np.concatenate([np.setdiff1d(np.arange(rows), held), held])
        X, targets = X[order], np.asfortranarray(Y[order], np.float32)
        last = slice(-max(len(held), 1), None)
        self._distances = Distances(X)
        squared = np.empty((rows, rows), np.float32)
        for block in row_blocks(rows, rows):
            squared[block] = self._distances.squared(X[block])
        self._unit = max(float(squared.mean()), 1e-3)

        self._coefficients, left_out = [], []
        gram = np.empty_like(squared)
        for sharpness in SHARPNESS:
            check_cancelled()
            self._kernel(squared, sharpness, out=gram).flat[:: rows + 1] += _RIDGE
            factor = linalg.cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
            coefficients = linalg.cho_solve(factor, targets, check_finite=False)
            identity = np.eye(-last.start, dtype=np.float32)
            inverse = linalg.solve_triangular(factor[0][last, last], identity, lower=True, check_finite=False)
            left_out.append(targets[last] - coefficients[last] / np.square(inverse).sum(axis=0)[:, None])
            self._coefficients.append(coefficients)
        return np.stack(left_out)[:, : len(held)]

    def estimates(self, X: Matrix) -> Array:
        squared = self._distances.squared(X)
        pairs = zip(SHARPNESS, self._coefficients, strict=True)
        return np.stack(
            [self._kernel(squared, sharpness) @ coefficients for sharpness, coefficients in pairs]
        )

    def _kernel(self, squared: Array, sharpness: float, out: Array | None = None) -> Array:
        """The Gaussian kernel plus 1, which stands for an intercept."""
        kernel: Array = np.multiply(squared, -sharpness / self._unit, out=out)
        np.exp(np.clip(kernel, -20, 0, out=kernel), out=kernel)
        kernel += 1
        return kernel
