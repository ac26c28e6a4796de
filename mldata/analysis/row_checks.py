"""Audit checks whose findings are rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mldata._support.matrices import UNKNOWN, Array, Csr, has_unknown
from mldata.analysis.findings import Finding, found
from mldata.dataset import Dataset
from mldata.model_selection.groups import duplicate_groups, first_of_group


def duplicates(ds: Dataset) -> Iterator[Finding]:
    if not ds.X.shape[1] and ds.texts is None:
        return
    rows, ids = len(ds), duplicate_groups(ds)
    first = first_of_group(ids)
    repeats = np.flatnonzero(first != np.arange(rows))
    yield from found(
        "duplicate_rows",
        "same features as an earlier row",
        "rows",
        repeats,
        rows,
        'Copies on both sides of a split reward memorising. groups="duplicates" (--groups duplicates) '
        "keeps them in one fold.",
    )
    differing = repeats[_rows_with(ds.Y[repeats] != ds.Y[first[repeats]])]
    yield from found(
        "conflicting_duplicates",
        "same features as another row, but other labels",
        "rows",
        np.flatnonzero(np.isin(ids, ids[differing])),
        rows,
        "No learner can get all of these right, so perfect scores are out of reach. Merge their labels, "
        "or report the number.",
    )
    if "train" not in ds.splits:
        return
    for split, members in ds.splits.items():
        if split != "train":
            yield from found(
                f"twins_in_{split}",
                f"in {split}, with a twin in train",
                "rows",
                members[np.isin(ids[members], ids[ds.splits["train"]])],
                len(members),
                f"Scores on {split} are partly scores on training rows. Also report them without these "
                'rows, or split anew with groups="duplicates".',
            )


def empty_rows(ds: Dataset, Y: Csr) -> Iterator[Finding]:
    unknown = _rows_with(ds.Y == UNKNOWN) if has_unknown(ds.Y) else np.zeros(len(ds), bool)
    yield from found(
        "unlabelled_rows",
        "no label",
        "rows",
        np.flatnonzero((np.diff(Y.indptr) == 0) & ~unknown),
        len(ds),
        "Ranking metrics are undefined for them, and tools differ in whether they skip or score them. "
        "Say which you did.",
    )
    yield from found(
        "unknown_labels",
        "a label that is unknown",
        "rows",
        np.flatnonzero(unknown),
        len(ds),
        "Folds and learners refuse unknown labels. Drop these rows or fill the labels in.",
    )
    if not ds.X.shape[1]:  # The rows are texts, whose features are yet to be computed, or labels alone.
        return
    yield from found(
        "featureless_rows",
        "every feature zero or missing",
        "rows",
        np.flatnonzero(~_rows_with(ds.X > 0) & ~_rows_with(ds.X < 0)),
        len(ds),
        "A learner can only guess their labels, and cosine distance is undefined. Check the feature "
        "extraction, or drop them.",
    )


def _rows_with(flags: Any) -> Array:
    """Which rows of a dense or CSR boolean matrix hold a True."""
    return np.asarray(flags.any(axis=1) if isinstance(flags, np.ndarray) else np.diff(flags.indptr) > 0)
