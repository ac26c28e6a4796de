"""Tables that hold nothing but numbers: a published feature matrix, or a learner's scores."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldata._support.atomic import StrPath, user_path
from mldata._support.matrices import Array
from mldata.errors import FormatError
from mldata.formats.arrays import is_matrix
from mldata.formats.binary import damage_reported, open_seekable
from mldata.formats.delimited import DELIMITERS, load_delimited
from mldata.formats.files import without_compression
from mldata.formats.tables.assembly import as_matrix, code_column, tidy_columns
from mldata.formats.tables.source import Source
from mldata.formats.tables.spelling import names_identifier


class NumberTable(NamedTuple):
    """``names`` is None without a header, and ``ids`` without a column of identifiers."""

    values: Array
    names: list[str] | None
    ids: list[str] | None


def read_matrix(path: StrPath) -> Array:
    """Read a CSV file of numbers with no header as a float64 matrix."""
    return _numbers(_text(Path(path), None, False), keep_ids=False).values


def read_numbers(path: StrPath, *, encoding: str | None = None, header: bool | None = None) -> NumberTable:
    """Read a table of numbers as people save one: text, .xlsx, .parquet, .jsonl or .npy.

    Text may be separated by commas, semicolons, tabs or spaces. An empty cell is NaN, and yes/no or
    true/false is 1/0. A column of identifiers, such as the index that pandas writes, is set aside.
    """
    path = user_path(path)
    match without_compression(path).suffix.lower():
        case ".npy":
            return NumberTable(_array(path), None, None)
        case ".xlsx" | ".xlsm":
            from mldata.formats.xlsx import load_sheet

            source = load_sheet(path, _identifiers, sheet=None, decimal=None, header=header)
        case ".parquet" | ".pq":
            from mldata.formats.parquet import load_parquet

            source = Source.of(load_parquet(path), path)
        case ".jsonl" | ".ndjson" | ".json":
            from mldata.formats.jsonl import load_records

            source = load_records(path, encoding)
        case _:
            source = _text(path, encoding, header)
    return _numbers(source, keep_ids=True)


def _identifiers(names: list[str]) -> set[int]:
    return {index for index, name in enumerate(names) if names_identifier(name)}


def _text(path: Path, encoding: str | None, header: bool | None) -> Source:
    return load_delimited(
        path, _identifiers, encoding=encoding, delimiters=f"{DELIMITERS} ", decimal=None, header=header
    )


def _array(path: Path) -> Array:
    with open_seekable(path) as stream, damage_reported(path, "a NumPy array of numbers"):
        values = np.load(stream, allow_pickle=False)
    if not is_matrix(values):
        raise FormatError("expected a matrix of numbers, with a row for each example.", path)
    return np.asarray(values, dtype=np.float64)


def _numbers(source: Source, *, keep_ids: bool) -> NumberTable:
    source = replace(tidy_columns(source), has_options=False)
    names, values, ids = [], [], None
    for index in range(len(source.names)):
        for coded in code_column([source], index, "open"):
            name, kind, levels = coded.column
            if not levels:
                names.append(name)
                values.append(coded.values)
            elif keep_ids and (kind != "nominal" or (index == 0 and len(set(levels)) == source.rows)):
                ids = ids or coded.strings()
            else:
                row, word = next(
                    (row, word) for row, word in enumerate(coded.strings()) if word or row == source.rows - 1
                )
                raise source.error(f"{word[:60]!r} in the column {name!r} is not a number.", row)
    if not values:
        raise FormatError("expected a table of numbers, but no column holds any.", source.path)
    matrix = np.asarray(as_matrix(values, source.rows))
    return NumberTable(matrix, names if source.has_header else None, ids or source.row_names)
