"""Arrow columns as strings, and as their distinct strings with a code for each row."""

import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mldata._support.arrow import arrow_array
from mldata._support.matrices import Array
from mldata.formats.label_values import meaning
from mldata.formats.tables.source import Source, numpy_integers, numpy_values
from mldata.formats.tables.spelling import MISSING, unguarded
from mldata.formats.vectors import Numbers


class Words(NamedTuple):
    """A column's distinct strings, and for each row the position of one, or -1 for null."""

    levels: list[str]
    codes: Array

    def counts(self) -> Array:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def looked_up(self, table: Any) -> Numbers:
        return Numbers(len(self.codes), np.append(np.asarray(table, dtype=np.float64), np.nan)[self.codes])


def is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def arrow_parts(sources: Sequence[Source], index: int) -> list[Any]:
    parts = [source.columns[index] for source in sources]
    return [pa.chunked_array([arrow_array(p.dense())]) if isinstance(p, Numbers) else p for p in parts]


def as_strings(column: Any) -> Any:
    """Whole numbers are written out in full, and NaN becomes null."""
    if pa.types.is_floating(column.type):
        cells = numpy_values(column)
        known = ~np.isnan(cells)
        whole = (abs(cells[known]) < 2**63).all() and (cells[known] % 1 == 0).all()
        cells = np.where(known, cells, 0).astype(np.int64) if whole else cells
        column = pa.chunked_array([arrow_array(cells, pa.py_buffer(np.packbits(known, bitorder="little")))])
    elif pa.types.is_dictionary(column.type):
        return as_strings(column.cast(column.type.value_type))
    return column.cast(pa.large_string())


def any_cell(strings: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(strings, pattern)).as_py())


def words_of(parts: Sequence[Any]) -> Words:
    chunks = [chunk for part in parts for chunk in as_strings(part).chunks]
    encoded = pa.chunked_array(chunks, pa.large_string()).combine_chunks().dictionary_encode()
    return Words(encoded.dictionary.to_pylist(), numpy_integers(encoded.indices, -1))


def one_spelling(levels: list[str], counts: Array, name: str, source: Source) -> list[str | None]:
    """Each level without stray spaces, or None if it means "missing".

    Where the source ignores case, levels that differ only in it get their commonest spelling.
    """
    cleaned = [unicodedata.normalize("NFC", level.strip()) for level in levels]
    if source.typed_by_hand:
        cleaned = ["" if level.casefold() in MISSING else unguarded(level) for level in cleaned]
    if not source.ignores_case:
        return [level or None for level in cleaned]
    keys = [unicodedata.normalize("NFKC", level).casefold() for level in cleaned]
    commonest: dict[str, str] = {}
    for index in sorted(range(len(levels)), key=lambda index: (-counts[index], cleaned[index].swapcase())):
        commonest.setdefault(keys[index], cleaned[index])
    spellings = [commonest[key] or None for key in keys]
    for level, spelling in zip(cleaned, spellings, strict=True):
        if spelling not in (None, level) and meaning(level) is None:
            warnings.warn(
                f"{source.path}: in the column {name!r}, {level!r} is read as {spelling!r}, since only "
                "their letter case differs. match_case=True keeps them apart.",
                stacklevel=1,
            )
            break
    return spellings
