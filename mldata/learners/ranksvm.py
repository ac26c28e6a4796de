"""Rank-SVM: one linear function per label, with a large margin between relevant and irrelevant labels."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import row_norms

from mldata._support.checks import check_count, check_number
from mldata._support.matrices import Array, Csr, Matrix, to_csr
from mldata._support.names import choose
from mldata.errors import InputError
from mldata.learners.kernels import kernel_matrix, kernel_product, kernel_width
from mldata.learners.memory import check_memory
from mldata.learners.row_threshold import RankingLearner, pair_counts
from mldata.learners.seeds import random_generator

# Relative to the mean of the centred kernel's diagonal. It affects only the speed of convergence.
_MULTIPLIER_STEP = 0.2


class RankSVM(RankingLearner):
    """The ranking SVM for multi-label data (Elisseeff and Weston, 2001).

    It minimises ``½ Σ ‖w_k‖² + C Σ_rows mean over pairs of max(0, 1 − f_relevant + f_irrelevant)``, where
    ``f_k(x) = w_k·x + b_k``. ``kernel`` is "linear", "rbf" or "poly", with ``gamma``, ``degree`` and
    ``coef0`` as in scikit-learn's SVC. Dual coordinate descent visits the rows in random order until the
    duality gap is within ``tol`` of the objective, or for ``max_iter`` passes. Large features stall it, so
    ``scale`` brings each column that leaves [-1, 1] into it, as ``(X - feature_origin_) / feature_scale_``.

    After ``fit``, the linear kernel has ``coef_`` (labels x features), and the others ``X_fit_`` and
    ``dual_coef_`` (labels x training rows). All have ``intercept_``. Scores are the ``f_k`` less a
    threshold that is learned as a linear function of them.

    >>> X, Y = [[-1.0], [-0.8], [0.8], [1.0]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> RankSVM().fit(X, Y).predict([[-0.9], [0.9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str = "linear",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        scale: bool = True,
        tol: float = 1e-3,
        max_iter: int = 1000,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.scale = scale
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _fit_outputs(self, X: Matrix, Y: Array) -> None:
        self._kernel: dict[str, Any] = {
            "metric": choose(self.kernel, ("linear", "rbf", "poly"), "kernel"),
            "gamma": kernel_width(self.gamma, X),
            "degree": check_count("degree", self.degree),
            "coef0": check_number("coef0", self.coef0, least=0),
        }
        pairs = int(pair_counts(Y).sum())
        check_memory(pairs, f"RankSVM's {pairs:,} pairs of labels", "Use fewer rows or labels.")
        if self._kernel["metric"] == "linear":
            check_memory(X.shape[1] * Y.shape[1], "RankSVM's weights", "Use fewer features or labels.")
            rows = to_csr(X)
            weights, self.intercept_ = self._solve(rows, rows, row_norms(rows, squared=True), Y)
            self.coef_ = weights.T
        else:
            check_memory(2 * len(Y) ** 2, f"RankSVM's kernel on {len(Y):,} rows", "Use kernel='linear'.")
            gram = _every_cell(kernel_matrix(X, **self._kernel))
            weights, self.intercept_ = self._solve(gram, to_csr(sparse.eye_array(len(Y))), gram.diagonal(), Y)
            self.X_fit_, self.dual_coef_ = X, weights.T

    def _solve(self, reads: Csr, writes: Csr, diagonal: Array, Y: Array) -> tuple[Array, Array]:
        """Return the weights and intercepts for the kernel ``reads @ writes.T``, with that ``diagonal``.

        Free intercepts require each label's dual coefficients to sum to zero, which the method of
        multipliers enforces. It also makes centring the kernel harmless, and that speeds up the descent.
        """
        from mldata.learners.ranksvm_loop import sweep

        C, tol = check_number("C", self.C, above=0), check_number("tol", self.tol, above=0)
        if not np.isfinite(diagonal).all():
            raise InputError("The kernel overflows. Lower gamma or degree.")
        centre = writes.mean(axis=0)
        row_means = reads @ centre
        centred_diagonal = np.maximum(diagonal - 2 * row_means + row_means.mean(), 0)
        # The floor keeps the intercepts moving when C and the features are both small.
        stiffness = max(_MULTIPLIER_STEP * centred_diagonal.mean(), 5 / (C * len(Y)))

        # Three totals per label: of its coefficients, of those times row_means, and its multiplier.
        totals, ones = np.zeros((3, Y.shape[1])), np.ones(len(Y))
        read_totals = np.column_stack([row_means.mean() + stiffness - row_means, -ones, ones])
        write_totals = np.column_stack([ones, row_means, 0 * ones])
        pairs = pair_counts(Y)
        alpha, weights = np.zeros(pairs.sum()), np.zeros((reads.shape[1], Y.shape[1]))
        problem: tuple[Any, ...] = (
            *((matrix.indptr, matrix.indices, matrix.data) for matrix in (reads, writes)),
            weights,
            np.argsort(-Y, axis=1, kind="stable").astype(np.int32, order="C"),
            Y.sum(axis=1),
            np.r_[0, pairs.cumsum()],
            alpha,
            C,
            centred_diagonal + stiffness,
            read_totals,
            write_totals,
            totals,
        )
        generator, order = random_generator(self.random_state), np.flatnonzero(pairs)
        for iteration in range(1, check_count("max_iter", self.max_iter) + 1):
            self.n_iter_ = iteration
            gap = sweep(generator.permutation(order), *problem)
            totals[2] += stiffness * totals[0]
            # The alphas sum to about the objective, which is zero if the intercepts alone rank every row.
            if max(gap, np.abs(totals[0]).sum()) <= tol * max(alpha.sum(), tol * C):
                break
        else:
            message = f"RankSVM did not converge in {self.max_iter} passes. Lower C or raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return weights - np.outer(centre, totals[0]), row_means.mean() * totals[0] - totals[1] + totals[2]

    def _outputs(self, X: Matrix) -> Array:
        if self._kernel["metric"] == "linear":
            return np.asarray(X @ self.coef_.T + self.intercept_)
        return np.asarray(kernel_product(X, self.X_fit_, self.dual_coef_.T, **self._kernel) + self.intercept_)


def _every_cell(square: Array) -> Csr:
    """A dense matrix as CSR that shares its values."""
    columns = np.arange(len(square), dtype=np.int32)
    starts = np.arange(len(square) + 1, dtype=np.int32) * len(square)
    return sparse.csr_array((square.ravel(), np.tile(columns, len(square)), starts), shape=square.shape)
