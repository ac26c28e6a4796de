"""Writing ARFF for Mulan (labels last, named by an XML file) and for MEKA (labels first, counted by -C)."""

import re
from collections import Counter
from typing import BinaryIO

import numpy as np

from mldata._support.matrices import (
    Matrix,
    beside,
    check_dense_size,
    dense_block,
    has_unknown,
    unknown_as_nan,
)
from mldata.dataset import Dataset
from mldata.errors import InputError
from mldata.formats import stamp, text_rows
from mldata.formats.text_rows import Strings

_WORDS = {"missing": "?", "infinity": "Infinity"}
_BARE = re.compile(r"[^\s\0- ,{}%'\"\\?@]+")
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def write_mulan(
    dataset: Dataset, stream: BinaryIO, *, sparse: bool | None = None, metadata: bool = False
) -> None:
    """Rows are sparse if X is, unless ``sparse`` says otherwise. `mulan_xml.labels_xml` gives the XML.

    ``metadata`` adds ids and texts as string attributes, which few of Weka's learners accept.
    """
    _write(dataset, stream, sparse, metadata, labels_first=False)


def write_meka(
    dataset: Dataset, stream: BinaryIO, *, sparse: bool | None = None, metadata: bool = False
) -> None:
    """Like `write_mulan`, but in one file."""
    _write(dataset, stream, sparse, metadata, labels_first=True)


def quoted(text: str) -> str:
    if _BARE.fullmatch(text):
        return text
    # liac-arff does not undo escapes in names, so take the quote that needs none.
    mark = '"' if "'" in text and '"' not in text else "'"
    return mark + text.translate(_ESCAPES).replace(mark, f"\\{mark}") + mark


def _write(
    dataset: Dataset, stream: BinaryIO, sparse: bool | None, metadata: bool, *, labels_first: bool
) -> None:
    X, Y = dataset.X, dataset.Y
    if not dataset.label_names:
        raise InputError("The dataset has no labels, and Mulan and MEKA need at least one.")
    if sparse is None:
        sparse = not isinstance(X, np.ndarray)
    elif not sparse and not isinstance(X, np.ndarray):
        check_dense_size(X.shape, np.uint16, "file")  # At least a digit and a comma for each cell.
    per_row = {"id": dataset.ids, "text": dataset.texts} if metadata else {}
    texts = {name: values for name, values in per_row.items() if values is not None}
    stream.write(_header(dataset, list(texts), labels_first).encode())

    def lines(rows: slice) -> Strings:
        labels = Y[rows]
        labels = unknown_as_nan(labels, np.float64) if has_unknown(labels) else labels
        blocks = [labels, X[rows]] if labels_first else [X[rows], labels]
        words = [text_rows.strings(list(map(quoted, values[rows]))) for values in texts.values()]
        row = (_sparse_rows if sparse else _dense_rows)(blocks, words, labels_first)
        if dataset.weights is None:
            return text_rows.side_by_side(*row, "\n")
        weights = text_rows.numbers(dataset.weights[rows], missing="NaN", infinity="Infinity")
        return text_rows.side_by_side(*row, ",{", weights, "}\n")

    cells = [text_rows.cells_per_row(matrix, as_dense=not sparse) for matrix in (X, Y)]
    text_rows.write_lines(stream, cells[0] + cells[1], lines)


def _header(dataset: Dataset, string_names: list[str], labels_first: bool) -> str:
    taken = Counter([*dataset.feature_names, *dataset.label_names])
    name, count = taken.most_common(1)[0]
    if count > 1:
        raise InputError(f"ARFF needs distinct names, and two columns are named {name!r}. Rename one.")
    strings = []
    for name in string_names:
        while name in taken:
            name = f"_{name}"
        strings.append(f"@attribute {name} string\n")
    features = [f"@attribute {quoted(name)} numeric\n" for name in dataset.feature_names]
    labels = [f"@attribute {quoted(name)} {{0,1}}\n" for name in dataset.label_names]
    # MEKA reads options from whatever follows a colon.
    relation = re.sub(r"[\s:]+", "_", dataset.name or "dataset")
    if labels_first:
        relation += f": -C {len(labels)}"
    attributes = "".join([*labels, *features, *strings] if labels_first else [*strings, *features, *labels])
    return f"{stamp.line('%', labels=len(labels))}@relation {quoted(relation)}\n\n{attributes}\n@data\n"


def _dense_rows(blocks: list[Matrix], words: list[Strings], words_last: bool) -> list[Strings | str]:
    values = [text_rows.dense_rows(array, **_WORDS) for array in map(dense_block, blocks) if array.size]
    parts = [*values, *words] if words_last else [*words, *values]
    return [each for part in parts for each in (",", part)][1:]


def _sparse_rows(blocks: list[Matrix], words: list[Strings], words_last: bool) -> list[Strings | str]:
    block = beside(*blocks)
    indices = text_rows.numbers(block.indices + (0 if words_last else len(words)))
    cells = text_rows.side_by_side(indices, text_rows.numbers(block.data, **_WORDS), separator=" ")
    values = text_rows.joined(cells, block.indptr, ",")
    if not words:
        return ["{", values, "}"]
    first = block.shape[1] if words_last else 0
    named = [text_rows.side_by_side(f"{index} ", column) for index, column in enumerate(words, first)]
    parts = [values, text_rows.choice(["", ","], np.diff(block.indptr) > 0)]
    parts.append(text_rows.side_by_side(*named, separator=","))
    return ["{", *(parts if words_last else parts[::-1]), "}"]
