"""Data in memory: arrays, sparse matrices, and pandas, Arrow or Polars tables."""

import copy
import reprlib
import sys
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from mldata._support import sparse
from mldata._support.arrow import arrow_array, arrow_columns
from mldata._support.matrices import unknown_as_nan
from mldata._support.validation import numeric_matrix
from mldata.dataset import Dataset, default_names
from mldata.errors import InputError
from mldata.formats import stored
from mldata.formats.arrays import is_matrix, label_codes, matrix_frame, mixes_minus_one_and_zero
from mldata.formats.assemble import to_dataset
from mldata.formats.options import ReadOptions
from mldata.formats.tables import TableChoices
from mldata.formats.tables.arrow import has_manifest, read_arrow
from mldata.formats.tables.assembly import read_tables
from mldata.formats.tables.source import Source, column_of_objects
from mldata.formats.tables.words import arrow_parts
from mldata.formats.vectors import Numbers

_EXPECTED = (
    "read takes a path, a table, a matrix, a (train, test) pair of these, or an (X, Y) pair without labels="
)


def read_in_memory(source: Any, options: ReadOptions, **choices: Unpack[TableChoices]) -> Dataset:
    if isinstance(source, Dataset):
        return copy.copy(source)
    # A list of two things could also be a matrix of two rows.
    is_pair = isinstance(source, tuple | list) and len(source) == 2
    is_pair = is_pair and (isinstance(source, tuple) or len(getattr(source[0], "shape", ())) == 2)
    parts = [_known_kind(part) for part in (source if is_pair else [source])]
    described = all(isinstance(part, pa.Table) and has_manifest(part) for part in parts)
    if is_pair and options.labels is None and not described:
        return _features_and_labels(*parts, options=options, choices=choices)
    if all(isinstance(part, pa.Table) for part in parts):
        return read_arrow(parts, [None] * len(parts), options, choices)
    if all(map(is_matrix, parts)) and not choices:
        return to_dataset([matrix_frame(numeric_matrix(part, "X"), options, None) for part in parts], options)
    return read_tables([_source(part, "feature") for part in parts], options, choices)


def _is_pandas(value: Any, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def _known_kind(value: Any) -> Any:
    """Anything else that can give Arrow data becomes an Arrow table, and a list of records a mapping."""
    if _is_pandas(value, "Series"):
        return value.to_frame()
    if _is_pandas(value, "DataFrame") or is_matrix(value) or isinstance(value, Mapping | pa.Table):
        return value
    if isinstance(value, pa.RecordBatch) or (
        hasattr(value, "__arrow_c_stream__") and not isinstance(value, pa.ChunkedArray)
    ):
        return pa.table(value)
    if isinstance(value, np.ndarray) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    is_sequence = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim)
    if not (is_sequence and len(value)):
        raise InputError(f"{_EXPECTED}, not {reprlib.repr(value)}.")
    if all(isinstance(record, Mapping) for record in value):
        names = dict.fromkeys(name for record in value for name in record)
        return {name: [record.get(name) for record in value] for name in names}
    try:
        return numeric_matrix(value, "X")
    except InputError:
        return list(value)


def _features_and_labels(X: Any, Y: Any, *, options: ReadOptions, choices: TableChoices) -> Dataset:
    if is_matrix(Y):
        Y = numeric_matrix(Y, "Y")
        if mixes_minus_one_and_zero(Y):  # Then -1 is an unknown label, as in a Dataset.
            Y = unknown_as_nan(Y, np.float64)
    if is_matrix(X) and is_matrix(Y) and not choices and options.ids is None:
        names = default_names("label", Y.shape[1])
        return stored.dataset(
            X, label_codes(Y, "Y", names, None) if Y.shape[0] == X.shape[0] else Y, None, names
        )
    features, labels = _source(X, "feature"), _source(Y, "label")
    if features.rows != labels.rows:
        raise InputError(f"X has {features.rows:,} rows, but Y has {labels.rows:,}. {_EXPECTED}.")
    if _is_pandas(X, "DataFrame") and _is_pandas(Y, "DataFrame"):
        is_numbered = any(np.array_equal(each.index, np.arange(len(each))) for each in (X, Y))
        if not (X.index.equals(Y.index) or is_numbered) and X.index.isin(Y.index).all():
            raise InputError("X and Y have the same index in different orders. Pass Y.loc[X.index].")
    # pandas numbers the columns that have no names, in both tables alike.
    for name in sorted(set(features.names).intersection(labels.names)):
        ours, theirs = (arrow_parts([each], each.names.index(name))[0] for each in (features, labels))
        if not name.isdecimal() and ours.equals(theirs):
            raise InputError(f"The label {name!r} is a column of X too. Drop it from X, or pass labels=.")
    both = replace(features, names=features.names + labels.names, columns=features.columns + labels.columns)
    return read_tables([both], replace(options, labels=-len(labels.names)), choices)


def _source(table: Any, kind: str) -> Source:
    if isinstance(table, pa.Table):
        return Source.of(table, None)
    if is_matrix(table):
        return Source(default_names(kind, table.shape[1]), _matrix_columns(table), table.shape[0])
    if isinstance(table, list):  # of documents, or of each row's tags
        table = {"text" if kind == "feature" else "tags": table}
    names, columns = [str(name) for name in table], [_column(values) for _, values in table.items()]
    lengths = {column.length if isinstance(column, Numbers) else len(column) for column in columns}
    if len(lengths) != 1:
        raise InputError(f"A table needs columns of one length, but their lengths are {sorted(lengths)}.")
    is_indexed = _is_pandas(table, "DataFrame") and (table.index.name or table.index.dtype.kind == "O")
    return Source(
        names, columns, lengths.pop(), row_names=list(map(str, table.index)) if is_indexed else None
    )


def _matrix_columns(matrix: Any) -> list[Any]:
    if isinstance(matrix, np.ndarray):
        return [pa.chunked_array([column]) for column in arrow_columns(np.asarray(matrix, dtype=np.float64))]
    by_column = sparse.csc_array(matrix, dtype=np.float64)
    by_column.sum_duplicates()
    cuts = [slice(*pair) for pair in pairwise(by_column.indptr.tolist())]
    return [Numbers(matrix.shape[0], by_column.data[cut], by_column.indices[cut]) for cut in cuts]


def _column(values: Any) -> Any:
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf" and values.ndim == 1 and not np.ma.isMA(values):
        cells = values.to_numpy() if _is_pandas(values, "Series") else np.asarray(values)
        if dtype.kind == "f":
            return Numbers(len(cells), cells.astype(np.float64, copy=False))
        return pa.chunked_array([arrow_array(cells.astype(dtype.newbyteorder("="), copy=False))])
    cells = values.array if _is_pandas(values, "Series") else values
    if hasattr(cells, "sp_index"):  # a sparse column of pandas
        if cells.dtype.subtype.kind in "biuf" and cells.fill_value == 0:
            return Numbers(
                len(cells), cells.sp_values.astype(np.float64), cells.sp_index.to_int_index().indices
            )
        return _column(np.asarray(cells))
    if isinstance(values, str) or not hasattr(values, "__len__"):
        raise InputError(f"Each column of a table must be a sequence, not {type(values).__name__}.")
    return column_of_objects(values)
