"""Files of scores or predictions, lined up with the true labels."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mldata._support import sparse
from mldata._support.matrices import Matrix, check_dense_size, stored_values, to_csr
from mldata._support.names import normalise
from mldata.errors import FormatError
from mldata.formats.binary import damage_reported, open_seekable
from mldata.formats.matrix_csv import read_numbers


@dataclass(frozen=True)
class LabelTable:
    """A matrix, rows x labels, with the label names and row identifiers that its source gives."""

    values: Matrix
    names: list[str] | None = None
    ids: list[str] | None = None


def read_table(path: Path, encoding: str | None = None) -> LabelTable:
    """Read text, .xlsx, .parquet, .jsonl, .npy, or an .npz from ``scipy.sparse.save_npz``."""
    if path.suffix.lower() != ".npz":
        table = LabelTable(*read_numbers(path, encoding=encoding))
        if not table.values.shape[0]:
            raise FormatError("it has no rows of numbers. Save it again.", path)
        return table
    with open_seekable(path) as stream, damage_reported(path, "a matrix from scipy.sparse.save_npz"):
        stored = sparse.load_npz(stream)
        check_dense_size((max(stored.shape), 1), np.int64, "index of rows or labels")
        if hasattr(stored, "check_format"):
            stored.check_format(full_check=True)
        return LabelTable(to_csr(stored))


def lined_up(table: LabelTable, truth: LabelTable, path: Path) -> Matrix:
    """The table's values in the order of the true labels: by name where names match, else by position."""
    values = table.values
    if values.shape != truth.values.shape:
        rows, labels = truth.values.shape
        advice = "If they are for one split, name it with --split."
        if values.shape[1] != labels:
            advice = "It looks transposed." if values.shape == (labels, rows) else "Give one column a label."
        raise FormatError(
            f"expected {rows:,} rows of {labels:,} labels, but found {values.shape[0]:,} rows of "
            f"{values.shape[1]:,}. {advice}",
            path,
        )
    if np.isnan(stored_values(values)).any():
        row, column = (np.argwhere(np.isnan(values))[0] + 1) if isinstance(values, np.ndarray) else ("?", "?")
        raise FormatError(f"data row {row}, column {column} is empty or NaN. Give a number for each.", path)
    if (columns := _order(table.names, truth.names, "column", path)) is not None:
        values = values[:, columns]
    if (order := _order(table.ids, truth.ids, "row", path)) is not None:
        return values[order]
    ids = table.ids
    if ids and ids != truth.ids and all(map(str.isdecimal, ids)) and ids != sorted(ids, key=int):
        raise FormatError(
            "its row numbers are not in order, and the true labels have none to match them with. Sort the "
            "rows, or drop that column if they already line up.",
            path,
        )
    return values


def _order(given: list[str] | None, expected: list[str] | None, kind: str, path: Path) -> list[int] | None:
    """Where each expected name is among the given ones, or None if their positions must do."""
    if given is None or expected is None or given == expected:
        return None
    typed = list(zip(given, expected, strict=True))
    if not set(given) >= set(expected):
        given, expected = list(map(normalise, given)), list(map(normalise, expected))
    places = {name: place for place, name in enumerate(given)}
    if len(places) == len(given) and places.keys() == set(expected):
        return [places[name] for name in expected]
    # Names that are merely spelled otherwise do no harm, but one in another's place does.
    named = set(expected)
    for name, wanted in zip(given, expected, strict=True):
        if name != wanted and name in named and not name.isdecimal():
            raise FormatError(
                f"its {kind} {name!r} stands where {wanted!r} belongs, and not all the {kind}s' names match. "
                "Correct the names, or leave them out.",
                path,
            )
    if given != expected and not any(map(_is_numbering, (given, expected))):
        name, wanted = next(pair for pair in typed if normalise(pair[0]) != normalise(pair[1]))
        warnings.warn(
            f"{path}: its {kind}s are not named like the true labels' ({name!r} for {wanted!r}), so they are "
            "matched by position.",
            stacklevel=3,
        )
    return None


def _is_numbering(names: list[str]) -> bool:
    """Whether names such as 0, 1, 2 or V1, V2, V3 say no more than their positions."""
    stem = names[0].rstrip("01")
    return any(names == [f"{stem}{n}" for n in range(first, first + len(names))] for first in (0, 1))
