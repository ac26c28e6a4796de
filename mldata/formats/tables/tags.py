"""One column that lists each row's labels, as in "news|sport", "['news', 'sport']" or a list itself."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mldata._support import sparse
from mldata._support.arrow import arrow_array, string_array
from mldata._support.matrices import Array, Csr, Matrix, to_csr
from mldata._support.names import some_of
from mldata.dataset import default_names
from mldata.errors import FormatError, InputError
from mldata.formats.label_values import decode_labels, meaning
from mldata.formats.tables.source import Source, numpy_integers
from mldata.formats.tables.words import (
    Words,
    any_cell,
    arrow_parts,
    as_strings,
    is_list,
    is_number,
    one_spelling,
    words_of,
)

# A tag may hold a later separator where an earlier one is in use, as in "Children's|Science fiction".
_SEPARATORS = "|;,\n\t "
_BRACKETED = r"(?s)^\s*(\[.*\]|\(.*\)|\{.*\})\s*$"
# numpy 2 prints an item of a list as np.str_('a') or np.int64(3).
_NUMPY_SCALAR = re.compile(r"np\.u?int\d+\((\d+)\)")
_STARTS_QUOTED = re.compile(r"""\s*(?:np\.str_\()?['"]""")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""", re.S)


def read_tags(
    sources: Sequence[Source], index: int, separator: str | None
) -> tuple[Matrix, list[str]] | None:
    """The label matrix and the sorted tags, or None if the column is one label like any other."""
    if separator is not None and not (isinstance(separator, str) and separator):
        raise InputError(f'tag_separator= must be text, such as "|", not {separator!r}.')
    name, parts = sources[0].names[index], arrow_parts(sources, index)
    try:
        if not any(is_list(part.type) for part in parts):
            if separator is None and all(_is_one_label(part[:100]) and _is_one_label(part) for part in parts):
                return None
            chunks = [chunk for part in parts for chunk in as_strings(part).chunks]
            parts = [_split(name, pa.chunked_array(chunks, pa.large_string()), separator, sources[0])]
        parts = [part if is_list(part.type) else part.cast(pa.list_(pa.null())) for part in parts]
        lengths = np.concatenate([numpy_integers(pc.list_value_length(part), 0) for part in parts])
        items = words_of([pc.list_flatten(part) for part in parts])
    except (pa.ArrowException, UnicodeDecodeError) as error:
        problem = f"the column {name!r} is of type {parts[0].type}, but a list of tags holds text or numbers."
        raise FormatError(problem, sources[0].path) from error
    # If every row has the same number of 0s and 1s, it is a row of the label matrix, not a list of indices.
    if (
        len(lengths)
        and 1 < lengths.min() == lengths.max()
        and all(meaning(item) is not None for item in items.levels)
    ):
        cells = items.looked_up(list(map(meaning, items.levels))).values.reshape(len(lengths), -1)
        names = default_names("label", cells.shape[1])
        return decode_labels(cells, names, sources[0].path), names
    return _incidence(name, items, lengths, sources[0])


def _is_one_label(column: Any) -> bool:
    """Whether each cell is one number, or a word such as "yes"."""
    return is_number(column.type) or all(
        meaning(cell) is not None or re.fullmatch(r"\s*[-+]?\d*\.?\d+\s*", cell)
        for cell in words_of([column]).levels
    )


def _split(name: str, strings: Any, separator: str | None, source: Source) -> Any:
    if separator is None and any_cell(strings, _BRACKETED):
        cells = words_of([strings])
        printed = ["[]" if cell == "set()" or meaning(cell) is not None else cell for cell in cells.levels]
        odd = [cell for cell in printed if not re.match(_BRACKETED, cell)]
        if odd and any(re.match(_BRACKETED, cell) and _STARTS_QUOTED.match(cell, 1) for cell in printed):
            raise FormatError(
                f"the column {name!r} holds lists such as ['a', 'b'], but {odd[0][:60]!r} is none. "
                "Correct it.",
                source.path,
            )
        if not odd:
            lists = [_literal(cell.strip()[1:-1]) for cell in printed]
            items = string_array(chain.from_iterable(lists))
            # A null cell has the code -1, which picks the empty list added at the end.
            offsets = arrow_array(np.cumsum([0, *map(len, lists), 0]))
            distinct = pa.chunked_array([pa.LargeListArray.from_arrays(offsets, items)])
            return distinct.take(arrow_array(cells.codes % (len(lists) + 1)))
    strings = pc.utf8_trim_whitespace(strings)
    separator = separator or next((each for each in _SEPARATORS if any_cell(strings, f"[{each}]")), None)
    if separator is None:
        classes = words_of([strings]).levels
        raise FormatError(
            f"the label {name!r} has {len(classes):,} values ({some_of(classes)}), "
            "one in each row. Multi-target data is not supported: a label is coded 0/1, ±1, no/yes or "
            "false/true. If these are tags, pass tag_separator=.",
            source.path,
        )
    return pc.split_pattern(strings, separator)


def _literal(inside: str) -> list[str]:
    """The items of a list as Python, numpy or JSON print it."""
    if not _STARTS_QUOTED.match(inside):
        inside = _NUMPY_SCALAR.sub(r"\1", inside)
        return inside.split(None if re.fullmatch(r"[\d.\s]*", inside) else ",")
    return [_unquoted(item) for item in _QUOTED.findall(inside)]


def _unquoted(item: str) -> str:
    if "\\" in item:
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            return str(json.loads(item) if item.startswith('"') else ast.literal_eval(item))
    return item[1:-1]


def _incidence(name: str, tags: Words, lengths: Array, source: Source) -> tuple[Csr, list[str]]:
    """A row for each list, whose lengths are given, and a column for each tag."""
    spellings = one_spelling(tags.levels, tags.counts(), name, source)
    names = sorted(filter(None, set(spellings)))
    if not names:
        raise FormatError(
            f"the column {name!r} holds no tags. Choose another with labels= (--labels).", source.path
        )
    if all(tag.isdecimal() for tag in names):
        names.sort(key=len)
    positions = {tag: position for position, tag in enumerate(names)}
    columns = np.array([*(positions.get(spelling or "", -1) for spelling in spellings), -1])[tags.codes]
    rows, kept = np.arange(len(lengths)).repeat(lengths), columns >= 0
    cells = sparse.coo_array(
        (np.ones(kept.sum(), np.int32), (rows[kept], columns[kept])), (len(lengths), len(names))
    )
    matrix = to_csr(cells)
    matrix.data[:] = 1  # A tag may be listed twice.
    return matrix, names
