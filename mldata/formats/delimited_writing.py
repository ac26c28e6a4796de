"""Writing CSV and TSV: identifiers, texts and weights if there are any, the features, then the labels."""

import warnings
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from mldata._support.arrow import arrow_array, arrow_columns, string_array
from mldata._support.escaping import spreadsheet
from mldata._support.matrices import Array, Matrix, dense_block, has_unknown, unknown_as_nan
from mldata.conversion import row_facts
from mldata.dataset import Dataset
from mldata.errors import FormatError, InputError, LimitError
from mldata.formats.delimited import quoted
from mldata.formats.tables.assembly import WEIGHTS, code_column
from mldata.formats.tables.source import Source
from mldata.formats.tables.spelling import names_identifier

MAX_CELLS_FROM_SPARSE = 2**30
_CELLS_PER_BLOCK = 2**22


def write_csv(dataset: Dataset, stream: BinaryIO) -> None:
    _write(dataset, stream, ",")


def write_tsv(dataset: Dataset, stream: BinaryIO) -> None:
    _write(dataset, stream, "\t")


def _write(dataset: Dataset, stream: BinaryIO, delimiter: str) -> None:
    facts = row_facts(dataset)
    names = [*facts, *dataset.feature_names, *dataset.label_names]
    if not any(map(str.strip, names)):
        raise InputError("A header of blank names would be read as an empty row. Name the columns.")
    implied = sum(
        len(dataset) * each.shape[1] for each in (dataset.X, dataset.Y) if not isinstance(each, np.ndarray)
    )
    if implied > MAX_CELLS_FROM_SPARSE:
        raise LimitError(
            f"CSV spells out every zero, which makes {implied:,} cells here, and the limit is "
            f"{MAX_CELLS_FROM_SPARSE:,}. Write Parquet, ARFF or LIBSVM, which stay sparse."
        )
    _warn_if_misread(dataset)
    stream.write(f"{delimiter.join(quoted(spreadsheet(name)) for name in names)}\n".encode())
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter, batch_size=2**14)
    step = max(64, _CELLS_PER_BLOCK // len(names))
    for start in range(0, len(dataset), step):
        rows = slice(start, start + step)
        columns = [_fact_column(values[rows]) for values in facts.values()]
        columns += _number_columns(dataset.X[rows])
        labels = dataset.Y[rows]
        columns += _number_columns(unknown_as_nan(labels, np.float64) if has_unknown(labels) else labels)
        pyarrow.csv.write_csv(pa.RecordBatch.from_arrays(columns, names), stream, options)


def _warn_if_misread(dataset: Dataset) -> None:
    """CSV does not say what a column is for, so `read` goes by its name and values."""
    columns = [
        (name, "id" if name == "id" else "string", string_array(values))
        for name, values in row_facts(dataset).items()
        if isinstance(values, list)
    ]
    for index, name in enumerate(dataset.feature_names):
        if names_identifier(name) or name == WEIGHTS:
            columns.append((name, "numeric", _number_columns(dataset.X[:, [index]])[0]))
    for name, kind, values in columns if len(dataset) else []:
        try:
            (found,) = code_column([Source([name], [pa.chunked_array([values])], len(values))], 0, "open")
            is_kept = found.column.kind == kind and name != WEIGHTS
        except FormatError:
            is_kept = False
        if not is_kept:
            option = {"id": "ids", "string": "texts", "numeric": "features"}[kind]
            warnings.warn(f"To read the column {name!r} back as it is, name it in {option}=.", stacklevel=5)


def _fact_column(values: Array | list[str]) -> Any:
    return string_array(map(spreadsheet, values)) if isinstance(values, list) else arrow_array(values)


def _number_columns(block: Matrix) -> list[Any]:
    cells = dense_block(block)
    with np.errstate(invalid="ignore"):
        whole = cells.astype(np.int16)
    # Whole numbers print several times faster. float32 would print digits that mean another float64.
    if np.array_equal(whole, cells) and np.array_equal(np.signbit(cells), whole < 0):
        return arrow_columns(whole)
    return arrow_columns(cells.astype(np.float64, copy=False))
