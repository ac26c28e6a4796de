"""What describe, audit and plot all start from."""

import os
from typing import TypeAlias

import numpy as np

from mldata._support.atomic import StrPath
from mldata._support.matrices import UNKNOWN, Csr, has_unknown, stored_values
from mldata.dataset import Dataset
from mldata.errors import InputError
from mldata.model_selection.columns import sparse_labels

Source: TypeAlias = Dataset | StrPath


def dataset_with_rows(source: Source, user: str) -> Dataset:
    if isinstance(source, str | os.PathLike):
        from mldata.hub import as_dataset

        source = as_dataset(source)
    if not isinstance(source, Dataset):
        raise InputError(f"{user} takes a Dataset, a name or a path. Wrap arrays as mldata.Dataset(X, Y).")
    if 0 in source.Y.shape:
        raise InputError(f"{user} needs at least one row and one label, but Y's shape is {source.Y.shape}.")
    check_length(source.Y.shape[0], "rows of Y", len(source), "rows of X")
    check_length(len(source.label_names), "label names", source.Y.shape[1], "labels")
    return source


def check_length(found: int, parts: str, expected: int, wholes: str) -> None:
    """Refuse a Dataset whose X or Y was replaced by one of another shape."""
    if found != expected:
        raise InputError(
            f"The dataset has {found:,} {parts} for {expected:,} {wholes}. "
            "After changing a shape, make a new mldata.Dataset(X, Y)."
        )


def known_positives(ds: Dataset) -> tuple[Csr, int]:
    """The labels that are known to be present, and the number of cells that are unknown."""
    unknown = int(np.count_nonzero(stored_values(ds.Y) == UNKNOWN)) if has_unknown(ds.Y) else 0
    return sparse_labels(ds.Y > 0 if unknown else ds.Y, "Analysis"), unknown
