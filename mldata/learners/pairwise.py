"""Calibrated label ranking: labels meet in pairs, and a virtual label cuts their ranking."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from mldata._support.columnwise import nonzero_counts
from mldata._support.matrices import Array, Matrix, row_blocks, to_csr
from mldata.learners.base import MarginLearner
from mldata.learners.binary_relevance import BinaryRelevance
from mldata.learners.logistic import fit_logistic
from mldata.learners.memory import check_memory
from mldata.learners.parallel import map_processes, map_threads
from mldata.learners.seeds import draw_seeds
from mldata.learners.transformation import Transformation, fit_clone, gives_margins

# Pairs among this many labels by as many others are solved together, on the rows that any of them needs.
_TILE = 6


class CalibratedLabelRanking(Transformation, MarginLearner):
    """Fürnkranz et al.'s pairwise ranking, on ``estimator`` or else on logistic regression with this ``C``.

    Each pair of labels has a classifier, trained on the rows that have exactly one of the two, and it gives
    one vote. Each label also meets a virtual label, which stands between the relevant and the irrelevant;
    those classifiers are binary relevance, kept in ``relevance_``.

    A score is the label's votes less the virtual label's, and a label is predicted if that is positive.
    A fraction within ±0.25, from binary relevance's score, breaks the ties.

    >>> X, Y = [[-2], [-1], [1], [2]], [[0, 1, 0], [0, 1, 1], [1, 0, 1], [1, 0, 1]]
    >>> CalibratedLabelRanking().fit(X, Y).decision_function([[3]]).round().tolist()
    [[1.0, -1.0, 2.0]]
    """

    def __init__(
        self, estimator: Any = None, *, C: float = 1.0, random_state: Any = 0, n_jobs: int | None = None
    ) -> None:
        self.estimator = estimator
        self.C = C
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Matrix, Y: Array) -> None:
        labels = to_csr(Y)
        # Rows with the first label and not the second. A pair needs both kinds of row to be contested.
        alone = Y.sum(axis=0)[:, None] > (labels.T @ labels).toarray()
        contested = alone & alone.T
        self._free_votes = (alone & ~alone.T).sum(axis=1) + ((~alone & ~alone.T).sum(axis=1) - 1) / 2
        first, second = np.nonzero(np.triu(contested))
        present = np.asfortranarray(Y, dtype=bool)
        fit = self._fit_tiles if self.estimator is None else self._fit_estimators
        self._contests = fit(X, present, first, second) if len(first) else []
        self.relevance_ = BinaryRelevance(
            self.estimator, C=self.C, random_state=self.random_state, n_jobs=self.n_jobs
        ).fit(X, Y)

    def _fit_tiles(self, X: Matrix, present: Array, first: Array, second: Array) -> list[Any]:
        place = np.argsort(np.argsort(present.sum(axis=0), kind="stable")) // _TILE
        tiles = np.minimum(place[first], place[second]) * len(place) + np.maximum(place[first], place[second])
        order = np.argsort(tiles, kind="stable")
        check_memory(
            len(first) * X.shape[1],
            f"The weights of {len(first):,} pairs of labels",
            "Use fewer labels or features, or another learner.",
        )

        def fit_tile(pairs: Array) -> _LinearContests:
            ours, theirs = present[:, first[pairs]], present[:, second[pairs]]
            differ = ours != theirs
            rows = np.flatnonzero(differ.any(axis=1))
            features = X[rows]
            columns = np.flatnonzero(nonzero_counts(features))
            weights, intercepts = fit_logistic(
                features[:, columns], ours[rows], C=self.C, rows=differ[rows], n_jobs=1
            )
            return _LinearContests(first[pairs], second[pairs], columns, weights, intercepts)

        return map_threads(fit_tile, np.split(order, np.flatnonzero(np.diff(tiles[order])) + 1), self.n_jobs)

    def _fit_estimators(self, X: Matrix, present: Array, first: Array, second: Array) -> list[Any]:
        estimator = self.estimator

        def fit_pair(job: tuple[int, int, int]) -> _Contest:
            ours, theirs, seed = job
            rows = np.flatnonzero(present[:, ours] != present[:, theirs])
            model = fit_clone(estimator, X[rows], present[rows, ours].astype(np.int32), seed)
            return _Contest(np.array([ours]), np.array([theirs]), model)

        return map_processes(
            fit_pair, zip(first, second, draw_seeds(self.random_state, len(first)), strict=True), self.n_jobs
        )

    def _scores(self, X: Matrix) -> Array:
        return np.vstack([self._votes(X[block]) for block in row_blocks(X.shape[0], _TILE**2)])

    def _votes(self, X: Matrix) -> Array:
        relevant = self.relevance_._predict(X)
        votes = np.ascontiguousarray((relevant + self._free_votes).T)
        for contest in self._contests:
            for ours, theirs, won in zip(contest.first, contest.second, contest.first_wins(X), strict=True):
                votes[ours] += won
                votes[theirs] += ~won
        virtual = len(votes) - relevant.sum(axis=1, keepdims=True)
        confidence = self.relevance_._scores(X)
        confidence = expit(confidence) if gives_margins(self.estimator) else confidence
        return np.asarray(votes.T - virtual + (confidence - 0.5) * 0.49)


@dataclass
class _LinearContests:
    first: Array
    second: Array
    columns: Array
    weights: Array
    intercepts: Array

    def first_wins(self, X: Matrix) -> Array:
        features = X if len(self.columns) == X.shape[1] else X[:, self.columns]
        return np.ascontiguousarray((features @ self.weights > -self.intercepts).T)


@dataclass
class _Contest:
    first: Array
    second: Array
    estimator: Any

    def first_wins(self, X: Matrix) -> Array:
        return np.asarray(self.estimator.predict(X) == 1).reshape(1, -1)
