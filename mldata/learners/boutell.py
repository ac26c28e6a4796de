"""Boutell's scene classifier: one SVM per class, four ways to train them and three to decide."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.svm import SVC

from mldata._support.checks import check_flag, check_number
from mldata._support.matrices import Array, Matrix
from mldata._support.names import choose
from mldata.errors import InputError
from mldata.learners import criteria
from mldata.learners.base import CERTAIN_MARGIN, MarginLearner
from mldata.learners.columns import divided, moved, unit_range
from mldata.learners.kernels import kernel_matrix, kernel_product, kernel_width
from mldata.learners.memory import check_memory
from mldata.learners.parallel import map_threads
from mldata.learners.wrapping import held_out_scores

# A kernel matrix of this many rows takes 1 GiB. Beyond it, each SVM computes the entries that it needs.
_MOST_ROWS_SHARING_A_KERNEL = 11_585


class Boutell(MarginLearner):
    """The scene classifier of Boutell, Luo, Shen and Brown (2004).

    Each class has an SVM with a Gaussian kernel; ``C`` and ``gamma`` are as in scikit-learn's SVC. One large
    column would drown the others in the kernel, so ``scale`` brings each that leaves [-1, 1] into it.
    ``model`` says what becomes of a training row with several labels:

    - "s": it keeps only its dominant label. Pass those to `fit`; the default is its rarest label.
    - "i": it is ignored.
    - "n": its set of labels is a new class. A label's score is the highest among the classes that have it.
    - "x": it is a positive example of each of its labels (cross-training).

    ``criterion`` says which labels are predicted:

    - "P": those with a positive score, which may be none.
    - "T": those or, if there are none, the top label.
    - "C": the top label and all within ``closeness`` of it. By default that is fitted, as ``closeness_``,
      on ``cv`` folds of the training rows. It suits rows with one or two labels.

    >>> X, Y = [[0.0], [0.1], [1.0], [1.1], [2.0], [2.1]], [[1, 0], [1, 0], [1, 1], [1, 1], [0, 1], [0, 1]]
    >>> [Boutell(model=model).fit(X, Y).predict([[1.0]]).tolist() for model in "ix"]
    [[[1, 0]], [[1, 1]]]
    """

    _models_constant_labels: ClassVar[bool] = True

    def __init__(
        self,
        *,
        model: str = "x",
        criterion: str = "T",
        closeness: float | None = None,
        C: float = 1.0,
        gamma: float | str = "scale",
        scale: bool = True,
        cv: int = 3,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.model = model
        self.criterion = criterion
        self.closeness = closeness
        self.C = C
        self.gamma = gamma
        self.scale = scale
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, Y: Any, dominant: ArrayLike | None = None) -> Self:
        """Learn from ``X`` (rows x features) and ``Y`` (rows x labels, 0 or 1), each dense or sparse.

        ``dominant`` has, for each row, the column of the label that model "s" keeps. Entries for rows with
        fewer than two labels are ignored. Without it, a row keeps the label with the fewest positives in
        ``Y``, or the first of those.
        """
        X, Y = self._start_fit(X, Y)
        model = choose(self.model, "sinx", "model")
        self._criterion = choose(self.criterion, "PTC", "criterion")
        self.feature_origin_, self.feature_scale_ = unit_range(X, wanted=check_flag("scale", self.scale))
        X = self._scaled(X)
        C, gamma = check_number("C", self.C, above=0), kernel_width(self.gamma, X)
        targets = _dominant_only(Y, dominant) if model == "s" else Y
        if model == "i" and Y.any() and not (Y.sum(axis=1) == 1).any():
            raise InputError("Model 'i' learns only from rows with one label, and Y has none. Use model='x'.")

        def machines(rows: Array) -> _Machines:
            if model == "i":
                rows = rows[Y[rows].sum(axis=1) < 2]
            return _Machines(X[rows], targets[rows], sets=model == "n", C=C, gamma=gamma, n_jobs=self.n_jobs)

        if self.closeness is not None:
            self.closeness_ = check_number("closeness", self.closeness, least=0)
        elif self._criterion == "C":
            scores = held_out_scores(
                lambda train, test: machines(train).scores(X[test]), Y, self.cv, self.random_state
            )
            self.closeness_ = criteria.fit_closeness(scores, Y)
        self._machines = machines(np.arange(len(Y)))
        return self

    def _scaled(self, X: Matrix) -> Matrix:
        return divided(moved(X, self.feature_origin_), self.feature_scale_)

    def _scores(self, X: Matrix) -> Array:
        return np.where(self.always_present_, CERTAIN_MARGIN, self._machines.scores(self._scaled(X)))

    def _predict(self, X: Matrix) -> Array:
        scores = self._machines.scores(self._scaled(X))
        if self._criterion == "C":
            chosen = criteria.near_the_top(scores, self.closeness_)
        else:
            chosen = scores > 0 if self._criterion == "P" else criteria.top_if_empty(scores, scores > 0)
        return np.asarray(chosen & (scores > -CERTAIN_MARGIN) | self.always_present_)


class _Machines:
    """One SVM against the rest for each label or, with ``sets``, for each set of labels that occurs."""

    def __init__(
        self, X: Matrix, Y: Array, *, sets: bool, C: float, gamma: float, n_jobs: int | None
    ) -> None:
        self.gamma, self.members, classes = gamma, None, Y == 1
        if sets:
            self.members, row_sets = np.unique(classes, axis=0, return_inverse=True)
            check_memory(len(Y) * len(self.members), f"{len(self.members):,} SVMs", "Use model='x'.")
            classes = row_sets.reshape(-1, 1) == np.arange(len(self.members))
        shared = 0 < len(Y) <= _MOST_ROWS_SHARING_A_KERNEL
        inputs = kernel_matrix(X, metric="rbf", gamma=gamma) if shared else X
        coefficients = np.zeros(classes.shape)
        self.intercepts = np.where(classes.any(axis=0), CERTAIN_MARGIN, -CERTAIN_MARGIN)

        def fit(column: int) -> None:
            svm = SVC(C=C, kernel="precomputed" if shared else "rbf", gamma=gamma, random_state=0)
            svm.fit(inputs, classes[:, column])
            # The product makes the coefficients dense, which they are not after a fit on sparse rows.
            coefficients[svm.support_, column] = np.ones(1) @ svm.dual_coef_
            self.intercepts[column] = svm.intercept_[0]

        map_threads(fit, np.flatnonzero(classes.any(axis=0) & ~classes.all(axis=0)).tolist(), n_jobs)
        support = np.flatnonzero(coefficients.any(axis=1))
        self.support, self.coefficients = X[support], coefficients[support]

    def scores(self, X: Matrix) -> Array:
        values: Array = kernel_product(X, self.support, self.coefficients, metric="rbf", gamma=self.gamma)
        values += self.intercepts
        if self.members is None:
            return values
        return np.column_stack(
            [values[:, has].max(axis=1, initial=-CERTAIN_MARGIN) for has in self.members.T]
        )


def _dominant_only(Y: Array, dominant: ArrayLike | None) -> Array:
    several = np.flatnonzero(Y.sum(axis=1) > 1)
    if dominant is None:
        kept = np.where(Y[several], Y.sum(axis=0), len(Y) + 1).argmin(axis=1)
    else:
        given = np.asarray(dominant)
        if given.shape != (len(Y),) or given.dtype.kind not in "iu":
            raise InputError(f"dominant must hold one column number for each of the {len(Y):,} rows.")
        kept = given[several]
        wrong = several[(kept < 0) | (kept >= Y.shape[1]) | (Y[several, kept % Y.shape[1]] == 0)]
        if wrong.size:
            raise InputError(
                f"dominant[{wrong[0]}] is {given[wrong[0]]}, but that row's labels are in columns "
                f"{np.flatnonzero(Y[wrong[0]]).tolist()}. Choose one of those."
            )
    single = Y.copy()
    single[several] = 0
    single[several, kept] = 1
    return single
