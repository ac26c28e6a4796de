"""Reading LIBSVM files. docs/own-files.md states the rule for the index base and the widths."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from mldata._support import sparse
from mldata._support.checks import check_count
from mldata._support.matrices import Array, Csr, to_csr
from mldata.dataset import Dataset
from mldata.errors import FormatError, InputError
from mldata.formats import limits, stamp
from mldata.formats.assemble import stack
from mldata.formats.chunks import parse_chunks
from mldata.formats.files import read_utf8
from mldata.formats.libsvm.rows import Bounds, Lines, parse_lines
from mldata.formats.options import ReadOptions

_COUNTS = re.compile(
    rb"(?:\s++|#[^\r\n]*+)*+(\d{1,18})[ \t]+(\d{1,18})[ \t]+(\d{1,18})[ \t]*(?:#[^\r\n]*)?(?:\r\n?|\n|\Z)"
)
_SKLEARN_BASE = re.compile(rb"#[^\n]*\n# Column indices are (zero|one)-based")


@dataclass
class _File:
    """A file's text, the offset of its first row, and what it says of itself."""

    path: Path
    text: bytes
    start: int
    facts: dict[str, int]


def read_libsvm(
    paths: list[Path],
    options: ReadOptions,
    *,
    index_base: int | None = None,
    label_base: int = 0,
    n_features: int | None = None,
    n_labels: int | None = None,
) -> Dataset:
    if options.labels is not None or options.ids is not None:
        raise InputError(
            f"{paths[0]} is read as LIBSVM, whose rows list their own labels and have no ids. Leave out "
            'labels= (--labels). If it is a table, pass format="csv". To set how many labels, pass n_labels=.'
        )
    if index_base not in (None, 0, 1) or label_base not in (0, 1):
        raise InputError("index_base and label_base are the number of the first column: 0 or 1.")
    for name, count in (("n_features", n_features), ("n_labels", n_labels)):
        if count is not None:
            check_count(name, count, least=0)

    files = [_open(path, options.encoding) for path in paths]
    base, width, label_width = (
        _agreed(files, fact) if given is None else int(given)
        for fact, given in (("index_base", index_base), ("features", n_features), ("labels", n_labels))
    )
    rows = sum(file.facts.get("rows", 0) for file in files)
    limits.check_dimensions(paths[0], rows=rows, columns=max(width or 0, label_width or 0))
    parse = partial(
        parse_lines,
        features=_bounds(base, width, "index_base= or n_features="),
        labels=_bounds(label_base, label_width, "label_base= or n_labels="),
    )
    contents = [_rows(file, partial(parse, keep_blank="rows" in file.facts)) for file in files]

    indices = [lines.indices for lines in contents if lines.indices.size]
    if base is None:
        base = min([1, *(int(each.min()) for each in indices)])
    needed = max((int(each.max()) + 1 - base for each in indices), default=0)
    if width is not None and needed > width:
        raise FormatError(f"the indices run from 0 to {needed - 1}, past n_features={width}.", paths[0])
    width = needed if width is None else width
    if label_width is None:
        label_width = (
            max(int(lines.labels.max(initial=label_base - 1)) for lines in contents) + 1 - label_base
        )

    # A column is named by its number in the file, which shows the base that was taken.
    first = 0 if "format" in files[0].facts else base
    feature_names = [f"feature{index}" for index in range(first, first + width)]
    label_names = [f"label{index}" for index in range(label_base, label_base + label_width)]
    parts = []
    for lines in contents:
        X = _matrix(lines.values, lines.indices, lines.feature_counts, base, width)
        Y = _matrix(np.ones_like(lines.labels), lines.labels, lines.label_counts, label_base, label_width)
        Y.data[:] = 1  # A label that a row lists twice was added up.
        parts.append(Dataset._from_decoded(X, Y, feature_names, label_names))
    return stack(parts, paths)


def _open(path: Path, encoding: str | None) -> _File:
    text = read_utf8(path, encoding)
    if not text:
        raise FormatError("the file is empty. Copy or download it again.", path)
    if counts := _COUNTS.match(text):
        facts = dict(zip(("rows", "features", "labels"), map(int, counts.groups()), strict=True))
        return _File(path, text, counts.end(), facts | {"index_base": 0})
    if comment := _SKLEARN_BASE.match(text):
        return _File(path, text, 0, {"index_base": int(comment[1] == b"one")})
    facts = stamp.read(text, path)
    if facts.get("index_base", 0) > 1:
        raise FormatError("index_base must be 0 or 1. Correct this comment.", path, 1)
    return _File(path, text, 0, facts)


def _agreed(files: Sequence[_File], fact: str) -> int | None:
    declared = [file.facts[fact] for file in files if fact in file.facts]
    if len(set(declared)) > 1:
        option = fact if fact == "index_base" else f"n_{fact}"
        raise FormatError(
            f"it declares {fact} {declared[1]:,}, but {files[0].path} declares {declared[0]:,}. "
            f"If they do belong together, pass {option}=.",
            files[1].path,
        )
    return declared[0] if declared else None


def _bounds(base: int | None, width: int | None, options: str) -> Bounds:
    first = base or 0
    if width is None:
        advice = f"They start at {first} and the limit is {limits.MAX_COLUMNS:,} columns."
        return Bounds(range(first, first + limits.MAX_COLUMNS), f"{advice} See {options}.")
    stop = width + (1 if base is None else base)
    return Bounds(range(first, stop), f"There are {width:,}, from {first}. If that is wrong, pass {options}.")


def _rows(file: _File, parse: Callable[[bytes], Lines]) -> Lines:
    """Parse the file, and drop its blank lines unless the declared number of rows needs them."""
    chunks = list(parse_chunks(file.text, file.start, file.path, parse)) or [parse(b"")]
    file.text = b""
    lines = Lines(*map(np.concatenate, zip(*chunks, strict=True)))
    is_filled = (lines.feature_counts > 0) | (lines.label_counts > 0)
    is_row = is_filled | lines.is_lone_space
    declared = file.facts.get("rows")
    if not lines.indices.size and "features" not in file.facts:
        problem = "no row has an index:value pair, so this is not LIBSVM. Name its format with format=."
        raise FormatError(problem, file.path)
    if declared is not None and declared != is_row.sum():
        if declared == is_filled.sum():
            is_row = is_filled
        elif declared <= len(is_row) and not is_filled[declared:].any():
            is_row = np.arange(len(is_row)) < declared
        else:
            problem = f"the header declares {declared:,} rows, but {is_row.sum():,} follow."
            raise FormatError(f"{problem} Correct it, or check that the file is not cut short.", file.path)
    return lines._replace(
        feature_counts=lines.feature_counts[is_row], label_counts=lines.label_counts[is_row]
    )


def _matrix(values: Array, indices: Array, counts: Array, base: int, width: int) -> Csr:
    indices -= base
    bounds = np.append(0, counts.cumsum()).astype(np.int32 if len(values) < 2**31 else np.int64)
    return to_csr(sparse.csr_array((values, indices, bounds), shape=(len(counts), width)))
