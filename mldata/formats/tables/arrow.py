"""Arrow tables, which are restored whole if `Dataset.to_arrow` made them."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mldata._support import fingerprints
from mldata._support.matrices import Matrix, to_csr
from mldata.conversion import MANIFEST_KEY
from mldata.dataset import Dataset
from mldata.formats import stored
from mldata.formats.arrays import checked_sparse, label_codes
from mldata.formats.assemble import stack
from mldata.formats.options import ReadOptions
from mldata.formats.tables import TableChoices
from mldata.formats.tables.assembly import read_tables
from mldata.formats.tables.source import Source, numpy_integers, numpy_values, row_major


def read_arrow(
    tables: Sequence[Any], paths: Sequence[Path | None], options: ReadOptions, choices: TableChoices
) -> Dataset:
    manifests = [_manifest(table, path) for table, path in zip(tables, paths, strict=True)]
    if all(manifests) and not choices and options.ids is None:
        parts = list(map(_restore, tables, manifests, paths))
        if all(stored.has_labels(part, options.labels) for part in parts):
            return stack(parts, paths)  # type: ignore[arg-type]
    return read_tables(list(map(Source.of, tables, paths)), options, choices)


def has_manifest(table: Any) -> bool:
    return MANIFEST_KEY.encode() in (table.schema.metadata or {})


def _manifest(table: Any, path: Path | None) -> dict[str, Any]:
    """Empty for any other table, and for one whose columns have been changed since."""
    if not has_manifest(table):
        return {}
    with stored.checked(path):
        facts = stored.read_manifest(table.schema.metadata[MANIFEST_KEY.encode()], path)
        expected = [
            n for each in facts["columns"].values() for n in (each if isinstance(each, list) else [each])
        ]
        return facts if sorted(expected) == sorted(table.column_names) else {}


def _restore(table: Any, facts: dict[str, Any], path: Path | None) -> Dataset:
    columns, roles = dict(zip(table.column_names, table.columns, strict=True)), facts["columns"]

    def dense(role: str) -> Matrix:
        return row_major([columns[name] for name in roles[role]], table.num_rows)

    def rows_of(role: str, names: str, fill: float = 1) -> Matrix:
        import pyarrow.compute as pc

        lists = columns[roles[role]]
        lengths, indices = (
            numpy_integers(pc.list_value_length(lists), 0),
            numpy_integers(pc.list_flatten(lists), -1),
        )
        if role == "feature_indices":
            values = numpy_values(pc.list_flatten(columns[roles["feature_values"]]))
        else:
            values = np.full(len(indices), fill, np.float32)
        if len(values) != len(indices):
            raise ValueError("the indices and the values differ in number")
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        return to_csr(
            checked_sparse("csr", (values, indices, offsets), (len(lengths), len(facts[names])), path)
        )

    with stored.checked(path):
        X = dense("features") if "features" in roles else rows_of("feature_indices", "feature_names")
        Y = dense("labels") if "labels" in roles else rows_of("label_indices", "label_names")
        if "unknown_label_indices" in roles:
            Y = Y + rows_of("unknown_label_indices", "label_names", fill=np.nan)
        Y = label_codes(Y, "Y", facts["label_names"], path)
        if facts["splits"] and fingerprints.of_values(Y) != facts["labels_fingerprint"]:
            facts["splits"] = {}
            warnings.warn(
                f"The rows of {path or 'the table'} have changed, so its splits are left out.", stacklevel=1
            )
        per_row = {
            attribute: columns[roles[role]].to_pylist()
            for role, attribute in (("id", "ids"), ("text", "texts"), ("sample_weight", "weights"))
            if role in roles
        }
        return stored.from_manifest(X, Y, facts | per_row)
