"""Fitting the reference learner's parts and blending them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from mldata._support.checks import check_count, check_number
from mldata._support.matrices import Array, Matrix, row_blocks
from mldata.learners.base import ProbabilityLearner
from mldata.learners.logistic import fit_logistic
from mldata.learners.parallel import map_threads
from mldata.learners.reference.kernel import MAX_REGION_ROWS, SHARPNESS, KernelRidge, Regions
from mldata.learners.reference.network import Network, log_odds, narrowing
from mldata.learners.reference.scaling import Scaling
from mldata.learners.seeds import random_generator

_MAX_BLEND_CELLS = 2**20
# Rows x (inputs + labels) past which two networks take as long as four do on middling data.
_LARGE = 10**7
# With fewer held-out cells of a class than this, a fitted blend would be noise.
_LEAST_EVIDENCE = 10


class Reference(ProbabilityLearner):
    """The baseline to beat: dropout networks and kernel ridge regression, blended on held-out rows.

    It scales its own features, takes missing values, and needs no tuning. Each of ``n_networks`` networks
    (by default 4, or 2 on large data) holds out different training rows to decide when to stop. On those
    rows a logistic regression learns to blend the networks with two kernel models, so the scores are
    calibrated probabilities. Labels are predicted above ``threshold``. ``n_jobs`` is the number of threads;
    None means as many as BLAS may use.

    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> Y = np.column_stack([X[:, 0] > 0, X[:, 0] * X[:, 1] > 0])
    >>> Reference().fit(X, Y).predict([[1, 1], [-1, 1]]).tolist()
    [[1, 1], [0, 0]]
    """

    def __init__(
        self,
        *,
        n_networks: int | None = None,
        threshold: float = 0.5,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_networks = n_networks
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Matrix, Y: Array) -> None:
        check_number("threshold", self.threshold, least=0, most=1)
        rng = random_generator(self.random_state)
        self._scaling = Scaling(X)
        X, Y = self._scaling.transform(X), Y.astype(np.int8)
        self._narrowing = narrowing(X, rng)
        inputs = self._network_inputs(X)
        everything = np.arange(len(Y))
        held_sets = self._held_sets(len(Y), inputs.shape[1] + Y.shape[1], rng)
        held = np.concatenate(held_sets)

        self._regions = Regions(X, rng)
        self._kernels = [KernelRidge() for _ in self._regions.training_members]
        left_out = np.empty((len(SHARPNESS), len(held), Y.shape[1]), np.float32)

        def fit_kernel(kernel: KernelRidge, members: Array) -> None:
            _, in_region, in_held = np.intersect1d(members, held, return_indices=True)
            left_out[:, in_held] = kernel.fit(X[members], Y[members], in_region)

        jobs: list[Callable[[], Any]] = [
            partial(Network, inputs, Y, np.setdiff1d(everything, rows), rows, own_rng)
            for rows, own_rng in zip(held_sets, rng.spawn(len(held_sets)), strict=True)
        ]
        jobs += [
            partial(fit_kernel, *pair)
            for pair in zip(self._kernels, self._regions.training_members, strict=True)
        ]
        self._networks: list[Network] = map_threads(lambda job: job(), jobs, self.n_jobs)[: len(held_sets)]
        self.n_epochs_ = [network.epochs for network in self._networks]

        pairs = list(zip(self._networks, held_sets, strict=True))
        logits = np.vstack([network.logits(inputs[rows]) for network, rows in pairs])
        priors = np.vstack([np.tile(network.prior, (len(rows), 1)) for network, rows in pairs])
        self._prior = log_odds(Y)
        chosen = rng.permutation(len(held))[: max(_MAX_BLEND_CELLS // Y.shape[1], 100)]
        self._fit_blend(_evidence(logits[chosen], priors[chosen], left_out[:, chosen]), Y[held[chosen]])

    def _held_sets(self, rows: int, width: int, rng: np.random.Generator) -> list[Array]:
        """Disjoint sets of rows, one for each network: a tenth each, but up to a fifth of small data."""
        if self.n_networks is None:
            count = 2 if rows * width > _LARGE else 4
        else:
            count = check_count("n_networks", self.n_networks)
        count = min(count, rows)
        size = int(np.clip(rows // 10, min(rows // 5, 200), 2000))
        return np.split(rng.permutation(rows)[: count * max(min(size, rows // count), 1)], count)

    def _fit_blend(self, evidence: list[Array], Y: Array) -> None:
        if min(Y.sum(), Y.size - Y.sum()) < _LEAST_EVIDENCE:
            self._blend, self._intercept = np.array([0.5, 0, 0, 0, 0.25, 0.25]), 0.0
            return
        cells = np.column_stack([part.ravel() for part in evidence]).astype(np.float64)
        weights, intercepts = fit_logistic(cells, Y.reshape(-1, 1), C=0.3)
        self._blend, self._intercept = weights[:, 0], intercepts[0]

    def _scores(self, X: Matrix) -> Array:
        scores = np.empty((X.shape[0], len(self._prior)))

        def score(block: slice) -> None:
            scaled = self._scaling.transform(X[block])
            inputs = self._network_inputs(scaled)
            logits = np.mean([network.logits(inputs) for network in self._networks], axis=0)
            estimates = np.empty((len(SHARPNESS), *logits.shape), np.float32)
            for kernel, members in zip(self._kernels, self._regions.members(scaled), strict=True):
                estimates[:, members] = kernel.estimates(scaled[members])
            terms = zip(self._blend, _evidence(logits, self._prior, estimates), strict=True)
            scores[block] = expit(sum(weight * part for weight, part in terms) + self._intercept)

        map_threads(score, row_blocks(len(scores), max(MAX_REGION_ROWS, scores.shape[1]), 2**23), self.n_jobs)
        return scores

    def _network_inputs(self, X: Matrix) -> Matrix:
        return X if self._narrowing is None else X @ self._narrowing

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _evidence(logits: Array, prior: Array, estimates: Array) -> list[Array]:
    """What the blend weighs for each cell. A kernel's estimate enters both as it is and as log odds."""
    shares = np.clip(estimates, 0, 1)
    return [logits, prior, *(4 * estimates), *np.log((shares + 0.02) / (1.02 - shares))]
