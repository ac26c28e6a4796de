"""The columns of an R data frame."""

from pathlib import Path

import numpy as np

from mldata._support.matrices import SPARSE_BELOW
from mldata.errors import FormatError
from mldata.formats.columns import Kind
from mldata.formats.rdata.serialisation import RObject, Strings
from mldata.formats.vectors import Numbers

_SECONDS_PER_UNIT = {"Date": 86_400, "POSIXct": 1}


def frame_columns(table: RObject, path: Path) -> tuple[list[str], list[RObject], int]:
    """The names, the columns and the number of rows of a data frame."""
    names, columns = table.strings("names"), table.content
    if not isinstance(columns, list) or not columns or len(names) != len(columns):
        raise FormatError("expected a data frame with named columns. Save the dataset again.", path)
    lengths = [_length(column) for column in columns]
    for name, length in zip(names, lengths, strict=True):
        if length is None or length != lengths[0]:
            raise FormatError(
                f"the column {name!r} is not a vector with one value a row. Unnest or drop it.", path
            )
    return names, columns, lengths[0] or 0


def _length(column: RObject) -> int | None:
    content = column.content
    if isinstance(content, Numbers | Strings):
        return content.length if isinstance(content, Numbers) else len(content.codes)
    return len(content) if isinstance(content, list) and "names" not in column.attributes else None


def strings_of(column: RObject, path: Path) -> Strings | None:
    """A character vector or a factor; None for any other column."""
    if not isinstance(column.content, Numbers) or "levels" not in column.attributes:
        return column.content if isinstance(column.content, Strings) else None
    levels, codes = column.strings("levels"), np.nan_to_num(column.content.dense(), nan=0)
    if codes.min(initial=0) < 0 or codes.max(initial=0) > len(levels):
        raise FormatError("a factor is damaged: it has fewer levels than values. Save it again.", path)
    return Strings(levels, codes.astype(np.int32) - 1)


def numbers_of(column: RObject, content: Numbers) -> tuple[Numbers, Kind]:
    """Numbers as they are, and dates as seconds since 1970."""
    for kind in column.strings("class") if column.attributes else ():
        if kind in _SECONDS_PER_UNIT:
            return Numbers(content.length, content.dense() * _SECONDS_PER_UNIT[kind]), "date"
    return content, "numeric"


def mostly_zero(vectors: list[Numbers]) -> bool:
    """R stores every cell, so a file cannot say whether its data is sparse."""
    filled = sum(np.count_nonzero(vector.values) for vector in vectors)
    return bool(filled < SPARSE_BELOW * sum(vector.length for vector in vectors))
