"""JSON Lines: an object on each line. One JSON array of objects is read too."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.json

from mldata.dataset import Dataset
from mldata.errors import FormatError, LimitError
from mldata.formats import limits
from mldata.formats.contents import Contents
from mldata.formats.files import decode, read_utf8
from mldata.formats.options import ReadOptions
from mldata.formats.tables import TableChoices
from mldata.formats.tables.assembly import read_tables, tidy_columns
from mldata.formats.tables.source import Source, column_of_objects, numpy_values

MAX_DEPTH = 32
_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[{\n"))
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
_SPACE = re.compile(r"\s*")
_SAMPLE_BYTES = 2**16


def read_jsonl(paths: list[Path], options: ReadOptions, **choices: Unpack[TableChoices]) -> Dataset:
    sources = [load_records(path, options.encoding) for path in paths]
    for source in sources:
        _refuse_columns_of_pandas(tidy_columns(source))
        if not choices.get("match_case"):
            _refuse_respelled_keys(tidy_columns(source))
    return read_tables(sources, options, choices)


def _refuse_columns_of_pandas(source: Source) -> None:
    """By default ``to_json`` writes one object of columns, which would pass for a single example."""
    if source.rows == 1 and len(source.names) > 1 and all(re.search(r"\.\d+$", key) for key in source.names):
        problem = (
            'this is one object of columns, not an object for each example. Save it with orient="records".'
        )
        raise FormatError(problem, source.path)


def _refuse_respelled_keys(source: Source) -> None:
    """A label's key in another letter case would be a feature, and leave the label unknown."""
    first_spelled: dict[str, int] = {}
    for index, name in enumerate(source.names):
        if (first := first_spelled.setdefault(name.casefold(), index)) != index:
            has_first, has_this = (numpy_values(source.columns[i].is_valid()) == 1 for i in (first, index))
            if has_this.any() and not (has_first & has_this).any():
                raise source.error(
                    f"the key {name!r} is spelled {source.names[first]!r} in other records. Correct it, or "
                    "pass match_case=True if they are two keys.",
                    int(has_this.argmax()),
                )


def load_records(path: Path, encoding: str | None) -> Source:
    data = read_utf8(path, encoding)
    _check_depth(data, path)

    def line_of(row: int) -> int:
        return next(islice(_records(data, path), row, None))[0]

    if _suits_arrow(data):
        with suppress(pa.ArrowException, UnicodeDecodeError):
            table = pyarrow.json.read_json(
                Contents(path, data).for_arrow(), pyarrow.json.ReadOptions(block_size=2**22)
            )
            table.validate(full=True)
            return Source.of(table, path, line_of=line_of, ignores_case=True)
    # Arrow refuses a key whose type varies, such as 1 and "1", and does not name the line of a mistake.
    records = [_flat(record) for _, record in _records(data, path)]
    names = list(dict.fromkeys(name for record in records for name in record))
    limits.check_inflated(path, 32 * len(names) * len(records))
    columns = [column_of_objects([record.get(name) for record in records]) for name in names]
    return Source(names, columns, len(records), path, line_of, ignores_case=True)


def _suits_arrow(data: bytes) -> bool:
    """Whether each line starts an object, and the keys stay much the same: Arrow makes a column of each."""
    if not data.startswith(b"{") or re.search(rb"\n[^{\r\n]", data):
        return False
    keys = {*re.findall(rb'"([^"\n]*+)"\s*:', data[:_SAMPLE_BYTES] + data[-_SAMPLE_BYTES:])}
    return len(keys) <= 100 + 4 * data[: 16 * _SAMPLE_BYTES].partition(b"\n")[0].count(b":")


def _check_depth(data: bytes, path: Path) -> None:
    """Both parsers recurse. A record on one line cannot be nested deeper than the line has brackets."""
    openings = data.translate(None, _NOT_STRUCTURE).replace(b"{", b"[")
    if b"[" * MAX_DEPTH not in openings and data.count(b"}\n{") + data.count(b"}\r\n{") + 2 >= openings.count(
        b"\n"
    ):
        return
    marks = np.frombuffer(
        _STRING.sub(b"", data).translate(None, bytes(set(range(256)) - set(b"[]{}"))), np.uint8
    )
    if np.cumsum(np.where(marks & 2, 1, -1), dtype=np.int64).max(initial=0) > MAX_DEPTH:
        raise LimitError(
            f"{path} nests JSON more than {MAX_DEPTH} deep, or leaves brackets open. Flatten the records."
        )


def _records(data: bytes, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record with the line that it starts on."""
    text, decoder = decode(data, path), json.JSONDecoder()
    position, line, counted = 0, 1, 0
    if not text.strip():
        raise FormatError("the file is empty. Save or download it again.", path)
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except ValueError as error:
            problem = (
                f"this is not valid JSON ({getattr(error, 'msg', error)}). Correct it; it may be cut short."
            )
            raise FormatError(problem, path, line) from None
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise FormatError(
                    'expected an object for each example, as in {"size": 2, "tags": ["a"]}.', path, line
                )
            yield line, record


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in record.items():
        flat.update(_flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value})
    return flat
