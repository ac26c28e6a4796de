"""From scores to the columns that are kept. Ties always go to the earlier column."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np

from mldata._support.matrices import Array
from mldata._support.names import choose
from mldata.errors import InputError
from mldata.preprocessing.association import Association


def kept_count(n_features: Any, available: int) -> int:
    """How many columns ``n_features`` asks for: a count, a fraction, or None for all."""
    if n_features is None:
        return available
    if isinstance(n_features, Real) and not isinstance(n_features, bool):
        if isinstance(n_features, Integral) and int(n_features) >= 1:
            return min(int(n_features), available)
        if 0 < float(n_features) <= 1:
            return min(max(1, int(float(n_features) * available + 0.5)), available)
    raise InputError(
        f"n_features must be a whole number of at least 1, or a fraction up to 1.0, not {n_features!r}."
    )


def best_first(scores: Array, count: int) -> Array:
    """The columns of the ``count`` highest scores."""
    candidates = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]


def _maximum(association: Association, count: int) -> Array:
    scores = np.zeros(association.shape[1])
    for block in association.blocks():
        np.maximum(scores, block.max(axis=0), out=scores)
    return scores


def _mean(association: Association, count: int) -> Array:
    return np.asarray(sum(block.sum(axis=0) for block in association.blocks()) / association.shape[0])


def _round_robin(association: Association, count: int) -> Array:
    """In round r, each label in turn names its r-th best feature. The score is minus the first such turn."""
    labels, features = association.shape
    turns = np.full(features, np.inf)
    for label, scores in enumerate(row for block in association.blocks() for row in block):
        named = best_first(scores, count)
        named = named[scores[named] > 0]  # A constant label would otherwise name the first columns.
        turns[named] = np.minimum(turns[named], np.arange(len(named)) * labels + label)
    return -turns


_COMBINATIONS: dict[str, Callable[[Association, int], Array]] = {
    "max": _maximum,
    "mean": _mean,
    "round_robin": _round_robin,
}


def combined_scores(association: Association, combine: str, count: int) -> Array:
    """One score for each feature, good for choosing the best ``count``."""
    return _COMBINATIONS[choose(combine, _COMBINATIONS, "way to combine labels")](association, count)
