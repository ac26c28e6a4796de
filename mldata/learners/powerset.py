"""Label powerset, which makes a class of each set of labels, and its ensemble RAkEL."""

import math
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

from mldata._support.checks import check_count, check_flag, check_number
from mldata._support.matrices import Array, Matrix, row_blocks, to_csr
from mldata.errors import InputError
from mldata.learners.base import ProbabilityLearner
from mldata.learners.columns import ShrinkLargeColumns
from mldata.learners.memory import check_memory
from mldata.learners.multinomial import Multinomial
from mldata.learners.parallel import map_processes
from mldata.learners.seeds import draw_seeds, random_generator
from mldata.learners.transformation import Transformation, fit_clone

# The default solver needs the room of this many arrays of rows x classes, and of features x classes.
_ROW_ARRAYS, _FEATURE_ARRAYS = 3, 11


class LabelPowerset(Transformation, ProbabilityLearner):
    """One multi-class ``estimator``, or else logistic regression, whose classes are the sets of labels.

    A set that fewer than ``min_count`` rows have is pruned, as by Read et al.: its rows are used once for
    each of its ``n_subsets`` largest subsets that are frequent enough, and dropped if it has none.
    ``label_sets_`` (classes x labels) holds the sets that remain, and ``estimator_`` the classifier.

    The default logistic regression first divides each column by its root mean square, if that exceeds 1.

    The prediction is the classifier's set. A label's score is the summed probability of the sets that hold
    it; decision values go through a softmax first.

    >>> X, Y = [[-2], [-1], [1], [2]], [[0, 1], [0, 1], [1, 1], [1, 1]]
    >>> LabelPowerset().fit(X, Y).predict([[3]]).tolist()
    [[1, 1]]
    """

    _models_constant_labels = True

    def __init__(
        self,
        estimator: Any = None,
        *,
        min_count: int = 1,
        n_subsets: int = 2,
        C: float = 1.0,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.min_count = min_count
        self.n_subsets = n_subsets
        self.C = C
        self.random_state = random_state

    def _fit(self, X: Matrix, Y: Array) -> None:
        min_count = check_count("min_count", self.min_count)
        n_subsets = check_count("n_subsets", self.n_subsets, least=0)
        sets, classes, counts = _distinct_rows(Y)
        frequent = counts >= min_count
        if not frequent.any():
            raise InputError(
                f"min_count={min_count} prunes every set of labels: the commonest has {counts.max():,} rows."
            )
        if not frequent.all():
            rows, classes = _replacements(sets, counts, frequent, n_subsets)[classes].nonzero()
            X = X[rows]
        self.label_sets_ = sets[frequent]

        estimator = self.estimator
        if len(self.label_sets_) == 1:
            estimator = DummyClassifier()
        elif estimator is None:
            check_memory(
                len(self.label_sets_) * (_ROW_ARRAYS * X.shape[0] + _FEATURE_ARRAYS * X.shape[1]),
                f"Logistic regression on {len(self.label_sets_):,} sets of labels",
                "Raise min_count, or use rakel.",
                arrays=2,
            )
            estimator = make_pipeline(ShrinkLargeColumns(), Multinomial(self.C))
        self.estimator_ = fit_clone(estimator, X, classes, draw_seeds(self.random_state, 1)[0])

    def _predict(self, X: Matrix) -> Array:
        return np.vstack([self.label_sets_[self.estimator_.predict(block)] for block in self._blocks(X)])

    def _scores(self, X: Matrix) -> Array:
        sets = to_csr(self.label_sets_)
        if hasattr(self.estimator_, "predict_proba"):
            parts = (self.estimator_.predict_proba(block) for block in self._blocks(X))
        elif hasattr(self.estimator_, "decision_function"):
            parts = (self._softmax(block) for block in self._blocks(X))
        else:
            return self._predict(X)
        return np.vstack([part @ sets for part in parts]).clip(0, 1)

    def _softmax(self, X: Matrix) -> Array:
        values = self.estimator_.decision_function(X)
        values = np.column_stack([0 * values, values]) if values.ndim == 1 else values
        if values.shape[1] != len(self.label_sets_):
            raise InputError(
                "estimator must give one decision value a class. Use decision_function_shape='ovr'."
            )
        return softmax(values, axis=1)

    def _blocks(self, X: Matrix) -> list[Matrix]:
        return [X[block] for block in row_blocks(X.shape[0], len(self.label_sets_), 2**23)]


def _distinct_rows(Y: Array) -> tuple[Array, Array, Array]:
    """The distinct rows, which of them each row is, and how many rows have each."""
    packed = np.ascontiguousarray(np.packbits(Y, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, classes, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    return Y[firsts], classes, counts


def _replacements(sets: Array, counts: Array, frequent: Array, n_subsets: int) -> Any:
    """A 0/1 matrix, sets x frequent sets, of the classes that each set's rows are trained as."""
    kept = np.flatnonzero(frequent)
    sizes = sets[kept].sum(axis=1)
    preferred = np.lexsort((-counts[kept], -sizes))
    candidates, sizes = to_csr(sets[kept[preferred]]), sizes[preferred]
    sources, targets = [kept], [np.arange(len(kept))]
    rare = np.flatnonzero(~frequent)
    for block in row_blocks(len(rare), len(kept)):
        inside = (sizes == (candidates @ sets[rare[block]].T).T) & (sizes > 0)
        source, target = np.nonzero(inside & (inside.cumsum(axis=1) <= n_subsets))
        sources.append(rare[block][source])
        targets.append(preferred[target])
    cells = np.concatenate(sources), np.concatenate(targets)
    return to_csr(sparse.coo_array((np.ones(len(cells[0])), cells), shape=(len(sets), len(kept))))


class RAkEL(Transformation, ProbabilityLearner):
    """Tsoumakas et al.'s random k-labelsets: a `LabelPowerset` on each of many subsets of ``k`` labels.

    There are ``n_models`` different subsets, by default twice as many as labels, and every label is in one.
    With ``disjoint``, the labels are partitioned instead. ``subsets_`` lists their columns of Y, and
    ``models_`` their learners.

    A label is predicted if more than the share ``threshold`` of its models vote for it. Its score is the mean
    of their scores.

    >>> X, Y = [[-2], [-1], [1], [2]], [[0, 1, 0], [0, 1, 0], [1, 0, 1], [1, 0, 1]]
    >>> RAkEL(k=2).fit(X, Y).predict([[3]]).tolist()
    [[1, 0, 1]]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        k: int = 3,
        n_models: int | None = None,
        disjoint: bool = False,
        C: float = 1.0,
        threshold: float = 0.5,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.k = k
        self.n_models = n_models
        self.disjoint = disjoint
        self.C = C
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Matrix, Y: Array) -> None:
        check_number("threshold", self.threshold, least=0, most=1)
        self._subsets = self._draw_subsets(Y.shape[1])
        self.subsets_ = [np.flatnonzero(self.modelled_)[subset].tolist() for subset in self._subsets]
        jobs = (
            (LabelPowerset(self.estimator, C=self.C, random_state=seed), Y[:, subset])
            for subset, seed in zip(
                self._subsets, draw_seeds(self.random_state, len(self._subsets)), strict=True
            )
        )
        self.models_ = map_processes(lambda job: job[0].fit(X, job[1]), jobs, self.n_jobs)

    def _draw_subsets(self, labels: int) -> list[list[int]]:
        k, rng = min(check_count("k", self.k), labels), random_generator(self.random_state)
        shuffled = rng.permutation(labels).tolist()
        starts = range(0, labels, k)
        if check_flag("disjoint", self.disjoint):
            if self.n_models is not None:
                raise InputError("With disjoint=True, k fixes the number of models. Leave n_models out.")
            return [sorted(shuffled[start : start + k]) for start in starts]
        wanted = 2 * labels if self.n_models is None else check_count("n_models", self.n_models)
        if wanted < len(starts):
            raise InputError(
                f"{wanted} subsets of {k} cannot cover {labels} labels. Raise n_models to {len(starts)}."
            )
        if wanted >= math.comb(labels, k):
            return [list(subset) for subset in combinations(range(labels), k)]
        # A partition comes first, so that no label is left without a model.
        chosen = dict.fromkeys(tuple(sorted((shuffled * 2)[start : start + k])) for start in starts)
        while len(chosen) < wanted:
            chosen[tuple(sorted(rng.choice(labels, k, replace=False).tolist()))] = None
        return [list(subset) for subset in chosen]

    def _scores(self, X: Matrix) -> Array:
        return self._mean(LabelPowerset._scores, X)

    def _predict(self, X: Matrix) -> Array:
        return self._mean(LabelPowerset._predict, X) > self.threshold

    def _mean(self, answer: Any, X: Matrix) -> Array:
        voters = np.bincount(np.concatenate(self._subsets))
        total = np.zeros((X.shape[0], len(voters)), order="F")
        for model, subset in zip(self.models_, self._subsets, strict=True):
            total[:, subset] += answer(model, X)
        return np.ascontiguousarray(total / voters)
