"""What a label's text or number means: 1, 0, or unknown."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mldata._support.columnwise import column_counts
from mldata._support.matrices import UNKNOWN, Array, Matrix, dense_block, stored_values, to_csr
from mldata._support.names import some_of
from mldata.errors import FormatError
from mldata.formats.columns import Column

_WORDS = (
    dict.fromkeys(("yes", "y", "true", "t"), 1.0)
    | dict.fromkeys(("no", "n", "false", "f"), 0.0)
    | dict.fromkeys(("?", "", "na", "n/a", "nan"), np.nan)
)


def meaning(level: str) -> float | None:
    """1, 0 or -1 for text that reads so, NaN for text that says "unknown", and None for any other."""
    text = level.strip().casefold()
    try:
        return number if (number := float(_WORDS.get(text, text))) in (1, 0, -1) or text in _WORDS else None
    except ValueError:
        return None


def label_table(column: Column, path: Path | None) -> Array:
    """The label that each level stands for, with NaN for unknown."""
    meanings = [meaning(level) for level in column.levels]
    if None in meanings or {0, -1} <= set(meanings):
        raise _not_binary(column.name, column.levels, path)
    return np.maximum(np.array(meanings, dtype=np.float64), 0)


def decode_labels(values: Matrix, names: Sequence[str], path: Path | None) -> Matrix:
    """Turn numbers coded 0/1 or ±1, with NaN for unknown, into int32 labels, stored as ``values`` is."""
    cells = stored_values(values)
    is_one = cells == 1
    labels: Array = is_one.astype(np.int32, order="C")
    others = np.count_nonzero(cells != 0) - np.count_nonzero(is_one)
    is_all_signs = (
        others and np.count_nonzero(cells == -1) == others == math.prod(values.shape) - labels.sum()
    )
    if others and not is_all_signs:
        missing, negative = np.isnan(cells), cells == -1
        strange = column_counts(values, (cells != 0) & (labels == 0) & ~missing & ~negative) > 0
        has_zero = column_counts(values, cells != 0) < values.shape[0]
        for index in np.flatnonzero(strange | (has_zero & (column_counts(values, negative) > 0)))[:1]:
            found = np.unique(dense_block(values[:, [index]]))
            raise _not_binary(names[index], [f"{value:g}" for value in found[~np.isnan(found)]], path)
        labels[missing] = UNKNOWN
    if isinstance(values, np.ndarray):
        return labels
    return to_csr(type(values)((labels, values.indices, values.indptr), shape=values.shape))


def _not_binary(name: str, values: Sequence[str], path: Path | None) -> FormatError:
    shown = some_of(values)
    problem = (
        f"has {len(values):,} values ({shown}). Multi-target data is not supported: a label has two"
        if len(values) > 2
        else f"holds {shown}, but a label is coded 0/1, ±1, no/yes or false/true"
    )
    return FormatError(
        f"the label {name!r} {problem}. Recode it, or choose other columns with labels= (--labels).", path
    )
