"""Metrics of each row's k highest scores, plain and propensity-scored.

Each takes ``Y`` (0/1) and ``scores`` of the same shape, rows x labels. Sparse scores stay sparse.
"""

from numbers import Integral
from typing import Any

import numpy as np

from mldata._support.matrices import Array
from mldata._support.validation import label_matrix
from mldata.errors import InputError
from mldata.metrics.case import Case
from mldata.metrics.catalogue import Score, divide, mean_of, of_scores

_RELEVANT = "a row with a relevant label"


def propensities(Y: Any, *, a: float = 0.55, b: float = 1.5) -> Array:
    """Each label's chance of being recorded where it applies, from the training labels ``Y`` (rows x labels).

    This is the model of Jain, Prabhu and Varma (KDD 2016): 1 / (1 + C (positives + b) ** -a), with
    C = (ln rows - 1) (b + 1) ** a.

    >>> propensities([[1, 1]] + [[1, 0]] * 99).round(2).tolist()
    [0.68, 0.22]
    """
    labels = label_matrix(Y, user="propensities")
    if labels.shape[0] < 3 or not (a >= 0 and b > 0):
        raise InputError("propensities needs at least 3 training rows, a >= 0 and b > 0.")
    scale = (np.log(labels.shape[0]) - 1) * (b + 1) ** a
    return np.asarray(1 / (1 + scale * (labels.sum(axis=0) + b) ** -a))


def _flat(case: Case, k: int) -> Array:
    """What a relevant label earns at each position, counted from 0; the last entry stands for the rest."""
    if not isinstance(k, Integral) or isinstance(k, bool) or not 1 <= k <= case.n_labels:
        raise InputError(f"k must be a whole number from 1 to the {case.n_labels:,} labels, not {k!r}.")
    return np.append(np.ones(k), 0)


def _discounted(case: Case, k: int) -> Array:
    return _flat(case, k) / np.log2(np.arange(k + 1) + 2)


def _places(case: Case) -> Array:
    """0, 1, 2, ... along each row's relevant cells."""
    return np.arange(len(case.rows)) - case.row_starts[case.rows]


def _gains(case: Case, earnings: Array, rewards: Array | float = 1) -> Array:
    """Each row's gain, given the relevant labels' rewards in rank order. Irrelevant labels lead a tie."""
    ranking = case.ranking("worst")
    places = ranking.rank - ranking.relevant_rank + _places(case)
    return case.row_sums(earnings.take(places, mode="clip") * rewards)


def _best_gains(case: Case, earnings: Array, rewards: Array | float = 1) -> Array:
    return case.row_sums(earnings.take(_places(case), mode="clip") * rewards)


@of_scores("rows", _RELEVANT)
def precision_at_k(case: Case, *, k: int = 5) -> Score:
    """The share of a row's top ``k`` labels that are relevant, averaged over all rows.

    >>> precision_at_k([[1, 0, 1]], [[0.9, 0.8, 0.1]], k=2)
    0.5
    """
    return mean_of(_gains(case, _flat(case, k)) / k)


@of_scores("rows", _RELEVANT)
def recall_at_k(case: Case, *, k: int = 5) -> Score:
    """The share of a row's relevant labels that are in its top ``k``, over the rows with a relevant label.

    >>> recall_at_k([[1, 0, 1]], [[0.9, 0.8, 0.1]], k=1)
    0.5
    """
    return mean_of(divide(_gains(case, _flat(case, k)), case.sizes), case.sizes > 0)


@of_scores("rows", _RELEVANT)
def ndcg_at_k(case: Case, *, k: int = 5) -> Score:
    """The sum of 1 / log2(rank + 1) over relevant labels in the top ``k``, as a share of the best possible.

    >>> ndcg_at_k([[0, 0, 1]], [[0.9, 0.8, 0.1]], k=3)
    0.5
    """
    earnings = _discounted(case, k)
    if case.convention.ndcg_averages_ties:
        best, worst = case.rank_range
        earned = np.append(0, np.cumsum(earnings))
        shared = earned.take(worst, mode="clip") - earned.take(best - 1, mode="clip")
        gains = case.row_sums(shared / (worst - best + 1))
    else:
        gains = _gains(case, earnings)
    return mean_of(divide(gains, _best_gains(case, earnings)), case.sizes > 0, case.convention.ndcg_empty)


def _propensity_scored(case: Case, earnings: Array, propensities: Any, row_scale: Array) -> Score:
    chances = np.asarray(propensities, dtype=np.float64)
    if chances.shape != (case.n_labels,) or not ((chances > 0) & (chances <= 1)).all():
        raise InputError(
            f"propensities must be {case.n_labels:,} numbers in (0, 1], one a label and not their inverses. "
            "Compute them with mldata.metrics.propensities(training labels)."
        )
    got, best = (
        mean_of(divide(gains(case, earnings, rewards), row_scale), case.sizes > 0)
        for gains, rewards in zip((_gains, _best_gains), case.ordered_rewards(1 / chances), strict=True)
    )
    return got._replace(value=got.value / best.value)


@of_scores("rows", _RELEVANT)
def ps_precision_at_k(case: Case, *, propensities: Any, k: int = 5) -> Score:
    """`precision_at_k` with each hit worth 1 / its propensity, over what the best ranking would reach.

    >>> ps_precision_at_k([[1, 1, 0]], [[0.9, 0.8, 0.1]], propensities=[1, 0.25, 1], k=1)
    0.25
    """
    return _propensity_scored(case, _flat(case, k), propensities, np.ones(case.n_rows))


@of_scores("rows", _RELEVANT)
def ps_recall_at_k(case: Case, *, propensities: Any, k: int = 5) -> Score:
    """`recall_at_k` with each hit worth 1 / its propensity, over what the best ranking would reach.

    >>> ps_recall_at_k([[1, 0, 1]], [[0.9, 0.8, 0.1]], propensities=[1, 1, 0.25], k=2)
    0.2
    """
    return _propensity_scored(case, _flat(case, k), propensities, case.sizes)


@of_scores("rows", _RELEVANT)
def ps_ndcg_at_k(case: Case, *, propensities: Any, k: int = 5) -> Score:
    """`ndcg_at_k` with each hit worth 1 / its propensity, over what the best ranking would reach.

    >>> ps_ndcg_at_k([[1, 1, 0]], [[0.9, 0.8, 0.1]], propensities=[1, 0.5, 1], k=1)
    0.5
    """
    earnings = _discounted(case, k)
    return _propensity_scored(case, earnings, propensities, _best_gains(case, earnings))
