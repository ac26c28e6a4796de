"""The quick way through a tidy CSV file: Arrow's reader, told the types that the first rows show."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from mldata.formats.contents import Contents
from mldata.formats.tables.source import numpy_values
from mldata.formats.tables.spelling import MISSING_SPELLINGS

_MISSING = "|".join(map(re.escape, MISSING_SPELLINGS))
_NUMBERS = re.compile(rf"(?: *(?:[-+]?\d*[.,]?\d+(?:e[-+]?\d+)?|-?inf|nan|{_MISSING}) *\0)++", re.I | re.A)


def parse(
    text: Contents,
    sample: list[list[str]],
    width: int,
    as_text: set[int],
    delimiter: str,
    decimal: str,
) -> list[Any] | None:
    """The columns of the rows in ``text``, or None for a file that needs more care than Arrow takes."""
    if not sample or len(sample[0]) < width or delimiter == decimal:
        return None
    types = {}
    for index, cells in enumerate(zip(*sample, strict=False)):
        if index >= width or index in as_text:
            types[str(index)] = pa.string() if index < width else pa.null()
        elif (digits := "".join(cells)).isdecimal() and len(digits) <= 2 * len(cells):
            types[str(index)] = pa.uint16()
        elif digits and _NUMBERS.fullmatch("\0".join([*cells[:3], ""])):
            types[str(index)] = pa.float64()
    has_quotes = ord('"') in text
    names = list(map(str, range(len(sample[0]))))
    # Each block costs a little for every column, so a wide file wants large ones.
    block_size = min(max(2**20, 512 * sum(len(cell) + 1 for cell in sample[0])), 2**26)
    # Small counts are quicker to parse and to hold than floats, but a later row may not be one.
    floats = {name: pa.float64() if kind == pa.uint16() else kind for name, kind in types.items()}
    for attempt in [types] if floats == types else [types, floats]:
        with suppress(pa.ArrowException), text.for_arrow() as source:
            columns: list[Any] = pyarrow.csv.read_csv(
                source,
                pyarrow.csv.ReadOptions(column_names=names, block_size=block_size),
                pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=has_quotes),
                pyarrow.csv.ConvertOptions(
                    column_types=attempt,
                    null_values=MISSING_SPELLINGS,
                    true_values=["1", "true", "True", "TRUE", "yes", "Yes"],
                    false_values=["0", "false", "False", "FALSE", "no", "No"],
                    decimal_point=decimal,
                ),
            ).columns[:width]
            return columns if _is_tidy(columns, has_quotes) else None
    return None


def _is_tidy(columns: list[Any], has_quotes: bool) -> bool:
    """Whether Arrow's result is what the csv module would give."""
    kinds = [column.type for column in columns]
    strings = [column for column, kind in zip(columns, kinds, strict=True) if kind == pa.string()]
    if pa.binary() in kinds:
        return False
    if all(column.null_count for column, kind in zip(columns, kinds, strict=True) if kind != pa.string()):
        import pyarrow.compute as pc

        blank = np.ones(len(columns[0]), dtype=bool)
        for column, kind in zip(columns, kinds, strict=True):
            empty = pc.match_substring_regex(column, r"^\s*$") if kind == pa.string() else column.is_null()
            blank &= numpy_values(empty) == 1
        if blank.any():
            return False
    if not strings:
        return True
    import pyarrow.compute as pc

    # Arrow keeps a space after the delimiter, and lets a stray quote run over the following lines.
    untidy = [pc.starts_with(column, " ") for column in strings]
    untidy += [pc.match_substring_regex(column, r"[\r\n]") for column in strings if has_quotes]
    return not any(pc.any(flags).as_py() for flags in untidy)
