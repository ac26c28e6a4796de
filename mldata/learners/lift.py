"""LIFT: each label gets its own features, the distances to clusters of its positive and negative rows."""

import math
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils.extmath import row_norms
from threadpoolctl import ThreadpoolController

from mldata._support.checks import check_number
from mldata._support.matrices import Array, Matrix, to_csr, to_dense
from mldata.learners.base import ProbabilityLearner
from mldata.learners.columns import far_origins, moved
from mldata.learners.linear_svm import fit_linear_svm
from mldata.learners.memory import check_memory
from mldata.learners.parallel import map_threads
from mldata.learners.platt import fit_sigmoid
from mldata.learners.seeds import draw_seeds

_CALIBRATION_FOLDS = 5


class LIFT(ProbabilityLearner):
    """Multi-label learning with label-specific features (Zhang and Wu, 2015).

    For each label, k-means finds ``ceil(ratio * min(positives, negatives))`` centres among the positive
    rows and as many among the negative ones. A linear SVM with penalty ``C`` learns from the Euclidean
    distances to those centres, and a sigmoid fitted on five inner folds turns its values into probabilities.
    ``n_jobs`` labels are fitted at a time.

    After ``fit``, ``centres_``, ``coef_`` and ``intercept_`` hold each label's centres (the positive ones
    first) and the log-odds as a linear function of the distances. The centres are measured from
    ``feature_origin_``, which is 0 but for columns that lie far from it.

    >>> X = [[0.0], [0.1], [0.2], [0.3], [5.0], [5.1], [5.2], [5.3]]
    >>> Y = [[1, 0]] * 4 + [[0, 1]] * 4
    >>> LIFT().fit(X, Y).predict([[0.15], [5.15]]).tolist()
    [[1, 0], [0, 1]]
    """

    def __init__(
        self, *, ratio: float = 0.1, C: float = 1.0, random_state: Any = 0, n_jobs: int | None = None
    ) -> None:
        self.ratio = ratio
        self.C = C
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Matrix, Y: Array) -> None:
        ratio = check_number("ratio", self.ratio, above=0, most=1)
        check_number("C", self.C, above=0)
        positives = Y.sum(axis=0)
        # Without the rounding, 0.1 * 30 would give four clusters.
        clusters = [math.ceil(round(ratio * int(n), 9)) for n in np.minimum(positives, len(Y) - positives)]
        check_memory(
            2 * max(clusters) * max(X.shape),
            f"LIFT's {2 * max(clusters):,} centres for one label, or their distances to the rows,",
            "Lower ratio.",
        )
        seeds = draw_seeds(self.random_state, len(clusters))
        self.feature_origin_ = far_origins(X)
        X = moved(X, self.feature_origin_)
        norms, openmp = row_norms(X, squared=True), ThreadpoolController().select(user_api="openmp")

        def fit_label(label: int) -> tuple[Matrix, Array, float]:
            positive, seed = Y[:, label] == 1, seeds[label]
            with openmp.limit(limits=1):  # The labels already share the cores.
                centres = np.vstack(
                    [_centres(X[side], clusters[label], seed) for side in (positive, ~positive)]
                )
            distances = euclidean_distances(X, centres, X_norm_squared=norms)
            stored = to_csr(centres) if sparse.issparse(X) else centres
            return stored, *_calibrated_svm(distances, positive, self.C, seed)

        # Repeated rows can leave fewer distinct centres than were asked for, which does no harm.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            models = map_threads(fit_label, range(Y.shape[1]), self.n_jobs)
        self.centres_, self.coef_, self.intercept_ = map(list, zip(*models, strict=True))

    def _scores(self, X: Matrix) -> Array:
        X = moved(X, self.feature_origin_)
        norms = row_norms(X, squared=True)

        def log_odds(label: int) -> Array:
            centres = to_dense(self.centres_[label], "centres")
            distances: Array = euclidean_distances(X, centres, X_norm_squared=norms)
            return np.asarray(distances @ self.coef_[label] + self.intercept_[label])

        return expit(np.column_stack(map_threads(log_odds, range(len(self.centres_)), self.n_jobs)))


def _centres(rows: Matrix, count: int, seed: int) -> Array:
    return np.asarray(KMeans(count, n_init=1, max_iter=100, random_state=seed).fit(rows).cluster_centers_)


def _calibrated_svm(features: Array, positive: Array, C: float, seed: int) -> tuple[Array, float]:
    """The log-odds of ``positive`` as weights and an intercept, as LIBSVM's probability mode finds them."""
    shuffled = np.random.default_rng(seed).permutation(len(positive))
    dealt = shuffled[np.argsort(positive[shuffled], kind="stable")]
    unseen_values = np.empty(len(positive))
    for fold in range(min(_CALIBRATION_FOLDS, len(positive))):
        held = dealt[fold::_CALIBRATION_FOLDS]
        kept = np.delete(np.arange(len(positive)), held)
        weights, intercept = fit_linear_svm(features[kept], positive[kept], C)
        unseen_values[held] = features[held] @ weights + intercept
    slope, offset = fit_sigmoid(unseen_values, positive)
    weights, intercept = fit_linear_svm(features, positive, C)
    return slope * weights, slope * intercept + offset
