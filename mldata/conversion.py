"""A Dataset as an Arrow table or a pandas DataFrame. Sparse matrices stay sparse in both."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from mldata._support import fingerprints
from mldata._support.arrow import arrow_array, arrow_columns
from mldata._support.extras import needs
from mldata._support.matrices import (
    Array,
    Csr,
    Matrix,
    has_unknown,
    to_csr,
    unknown_as_nan,
)

if TYPE_CHECKING:
    from mldata.dataset import Dataset

FORMAT_VERSION = 1
MANIFEST_KEY = "mldata"


def manifest(dataset: "Dataset", **more: Any) -> bytes:
    """What a table or an archive of matrices cannot say by itself, as JSON."""
    facts = {
        "version": FORMAT_VERSION,
        "feature_names": dataset.feature_names,
        "label_names": dataset.label_names,
        "hierarchy": dataset.hierarchy,
        "splits": {name: _as_runs(rows) for name, rows in dataset.splits.items()},
    }
    return json.dumps(facts | more, separators=(",", ":")).encode()


def _as_runs(rows: Array) -> list[list[int]]:
    """Row indices as half-open ranges, in their order."""
    if not len(rows):
        return []
    breaks = np.diff(rows) != 1
    runs: list[list[int]] = np.c_[rows[np.r_[True, breaks]], rows[np.r_[breaks, True]] + 1].tolist()
    return runs


class _ColumnNames:
    """Hands out each name once: a repeat gets a number."""

    def __init__(self) -> None:
        self._repeats: dict[str, int] = {}

    def __call__(self, wanted: str) -> str:
        name = wanted
        while name in self._repeats:
            self._repeats[wanted] += 1
            name = f"{wanted}.{self._repeats[wanted]}"
        self._repeats[name] = 0
        return name


def row_facts(dataset: "Dataset") -> dict[str, Any]:
    facts = {"id": dataset.ids, "text": dataset.texts, "sample_weight": dataset.weights}
    return {role: values for role, values in facts.items() if values is not None}


def _lists(matrix: Csr, values: Array) -> Any:
    import pyarrow as pa

    kind = pa.ListArray if matrix.indptr.dtype == np.int32 else pa.LargeListArray
    return kind.from_arrays(arrow_array(matrix.indptr.copy()), arrow_array(values.copy()))


def to_arrow(dataset: "Dataset") -> Any:
    import pyarrow as pa

    X, Y = dataset.X, dataset.Y
    # Labels have the first claim on a name, then features.
    claim = _ColumnNames()
    label_columns = list(map(claim, dataset.label_names)) if isinstance(Y, np.ndarray) else []
    feature_columns = list(map(claim, dataset.feature_names)) if isinstance(X, np.ndarray) else []
    columns: dict[str, Any] = {}
    roles: dict[str, Any] = {}

    def add(role: str, values: Any) -> None:
        roles[role] = claim(role)
        columns[roles[role]] = values

    for role, values in row_facts(dataset).items():
        add(role, pa.array(values, pa.float64() if role == "sample_weight" else pa.large_string()))
    if isinstance(X, np.ndarray) and (X.shape[1] or Y.shape[1]):
        roles["features"] = feature_columns
        columns.update(zip(feature_columns, arrow_columns(X), strict=True))
    else:
        X = to_csr(X)
        add("feature_indices", _lists(X, X.indices))
        add("feature_values", _lists(X, X.data))
    if isinstance(Y, np.ndarray):
        roles["labels"] = label_columns
        columns.update(zip(label_columns, arrow_columns(Y, labels=True), strict=True))
    else:
        positive, unknown = to_csr(Y > 0), to_csr(Y < 0)
        add("label_indices", _lists(positive, positive.indices))
        if unknown.nnz:
            add("unknown_label_indices", _lists(unknown, unknown.indices))
    # Metadata outlives a sort or a filter of the rows, which would leave the splits wrong.
    rows = fingerprints.of_values(Y) if dataset.splits else None
    metadata = {MANIFEST_KEY: manifest(dataset, columns=roles, labels_fingerprint=rows)}
    return pa.Table.from_arrays(list(columns.values()), names=list(columns), metadata=metadata)


def to_pandas(dataset: "Dataset") -> Any:
    with needs("pandas", "to_pandas()"):
        import pandas as pd

    claim = _ColumnNames()
    label_columns = list(map(claim, dataset.label_names))
    features = _frame(dataset.X, list(map(claim, dataset.feature_names)))
    labels = _frame(
        unknown_as_nan(dataset.Y, np.float32) if has_unknown(dataset.Y) else dataset.Y, label_columns
    )
    facts = {claim(role): values for role, values in row_facts(dataset).items()}
    return pd.concat([pd.DataFrame(facts, index=features.index), features, labels], axis=1)


def _frame(matrix: Matrix, names: list[str]) -> Any:
    import pandas as pd

    if isinstance(matrix, np.ndarray):
        return pd.DataFrame(matrix, columns=names, copy=True)
    frame = pd.DataFrame.sparse.from_spmatrix(matrix.tocsc(copy=True), columns=names)
    if not names or frame.dtypes.iloc[0].fill_value == 0:
        return frame
    # pandas 3.0.0 takes the cells that are left out for NaN.
    columns = {name: column.array for name, column in frame.items()}
    for column in columns.values():
        column.fill_value = 0
    return pd.DataFrame(columns)
