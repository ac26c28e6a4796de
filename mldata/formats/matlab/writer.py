"""Writing MATLAB files, through scipy."""

from typing import Any

import numpy as np
from scipy.io import savemat

from mldata._support.matrices import Matrix, stored_values, unknown_as_nan
from mldata.conversion import FORMAT_VERSION
from mldata.dataset import Dataset, default_names
from mldata.errors import InputError, LimitError
from mldata.formats.matlab.reader import VERSION_VARIABLE

MAX_VARIABLE_BYTES = 2**31 - 2**10


def write_matlab(dataset: Dataset, stream: Any) -> None:
    """Write version 5, which every MATLAB, Octave and scipy reads."""
    contents: dict[str, Any] = {
        "X": _within_size(dataset.X.astype(np.float64, copy=False), "X"),
        "Y": _within_size(unknown_as_nan(dataset.Y, np.float64), "Y"),
        VERSION_VARIABLE: float(FORMAT_VERSION),
    }
    for kind, names in (("feature", dataset.feature_names), ("label", dataset.label_names)):
        if names != default_names(kind, len(names)):
            contents[f"{kind}_names"] = _cell(names)
    for name, strings in (("texts", dataset.texts), ("ids", dataset.ids)):
        if strings is not None:
            contents[name] = _cell(strings)
    if dataset.weights is not None:
        contents["weights"] = dataset.weights[:, None]
    if dataset.hierarchy is not None:
        numbers = {name: float(number) for number, name in enumerate([None, *dataset.label_names])}
        contents["label_parents"] = np.array([[numbers[dataset.hierarchy[n]]] for n in dataset.label_names])
    if dataset.splits:
        contents["split_names"] = _cell(list(dataset.splits))
        members = enumerate(dataset.splits.values(), 1)
        contents["split_rows"] = np.vstack([np.c_[np.full(len(rows), n), rows + 1.0] for n, rows in members])
    savemat(stream, contents)


def _within_size(matrix: Matrix, name: str) -> Matrix:
    size = stored_values(matrix).size * (8 if isinstance(matrix, np.ndarray) else 12)
    if size + 4 * matrix.shape[1] > MAX_VARIABLE_BYTES:
        raise LimitError(
            f"{name} takes {size / 2**30:.1f} GiB, and a variable of a .mat file may take 2 GiB. "
            "Write Parquet or .npz instead."
        )
    return matrix


def _cell(strings: list[str]) -> Any:
    for text in strings:
        if "\0" in text:
            raise InputError(f"A .mat file cannot hold the NUL character in {text[:40]!r}. Write Parquet.")
    return np.array(strings, dtype=object).reshape(-1, 1)
