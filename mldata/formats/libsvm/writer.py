"""Writing LIBSVM's multi-label format, and the Extreme Classification Repository's form of it."""

from typing import BinaryIO

import numpy as np

from mldata._support.matrices import has_unknown, to_csr
from mldata.dataset import Dataset
from mldata.errors import InputError
from mldata.formats import stamp, text_rows
from mldata.formats.text_rows import Strings


def write_libsvm(dataset: Dataset, stream: BinaryIO, *, index_base: int = 1) -> None:
    """A comment gives the widths and the index base. Labels count from 0."""
    if index_base not in (0, 1):
        raise InputError(f"index_base is the number of the first feature: 0 or 1, not {index_base!r}.")
    features = dataset.X.shape[1]
    facts = {"features": features, "labels": dataset.Y.shape[1], "index_base": int(index_base)}
    _write(dataset, stream, stamp.line("#", **facts), int(index_base), padded=features > 0)


def write_xc(dataset: Dataset, stream: BinaryIO) -> None:
    """The first line counts the rows, features and labels. Features and labels count from 0."""
    _write(dataset, stream, f"{len(dataset)} {dataset.X.shape[1]} {dataset.Y.shape[1]}\n", 0, padded=False)


def _write(dataset: Dataset, stream: BinaryIO, header: str, base: int, *, padded: bool) -> None:
    if has_unknown(dataset.Y):
        raise InputError("LIBSVM cannot hold unknown labels. Drop those rows, or write ARFF or Parquet.")

    def lines(rows: slice) -> Strings:
        X, Y = to_csr(dataset.X[rows]), to_csr(dataset.Y[rows])
        indices, values, bounds = X.indices, X.data, X.indptr
        if padded:
            # Written zeros keep scikit-learn from skipping an empty row or guessing another shape.
            empty = np.flatnonzero((np.diff(bounds) == 0) & (np.diff(Y.indptr) == 0))
            zeros = {(row, 0) for row in empty.tolist()}
            if rows.start == 0:
                zeros |= {
                    (0, column) for column in {0, X.shape[1] - 1}.difference(indices[: bounds[1]].tolist())
                }
            if zeros:
                at_rows, at_columns = np.array(sorted(zeros)).T
                places = np.where(at_columns == 0, bounds[at_rows], bounds[at_rows + 1])
                indices, values = np.insert(indices, places, at_columns), np.insert(values, places, 0)
                bounds = bounds + at_rows.searchsorted(np.arange(len(bounds)))
        pairs = text_rows.side_by_side(
            text_rows.numbers(indices + base), text_rows.numbers(values), separator=":"
        )
        labels = text_rows.joined(text_rows.numbers(Y.indices), Y.indptr, ",")
        return text_rows.side_by_side(labels, " ", text_rows.joined(pairs, bounds, " "), "\n")

    stream.write(header.encode())
    text_rows.write_lines(
        stream, text_rows.cells_per_row(dataset.X) + text_rows.cells_per_row(dataset.Y), lines
    )
