"""Classifier chains: each label's classifier also sees the labels before it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from mldata._support.checks import check_count, check_flag, check_number
from mldata._support.matrices import Array, Matrix, beside
from mldata._support.names import choose
from mldata.errors import InputError
from mldata.learners.base import ProbabilityLearner
from mldata.learners.logistic import fit_logistic
from mldata.learners.parallel import map_processes, map_threads
from mldata.learners.seeds import draw_seeds, random_generator
from mldata.learners.transformation import PerLabel, Transformation, binary_scores, fit_clone, gives_margins


class ClassifierChain(PerLabel):
    """Read et al.'s classifier chain, on ``estimator`` or else on logistic regression with this ``C``.

    Each classifier learns from the features and the true labels before it, and predicts from the features
    and the predicted ones. ``order`` lists the columns of Y, or is "random"; None is their own order.
    ``order_`` is the order used, less the labels that had one class. Answers are always in Y's order.

    ``threshold`` moves the cut on the final scores, not the predictions that are passed down the chain.

    >>> X, Y = [[-2], [-1], [1], [2]], [[0, 1], [0, 1], [1, 0], [1, 0]]
    >>> ClassifierChain(order=[1, 0]).fit(X, Y).predict([[3]]).tolist()
    [[1, 0]]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        order: Sequence[int] | str | None = None,
        C: float = 1.0,
        threshold: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.order = order
        self.C = C
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Matrix, Y: Array) -> None:
        order = self._checked_order()
        self.order_ = order[self.modelled_[order]]
        self._columns = (np.cumsum(self.modelled_) - 1)[self.order_]
        Y = Y.take(self._columns, axis=1)
        estimator, (width, labels) = self.estimator, (X.shape[1], Y.shape[1])
        if estimator is None:
            # True labels are the inputs, so no link waits for another and all are solved together.
            visible = np.arange(width + labels)[:, None] < width + np.arange(labels)
            self._weights, self._intercepts = fit_logistic(
                _with_labels(X, Y), Y, C=self.C, columns=visible, n_jobs=self.n_jobs
            )
        else:
            seeds = draw_seeds(self.random_state, labels)
            self.estimators_ = map_processes(
                lambda link: fit_clone(estimator, _with_labels(X, Y[:, :link]), Y[:, link], seeds[link]),
                range(labels),
                self.n_jobs,
            )

    def _checked_order(self) -> Array:
        if self.order is None:
            return np.arange(self.n_labels_)
        if isinstance(self.order, str):
            choose(self.order, ["random"], "order", "Or list the columns of Y.")
            return random_generator(self.random_state).permutation(self.n_labels_)
        order = np.asarray(self.order, dtype=object)  # A ragged list would fail as any other type.
        is_whole = order.ndim == 1 and all(np.issubdtype(type(each), np.integer) for each in order)
        if not is_whole or sorted(order) != [*range(self.n_labels_)]:
            raise InputError(f"order must hold each of 0 to {self.n_labels_ - 1} once, not {self.order!r}.")
        return order.astype(np.intp)

    def _scores(self, X: Matrix) -> Array:
        return self._follow(X)[0]

    def _own_predictions(self, X: Matrix) -> Array:
        return self._follow(X)[1]

    def _follow(self, X: Matrix) -> tuple[Array, Array]:
        """Go down the chain. Return the scores and the predictions."""
        width, labels = X.shape[1], len(self._columns)
        predictions = np.zeros((X.shape[0], labels), order="F")
        if self.estimator is None:
            scores = np.asfortranarray(X @ self._weights[:width] + self._intercepts)
            for link in range(labels):
                scores[:, link] += predictions[:, :link] @ self._weights[width : width + link, link]
                predictions[:, link] = scores[:, link] > 0
            expit(scores, out=scores)
        else:
            scores = np.empty_like(predictions)
            for link, estimator in enumerate(self.estimators_):
                inputs = _with_labels(X, predictions[:, :link])
                scores[:, link] = binary_scores(estimator, inputs)
                predictions[:, link] = estimator.predict(inputs)
        back = np.argsort(self._columns)
        return scores.take(back, axis=1), predictions.take(back, axis=1)


def _with_labels(X: Matrix, labels: Array) -> Matrix:
    return np.hstack([X, labels]) if isinstance(X, np.ndarray) else beside(X, labels)


class EnsembleOfChains(Transformation, ProbabilityLearner):
    """The mean of ``n_chains`` classifier chains in random orders, kept in ``chains_``.

    With ``bootstrap``, each chain learns from rows drawn with replacement. Scores are the chains' mean
    probabilities, or their share of votes if ``estimator`` gives no probabilities. Labels are predicted above
    ``threshold``.

    >>> X, Y = [[-2], [-1], [1], [2]] * 5, [[0, 1], [0, 1], [1, 0], [1, 0]] * 5
    >>> EnsembleOfChains(n_chains=3).fit(X, Y).predict([[3]]).tolist()
    [[1, 0]]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_chains: int = 10,
        bootstrap: bool = True,
        C: float = 1.0,
        threshold: float = 0.5,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_chains = n_chains
        self.bootstrap = bootstrap
        self.C = C
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Matrix, Y: Array) -> None:
        check_number("threshold", self.threshold, least=0, most=1)
        estimator, C, bootstrap = self.estimator, self.C, check_flag("bootstrap", self.bootstrap)

        def fit_chain(seed: int) -> ClassifierChain:
            chain = ClassifierChain(estimator, order="random", C=C, random_state=seed, n_jobs=1)
            if not bootstrap:
                return chain.fit(X, Y)
            rows = np.sort(np.random.default_rng([seed, 1]).integers(len(Y), size=len(Y)))
            return chain.fit(X[rows], Y[rows])

        run = map_threads if estimator is None else map_processes
        self.chains_ = run(
            fit_chain, draw_seeds(self.random_state, check_count("n_chains", self.n_chains)), self.n_jobs
        )

    def _scores(self, X: Matrix) -> Array:
        votes = gives_margins(self.estimator)
        total = sum(chain.predict(X) if votes else chain.predict_proba(X) for chain in self.chains_)
        return np.asarray(total / len(self.chains_))
