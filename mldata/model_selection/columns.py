"""What gets balanced: the labels, and the pairs of labels that occur together."""

from typing import Any

import numpy as np
from scipy import sparse

from mldata._support.matrices import Array, Csr, beside, to_csr
from mldata._support.validation import label_matrix
from mldata.dataset import Dataset
from mldata.errors import InputError, LimitError

MAX_PAIR_OCCURRENCES = 50_000_000
MAX_CELLS = 50_000_000


def refuse_label_chosen_features(*given: Any) -> None:
    for data in given:
        if isinstance(data, Dataset) and data._features_saw_labels:
            raise InputError(
                f"The features of {data.name} were chosen by looking at labels, so splitting it would leak. "
                'Load it plainly, and pass features="infogain" to benchmark or put TextFeatures in a '
                "pipeline."
            )


def sparse_labels(data: Any, user: str) -> Csr:
    """A Dataset's labels, or a 0/1 matrix, as a new CSR array."""
    if isinstance(data, str):
        raise InputError(
            f"Pass a Dataset or its labels, not a name: mldata.load({data!r}) gives the Dataset."
        )
    Y = label_matrix(data.Y if isinstance(data, Dataset) else data, user=user)
    return to_csr(Y) if isinstance(Y, np.ndarray) else Y.copy()


def check_cells(columns: int, parts: int) -> None:
    if columns * parts > MAX_CELLS:
        raise LimitError(
            f"{parts:,} folds of {columns:,} labels or label pairs make {columns * parts:,} counts, "
            f"and the limit is {MAX_CELLS:,}. Use fewer folds."
        )


def sum_rows(matrix: Csr, ids: Array, count: int) -> Csr:
    """Add up the rows that have the same id."""
    rows = np.arange(len(ids) + 1, dtype=np.int32)
    membership = sparse.csc_array(
        (np.ones(len(ids), np.int32), ids.astype(np.int32), rows), (count, len(ids))
    )
    return to_csr(membership.tocsr() @ matrix)


def with_column_of_ones(matrix: Csr) -> Csr:
    """Add a column that every row has: its count in a part is the part's size."""
    return beside(matrix, np.ones((matrix.shape[0], 1), np.int32))


def label_pairs(Y: Csr) -> Csr:
    """A 0/1 matrix with a column for each pair of labels that some row has."""
    lengths = np.diff(Y.indptr).astype(np.int64)
    starts = np.concatenate([[0], np.cumsum(lengths * (lengths - 1) // 2)])
    if starts[-1] > MAX_PAIR_OCCURRENCES:
        raise LimitError(
            f"The rows hold {starts[-1]:,} pairs of labels, and the limit is {MAX_PAIR_OCCURRENCES:,}. "
            "Use order=1."
        )
    codes = np.empty(starts[-1], np.int64)
    for length in np.unique(lengths[lengths > 1]):
        rows = np.flatnonzero(lengths == length)
        labels = Y.indices[Y.indptr[rows, None] + np.arange(length)].astype(np.int64)
        left, right = np.triu_indices(length, 1)
        codes[starts[rows, None] + np.arange(len(left))] = labels[:, left] * Y.shape[1] + labels[:, right]
    pairs, columns = np.unique(codes, return_inverse=True)
    return to_csr(
        sparse.csr_array((np.ones(len(codes), np.int32), columns, starts), (Y.shape[0], len(pairs)))
    )
