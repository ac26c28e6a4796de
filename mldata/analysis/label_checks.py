"""Audit checks whose findings are labels."""

from collections.abc import Iterator

import numpy as np

from mldata._support.columnwise import column_totals
from mldata._support.matrices import Array, Csr
from mldata.analysis.findings import Finding, found
from mldata.dataset import Dataset
from mldata.model_selection.groups import duplicate_groups, first_of_group

# A label is in runs if it changes from one row to the next this many times less often than in a shuffle,
# where a shuffle would give enough changes to tell. Such labels must mark this part of the rows.
_FEWER_CHANGES, _LEAST_EXPECTED_CHANGES, _LEAST_SHARE = 3, 15, 0.1


def label_findings(ds: Dataset, Y: Csr, k: int) -> Iterator[Finding]:
    (rows, labels), totals = Y.shape, column_totals(Y)
    varying = (totals > 0) & (totals < rows)

    def about(
        check: str, problem: str, flags: Array, advice: str, names: list[str] = ds.label_names
    ) -> Iterator[Finding]:
        return found(check, problem, "labels", np.flatnonzero(flags), labels, advice, names)

    yield from about(
        "sorted_rows",
        "in long runs: rows sorted or grouped by class",
        _in_runs(Y, totals),
        "Unshuffled folds, and the first or last rows as a validation set, will lack whole classes. "
        "Shuffle first, as mldata's splitters always do.",
    )
    yield from about(
        "constant_labels",
        "on no row, or on every row",
        ~varying,
        "There is nothing to learn, and their AUC is undefined. Drop them, or say how macro averages "
        "treat them.",
    )
    yield from about(
        "rare_labels",
        f"fewer positives than {k} folds",
        varying & (totals < k),
        "Some test folds will have no positive, which leaves AUC and recall undefined there. Use fewer "
        "folds or micro averages, or report how many labels were skipped.",
    )
    for split, members in ds.splits.items():
        yield from about(
            f"labels_absent_from_{split}",
            f"no positive in {split}",
            (totals > 0) & (column_totals(Y[members]) == 0),
            "They cannot be learned, and pull macro averages down. Use stratified folds instead."
            if split == "train"
            else f"Their AUC and recall on {split} are undefined. Report how many labels were skipped.",
        )
    ids = duplicate_groups(Y.T)
    first = first_of_group(ids)
    yield from about(
        "identical_labels",
        "on the same rows as an earlier label",
        varying & (first != np.arange(labels)),
        "Averages over labels count them twice. Keep one of each, unless you compare with published figures.",
        [f"{name} = {ds.label_names[twin]}" for name, twin in zip(ds.label_names, first, strict=True)],
    )


def _in_runs(Y: Csr, totals: Array) -> Array:
    rows = Y.shape[0]
    changes = column_totals(abs(Y[1:] - Y[:-1]))
    expected = 2 * totals * (rows - totals) / rows
    in_runs: Array = (expected >= _LEAST_EXPECTED_CHANGES) & (changes * _FEWER_CHANGES <= expected)
    return in_runs if totals[in_runs].sum() >= _LEAST_SHARE * rows else np.zeros_like(in_runs)
