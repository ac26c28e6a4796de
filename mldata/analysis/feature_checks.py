"""Audit checks whose findings are features. Sparse features are never made dense."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from mldata._support.columnwise import column_counts, column_totals, extremes, nonzero_counts
from mldata._support.matrices import Array, Csr, Matrix, dense_block, stored_values
from mldata.analysis.findings import Finding, found
from mldata.dataset import Dataset
from mldata.model_selection.seeds import splitmix

# With fewer rows, or fewer positives or negatives, these patterns come about by chance.
_IDENTIFIER_ROWS = 50
_COPY_ROWS = 5


def feature_findings(ds: Dataset, Y: Csr) -> Iterator[Finding]:
    def about(
        check: str, problem: str, flags: Array, advice: str, names: list[str] = ds.feature_names
    ) -> Iterator[Finding]:
        return found(check, problem, "features", np.flatnonzero(flags), ds.X.shape[1], advice, names)

    X = ds.X
    lowest, highest = extremes(X)
    copied = _copied_labels(X, Y, lowest)
    names = list(ds.feature_names)
    for feature in np.flatnonzero(copied >= 0):
        names[feature] += f" = {ds.label_names[copied[feature]]}"
    yield from about(
        "label_copies",
        "a copy of a label",
        copied >= 0,
        "The label can be read off the feature, or off its negation. Unless the feature is known before "
        "the label in real use, this is a leak: drop it.",
        names,
    )
    yield from about(
        "identifier_features",
        "like an identifier or a clock",
        _identifiers(X),
        "They are whole numbers that never repeat, or follow the row order, so they may give away where "
        "or when a row was collected. Drop them unless they are measurements.",
    )
    yield from about(
        "constant_features",
        "the same value in every row",
        (lowest == highest) | _all_missing(X, np.isnan(lowest)),
        "They cost time, and scaling by their spread divides by zero. Dropping them loses nothing.",
    )
    yield from about(
        "missing_values",
        "missing or infinite values",
        ~np.isfinite(lowest) | ~np.isfinite(highest),
        "Most learners refuse them. Impute inside each training fold, with a pipeline.",
    )


def _all_missing(X: Matrix, some_missing: Array) -> Array:
    flags, holed = some_missing.copy(), X[:, np.flatnonzero(some_missing)]
    flags[some_missing] = column_counts(holed, np.isnan(stored_values(holed))) == X.shape[0]
    return flags


def _identifiers(X: Matrix) -> Array:
    rows = X.shape[0]
    flags = np.zeros(X.shape[1], bool)
    if rows < _IDENTIFIER_ROWS:
        return flags
    head = X[:_IDENTIFIER_ROWS]
    candidates = np.flatnonzero(nonzero_counts(head) >= _IDENTIFIER_ROWS - 1)
    candidates = candidates[_like_identifiers(dense_block(head[:, candidates]))]
    # A column of different values has at most one zero, so those that are left are dense anyway.
    candidates = candidates[nonzero_counts(X[:, candidates]) >= rows - 1]
    flags[candidates] = _like_identifiers(dense_block(X[:, candidates]))
    return flags


def _like_identifiers(values: Array) -> Array:
    def rising(columns: Array) -> Array:
        return np.asarray((columns[1:] > columns[:-1]).all(axis=0))

    whole = (values == np.floor(values)).all(axis=0)
    return np.asarray(rising(values) | rising(values[::-1]) | (whole & rising(np.sort(values, axis=0))))


def _copied_labels(X: Matrix, Y: Csr, lowest: Array) -> Array:
    """For each feature, the label on exactly whose rows it is set, or is not set. -1 where there is none.

    A feature is set where it is not 0, or, if it is never 0, where it is above its least value.
    """
    rows = X.shape[0]
    baseline = np.where(nonzero_counts(X) == rows, lowest, 0)
    if isinstance(X, np.ndarray):
        is_set = baseline != X
    else:
        is_set = sparse.csr_array((X.data != baseline[X.indices], X.indices, X.indptr), X.shape)
    totals = column_totals(Y)
    telling = np.flatnonzero(np.minimum(totals, rows - totals) >= _COPY_ROWS)
    counts = np.concatenate([totals[telling], rows - totals[telling]])
    candidates = np.flatnonzero(np.isin(column_counts(is_set, stored_values(is_set)), counts))

    # A set of rows is known by the sum of their random 64-bit keys, and so is its complement.
    keys = splitmix(0, rows)
    sums = (keys @ Y.astype(bool))[telling]
    label_of = dict(
        zip(np.concatenate([keys.sum() - sums, sums]).tolist(), telling.tolist() * 2, strict=True)
    )
    copied = np.full(X.shape[1], -1)
    copied[candidates] = [label_of.get(key, -1) for key in (keys @ is_set[:, candidates]).tolist()]
    return copied
