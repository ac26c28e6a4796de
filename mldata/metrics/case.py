"""One set of true labels, scores and predictions: checked once, with the work that metrics share."""

import math
import warnings
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from mldata._support.matrices import Array, Matrix, stored_values, to_csr, with_dtype
from mldata._support.validation import label_matrix, numeric_matrix
from mldata.dataset import Dataset
from mldata.errors import InputError
from mldata.metrics.conventions import CONVENTIONS, Ties, convention_name
from mldata.metrics.ranks import rank_range, ranks_by_index


class Ranking(NamedTuple):
    """The relevant cells, row by row, best ranked first. Cells that tie share the worst rank of the tie."""

    cells: Array  # positions in Case.rows and Case.columns
    rank: Array
    relevant_rank: Array  # the same rank, counting only the row's relevant labels


class Counts(NamedTuple):
    """The sizes of the true set, the predicted set and their intersection, per row or per label."""

    true: Array
    predicted: Array
    hits: Array


class Case:
    """``rows`` and ``columns`` list the relevant cells in row order."""

    def __init__(
        self,
        Y: Any,
        scores: Any = None,
        predictions: Any = None,
        *,
        threshold: float | None = None,
        convention: str | None = None,
    ) -> None:
        self.convention = CONVENTIONS[convention_name(convention)]
        truth = label_matrix(Y.Y if isinstance(Y, Dataset) else Y, user="A metric")
        self.n_rows, self.n_labels = self.shape = (int(truth.shape[0]), int(truth.shape[1]))
        if 0 in self.shape:
            raise InputError(f"There is nothing to score: Y has shape {self.shape}.")
        if isinstance(truth, np.ndarray):
            self.rows, self.columns = np.divmod(np.flatnonzero(truth != 0), self.n_labels)
        else:
            self.rows = np.repeat(np.arange(self.n_rows), np.diff(truth.indptr))
            self.columns = truth.indices.astype(np.int64)
        self.sizes = np.bincount(self.rows, minlength=self.n_rows)

        if threshold is not None and predictions is not None:
            raise InputError("Pass either predictions or a threshold, not both.")
        if threshold is not None and (not isinstance(threshold, Real) or math.isnan(threshold)):
            raise InputError(f"threshold must be a number, not {threshold!r}.")
        self._threshold = threshold
        self._scores = None if scores is None else self._checked_scores(scores)
        self._predictions = None
        if predictions is not None:
            labels = label_matrix(predictions, user="A metric", name="predictions")
            self._predictions = self._shaped_like_truth(labels, "predictions")
        self._rankings: dict[Ties, Ranking] = {}
        self._rewards: tuple[Array, Array, Array] | None = None

    def _shaped_like_truth(self, matrix: Matrix, name: str) -> Matrix:
        if matrix.shape != self.shape:
            advice = f"Pass {name}.T." if matrix.shape[::-1] == self.shape else "Both must be rows x labels."
            raise InputError(f"Y has shape {self.shape}, but {name} has shape {matrix.shape}. {advice}")
        return matrix

    def _checked_scores(self, values: Any) -> Matrix:
        scores = self._shaped_like_truth(numeric_matrix(values, "scores"), "scores")
        scores = scores if scores.dtype == np.float32 else with_dtype(scores, np.float64)
        self._lowest = float(stored_values(scores).min(initial=0))
        if math.isnan(self._lowest):
            missing: Any = scores != scores
            rows, columns = missing.nonzero()
            raise InputError(
                f"scores holds {len(rows):,} NaN, the first at row {rows[0]}, label {columns[0]} (counting "
                "from 0). NaN has no rank: check the learner, or replace them."
            )
        if self._lowest < 0 and not isinstance(scores, np.ndarray) and scores.nnz < math.prod(self.shape):
            warnings.warn(
                "The sparse scores hold negative values, which rank below the cells that are not stored "
                "(those are 0). If only the top scores are stored, shift them above 0.",
                stacklevel=4,
            )
        return scores

    @property
    def has_scores(self) -> bool:
        return self._scores is not None

    @cached_property
    def has_predictions(self) -> bool:
        if self._predictions is not None or self._threshold is not None:
            return True
        return self.has_scores and self._lowest >= 0 and stored_values(self.scores).max(initial=0) <= 1

    @property
    def scores(self) -> Matrix:
        if self._scores is None:
            raise InputError("Ranking metrics need scores, and none were given.")
        return self._scores

    @cached_property
    def predictions(self) -> Matrix:
        if self._predictions is not None:
            return self._predictions
        if not self.has_predictions:
            raise InputError(
                "Metrics of label sets need predictions. Scores outside [0, 1] have no natural cut, so pass "
                "predictions, or a threshold (0 for decision values)."
            )
        threshold = 0.5 if self._threshold is None else self._threshold
        passes = np.greater_equal if self.convention.predicts_at_threshold else np.greater
        if isinstance(self.scores, np.ndarray):
            return np.asarray(passes(self.scores, threshold))
        if passes(0, threshold):
            raise InputError(
                f"A threshold of {threshold:g} would predict every label that sparse scores do not store. "
                "Use a threshold above 0, or dense scores."
            )
        predicted = self.scores.copy()
        predicted.data = passes(predicted.data, threshold)
        return to_csr(predicted)

    def _at_relevant(self, matrix: Matrix) -> Array:
        # With no index, some versions of scipy return a sparse matrix.
        return np.asarray(matrix[self.rows, self.columns]) if self.rows.size else np.zeros(0, matrix.dtype)

    @cached_property
    def _hits(self) -> Array:
        return self._at_relevant(self.predictions).astype(bool)

    @cached_property
    def label_sizes(self) -> Array:
        return np.bincount(self.columns, minlength=self.n_labels)

    @cached_property
    def total_counts(self) -> Counts:
        predicted = np.count_nonzero(stored_values(self.predictions))
        return Counts(*np.array([[len(self.rows)], [predicted], [np.count_nonzero(self._hits)]]))

    @cached_property
    def row_counts(self) -> Counts:
        hits = np.bincount(self.rows[self._hits], minlength=self.n_rows)
        return Counts(self.sizes, np.asarray(self.predictions.sum(axis=1)), hits)

    @cached_property
    def label_counts(self) -> Counts:
        hits = np.bincount(self.columns[self._hits], minlength=self.n_labels)
        return Counts(self.label_sizes, np.asarray(self.predictions.sum(axis=0)), hits)

    @cached_property
    def relevant_scores(self) -> Array:
        scores = self.scores
        if not self.rows.size:
            raise InputError("There is nothing to score: Y has no relevant label in any row.")
        return self._at_relevant(scores)

    @cached_property
    def row_starts(self) -> Array:
        """Where each row's relevant cells begin."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def rank_range(self) -> tuple[Array, Array]:
        """The best and the worst rank of each relevant cell: the one sort that the row metrics share."""
        return rank_range(self.scores, self.rows, self.relevant_scores)

    def ranking(self, ties: Ties) -> Ranking:
        if ties not in self._rankings:
            rank = break_ties(self.scores, self.rows, self.columns, *self.rank_range, ties)[1]
            keys = self.rows * (self.n_labels + 1) + rank
            cells = np.argsort(keys)
            # A sorted cell's tie ends where the key next changes.
            ends = np.append(np.flatnonzero(np.diff(keys[cells])) + 1, len(keys))
            relevant_rank = np.repeat(ends, np.diff(ends, prepend=0)) - self.row_starts[self.rows]
            self._rankings[ties] = Ranking(cells, rank[cells], relevant_rank)
        return self._rankings[ties]

    def ordered_rewards(self, of_labels: Array) -> tuple[Array, Array]:
        """The relevant cells' rewards row by row: in rank order, least first in a tie, and largest first."""
        if self._rewards is None or not np.array_equal(self._rewards[0], of_labels):
            ranking = self.ranking("worst")
            levels, codes = np.unique(of_labels[self.columns[ranking.cells]], return_inverse=True)
            # Whole-number keys sort several times faster than a pair of keys does.
            ties = self.row_starts[self.rows] + ranking.relevant_rank
            as_ranked = np.sort(ties * len(levels) + codes) % len(levels)
            largest_first = -np.sort(self.rows * len(levels) - codes) % len(levels)
            self._rewards = of_labels, levels[as_ranked], levels[largest_first]
        return self._rewards[1:]

    def row_sums(self, values: Array) -> Array:
        """Add up, for each row, values that belong to the relevant cells."""
        return np.bincount(self.rows, values, minlength=self.n_rows)


def break_ties(
    scores: Matrix, rows: Array, columns: Array, best: Array, worst: Array, ties: Ties
) -> tuple[Array, Array]:
    """Narrow each cell's range of ranks as ``ties`` says. "worst" leaves it as it is."""
    if ties == "worst":
        return best, worst
    rank = best.copy()
    if ties != "best":
        tied = np.flatnonzero(best != worst)
        rank[tied] = ranks_by_index(scores, rows[tied], columns[tied], last_leads=ties == "last")
    return rank, rank
