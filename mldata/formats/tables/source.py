"""A table as a reader found it, and ways in and out of Arrow that do not import pandas."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from mldata._support.matrices import Array
from mldata._support.threads import in_threads
from mldata.errors import FormatError

_CELLS_PER_BATCH, _FEWEST_BATCHES_FOR_THREADS = 2**17, 12


@dataclass
class Source:
    """``columns`` are Arrow chunked arrays, or `Numbers` where they are sparse.

    ``typed_by_hand`` marks a CSV file or a spreadsheet, where "NA" means nothing and an apostrophe may
    guard a formula. With ``ignores_case``, "Red" means "red". ``decimal`` is the file's decimal mark, if it
    shows one. ``row_names`` is a data frame's index. ``has_options`` is whether the user can say what a
    column is, which errors then suggest.
    """

    names: list[str]
    columns: list[Any]
    rows: int
    path: Path | None = None
    line_of: Callable[[int], int] | None = None
    typed_by_hand: bool = False
    decimal: str | None = None
    ignores_case: bool = False
    has_stray_spaces: bool = False
    has_header: bool = True
    has_options: bool = True
    row_names: list[str] | None = None

    @classmethod
    def of(cls, table: Any, path: Path | None, **facts: Any) -> Self:
        """The columns of an Arrow table, less any that pandas made of its index."""
        names, columns = table.column_names, table.columns
        index = []
        with suppress(LookupError, RecursionError, TypeError, ValueError, pa.ArrowException):
            stored = json.loads(table.schema.metadata[b"pandas"])["index_columns"]
            positions = [names.index(name) for name in stored if name in names]
            index = [columns[position].to_pylist() for position in positions]
            for position in sorted(positions, reverse=True):
                del names[position], columns[position]
        row_names = ["/".join(map(str, row)) for row in zip(*index, strict=True)] if index else None
        return cls(names, columns, table.num_rows, path, row_names=row_names, **facts)

    def error(self, problem: str, row: int) -> FormatError:
        if self.line_of is None:
            return FormatError(f"in row {row:,} (counting from 0), {problem}", self.path)
        return FormatError(problem, self.path, self.line_of(row))


def row_major(columns: list[Any], rows: int, dtype: type = np.float64) -> Array:
    """Columns of numbers as one new matrix, with NaN for null."""
    matrix: Array = np.empty((rows, len(columns)), dtype)
    if not matrix.size:
        return matrix
    has_nulls = any(column.null_count for column in columns)
    table = pa.Table.from_arrays(columns, names=[""] * len(columns))
    # A batch is turned while it is in the processor's cache.
    batches = list(filter(len, table.to_batches(max(_CELLS_PER_BATCH // len(columns), 256))))

    def fill(place: tuple[Any, int]) -> None:
        batch, stop = place
        matrix[stop - len(batch) : stop] = batch.to_tensor(null_to_nan=has_nulls, row_major=False)

    places = list(zip(batches, accumulate(map(len, batches)), strict=True))
    list(in_threads(fill, places, fewest=_FEWEST_BATCHES_FOR_THREADS))
    return matrix


def numpy_values(column: Any) -> Array:
    """A column of numbers or booleans as float64, with NaN for null."""
    return _joined(column, np.float64)


def numpy_integers(column: Any, null: int) -> Array:
    """A column of lengths or indices, with ``null`` in place of null."""
    if column.null_count:
        return np.nan_to_num(numpy_values(column), nan=null).astype(np.intp)
    return _joined(column, np.intp)


def _joined(column: Any, dtype: type) -> Array:
    return row_major(
        [column.cast(pa.int8()) if column.type == pa.bool_() else column], len(column), dtype
    ).ravel()


def column_of_objects(values: Any) -> Any:
    """Python values as a column. If their types differ, they become text, or lists of text."""

    def text(value: Any) -> str | None:
        return None if value is None or value != value else str(value).encode(errors="replace").decode()

    with suppress(pa.ArrowException, OverflowError, TypeError, UnicodeError):
        column = pa.array(values, from_pandas=True)
        return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
    containers = (list, tuple, set, frozenset, np.ndarray)
    if not any(isinstance(value, containers) for value in values):
        return pa.chunked_array([list(map(text, values))], pa.large_string())
    lists = [list(map(text, value if isinstance(value, containers) else [value])) for value in values]
    return pa.chunked_array([lists], pa.large_list(pa.large_string()))
