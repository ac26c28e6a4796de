"""From one table, or a train and a test table, to a Dataset."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from mldata._support.arrow import arrow_array
from mldata._support.matrices import Array, Matrix, unknown_as_nan
from mldata.dataset import Dataset
from mldata.errors import FormatError
from mldata.formats import limits
from mldata.formats.assemble import to_dataset
from mldata.formats.columns import Column, Frame
from mldata.formats.options import ReadOptions
from mldata.formats.tables import TableChoices
from mldata.formats.tables.coded import Coded, dense_values
from mldata.formats.tables.lookalikes import refuse_footers, without_copies_of_labels
from mldata.formats.tables.roles import Role, choose_roles
from mldata.formats.tables.source import Source, numpy_values, row_major
from mldata.formats.tables.spelling import names_identifier
from mldata.formats.vectors import Numbers, side_by_side

_NUMERIC = {pa.from_numpy_dtype(np.dtype(code)).id for code in "bBhHiIqfd"}
_WITHIN_INT32 = (pa.int8(), pa.uint8(), pa.int16(), pa.uint16(), pa.int32())
WEIGHTS, _SPLIT = "sample_weight", "split"
_SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("validation", "valid", "val", "dev"), "validation"
)


class _Facts(NamedTuple):
    """What a `Frame` does not carry."""

    splits: dict[str, Array]
    hierarchy: dict[str, str | None] | None
    named_ids: list[str]
    row_names: list[str]


def read_tables(sources: list[Source], options: ReadOptions, choices: TableChoices) -> Dataset:
    """The list is emptied, so that the columns are freed before any are recoded."""
    inputs, labels, facts = _frames(_aligned([tidy_columns(source) for source in sources]), options, choices)
    sources.clear()
    dataset = to_dataset([inputs], replace(options, ids=None), labels)
    dataset.splits, dataset.hierarchy = facts.splits, facts.hierarchy
    dataset.ids = facts.named_ids or dataset.ids or facts.row_names or dataset.ids
    return dataset


def _frames(
    sources: list[Source], options: ReadOptions, choices: TableChoices
) -> tuple[Frame, Frame, _Facts]:
    """The columns other than labels, and the labels."""
    if choices.get("match_case"):
        sources = [replace(source, ignores_case=False) for source in sources]
    first, rows = sources[0], sum(source.rows for source in sources)
    limits.check_dimensions(first.path, rows=rows, columns=len(first.names))
    roles, hierarchy = choose_roles(first.names, first.path, options, choices)
    inputs: list[Coded] = []
    labels: list[Coded] = []
    named_ids: list[list[str]] = []
    tags: tuple[Matrix, list[str]] | None = None
    for index, role in enumerate(roles):
        if role == "tags":
            from mldata.formats.tables.tags import read_tags

            tags = read_tags(sources, index, choices.get("tag_separator"))
            labels += [] if tags else code_column(sources, index, "label")
        elif role != "left out":
            coded = code_column(sources, index, role)
            (labels if role == "label" else inputs).extend(coded)
            named_ids += [each.strings() for each in coded if role == "id" and each.column.kind == "id"]
    refuse_footers(sources, inputs, labels, tags)
    if choices.get("features") is None:
        inputs = without_copies_of_labels(inputs, labels, tags, first.path)

    splits = _take_splits(inputs)
    if len(sources) > 1:
        splits = {"train": np.arange(first.rows), "test": np.arange(first.rows, rows)}
    weights = _take_weights(inputs) if choices.get("features") is None else None
    is_sparse = any(_is_sparse(each.values) for each in inputs + labels)
    matrix = as_matrix([each.values for each in inputs], rows, is_sparse)
    frame = Frame([each.column for each in inputs], [matrix], first.path, weights=weights)
    label_frame = _tag_frame(*tags, first.path) if tags else _label_frame(labels, rows, is_sparse, first.path)
    ids = ["/".join(filter(None, row)) for row in zip(*named_ids, strict=True)]
    row_names = [name for source in sources for name in source.row_names or ()]
    facts = _Facts(splits, hierarchy, ids, row_names if len(row_names) == rows else [])
    return frame, label_frame, facts


def _tag_frame(Y: Matrix, names: list[str], path: Path | None) -> Frame:
    return Frame(list(map(Column, names)), [unknown_as_nan(Y, np.float32)], path)


def _label_frame(labels: list[Coded], rows: int, as_sparse: bool, path: Path | None) -> Frame:
    values = [each.values for each in labels]
    is_narrow = not as_sparse and all(
        not isinstance(each, Numbers) and each.type in _WITHIN_INT32 and not each.null_count
        for each in values
    )
    matrix = row_major(values, rows, np.int32) if is_narrow else as_matrix(values, rows, as_sparse)
    return Frame([each.column for each in labels], [matrix], path)


def code_column(sources: Sequence[Source], index: int, role: Role) -> list[Coded]:
    """One column of all the sources as numbers or as codes of levels. A column of vectors gives several."""
    name, parts = sources[0].names[index], [source.columns[index] for source in sources]
    stays_numeric = role in ("label", "feature") or (role == "open" and not names_identifier(name))
    if stays_numeric and len(parts) == 1 and (isinstance(parts[0], Numbers) or parts[0].type.id in _NUMERIC):
        return [Coded(Column(name), parts[0])]

    from mldata.formats.tables.coding import code

    return [Coded(*each) for each in code(sources, index, role)]


def _is_sparse(values: Any) -> bool:
    return isinstance(values, Numbers) and values.positions is not None


def as_matrix(values: list[Any], rows: int, as_sparse: bool = False) -> Matrix:
    """Columns of numbers as a new float64 matrix."""
    if as_sparse:
        vectors = [
            each if isinstance(each, Numbers) else Numbers(rows, numpy_values(each)) for each in values
        ]
        return side_by_side(vectors, rows, as_sparse=True)
    return row_major(
        [arrow_array(each.values) if isinstance(each, Numbers) else each for each in values], rows
    )


def tidy_columns(source: Source) -> Source:
    """Spread out nested records as ``outer.inner``, and drop the columns that have no name and no value."""
    names, columns = [], []
    pending = list(zip(source.names, source.columns, strict=True))[::-1]
    while pending:
        name, column = pending.pop()
        if not isinstance(column, Numbers) and isinstance(column.type, pa.StructType):
            fields = [f"{name}.{field.name}" for field in column.type]
            pending += list(zip(fields, column.flatten(), strict=True))[::-1]
        elif name or isinstance(column, Numbers) or not (source.rows and _is_blank(column)):
            names.append(name)
            columns.append(column)
    return replace(source, names=names, columns=columns)


def _is_blank(column: Any) -> bool:
    if column.type not in (pa.string(), pa.large_string()):
        return bool(column.null_count == len(column))
    return not any(cell and cell.strip() for cell in column.unique()[:10].to_pylist())


def _aligned(sources: list[Source]) -> list[Source]:
    """Put the columns of the test table in the order of the train table's."""
    train, test = sources[0], sources[-1]
    if train.names == test.names:
        return sources
    positions = {name.casefold(): index for index, name in enumerate(test.names)}
    wanted = [name.casefold() for name in train.names]
    if len(positions) < len(test.names) or sorted(wanted) != sorted(positions):
        odd = [name for name in train.names if name.casefold() not in positions]
        odd += [name for name in test.names if name.casefold() not in wanted] or test.names
        raise FormatError(
            f"its columns are not those of {train.path or 'the train table'}, as {odd[0]!r} shows. "
            "A train and a test file need the same columns.",
            test.path,
        )
    return [train, replace(test, names=train.names, columns=[test.columns[positions[key]] for key in wanted])]


def _take_weights(features: list[Coded]) -> Array | None:
    for index, (column, values) in enumerate(features):
        if column == Column(WEIGHTS):
            del features[index]
            return dense_values(values)
    return None


def _take_splits(features: list[Coded]) -> dict[str, Array]:
    """A column that says which rows are for testing must not become a feature."""
    for index, (column, values) in enumerate(features):
        if column.name.casefold() == _SPLIT and column.levels:
            meanings = [_SPLIT_NAMES.get(level.casefold()) for level in column.levels]
            if any(meanings):
                del features[index]
                names = [meaning or level for meaning, level in zip(meanings, column.levels, strict=True)]
                codes = dense_values(values)
                ordered = sorted(set(names), key=lambda name: (name != "train", name == "test", name))
                return {
                    name: np.flatnonzero(np.isin(codes, [i for i, each in enumerate(names) if each == name]))
                    for name in ordered
                }
    return {}
