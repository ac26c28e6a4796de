"""Rows of text, as in a CSV file or a sheet: finding the header, and turning the rest into columns."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, cycle, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from mldata._support.arrow import arrow_array, string_array
from mldata.errors import FormatError, InputError
from mldata.formats.label_values import meaning
from mldata.formats.tables.source import Source
from mldata.formats.tables.spelling import MISSING, NUMBER_LIKE, decimal_mark

ROWS_TO_FIND_HEADER = 30
_CELLS_PER_CHUNK = 2**20


@dataclass
class Header:
    """``start`` counts the rows before the data. ``names`` is None if there is no header.

    ``is_exact`` marks a file that a program quoted, in which no space is a stray one.
    """

    start: int
    names: list[str] | None
    is_exact: bool = False


def is_number(cell: str) -> bool:
    return NUMBER_LIKE.fullmatch(cell.strip()) is not None


def find_header(rows: Sequence[list[str]], header: bool | None) -> Header:
    """Find the header among the first rows that are not blank, below any title or notes."""
    filled = [list(map(bool, map(str.strip, row))) for row in rows]
    # A table's index column often has no name.
    corner = min(cells.index(True) for cells in filled)
    sizes = [cells.count(True) + (not cells[corner]) for cells in filled]
    fullest = max(sizes)
    # Data rows may all have gaps, so a row of numbers ends the search.
    first = next(
        index
        for index, (size, row) in enumerate(zip(sizes, rows, strict=True))
        if size == fullest or (2 * size > fullest and 2 * sum(map(is_number, row)) > size)
    )
    if header is False:
        return Header(0, None)
    if _is_title(rows[first : first + 3]):
        first += 1
    if _reads_as_names(rows[first], rows[first + 1 : first + 4]):
        return Header(first + 1, rows[first])
    for above in reversed(range(first)):
        if 2 * sizes[above] > fullest and _reads_as_names(rows[above], rows[first : first + 1]):
            return Header(above + 1, rows[above])
    if header:
        return Header(first + 1, rows[first])
    while first and any(map(is_number, rows[first - 1])) and len(rows[first - 1]) == len(rows[first]):
        first -= 1
    return Header(first, None)


def _is_title(rows: Sequence[list[str]]) -> bool:
    """Whether the first row is a title whose commas happen to give it as many cells as the header below."""
    if len(rows) < 3 or len(rows[1]) != len(rows[2]):
        return False
    title, names, data = rows
    words = {cell.strip() for cell in names if not is_number(cell) and meaning(cell) is None}
    if len(words) < len(names) or not all(any(map(str.isalpha, word)) for word in words):
        return False
    return sum(map(is_number, data)) > 1 or (any(map(is_number, title)) and not any(map(is_number, data)))


def _reads_as_names(row: list[str], below: Sequence[list[str]]) -> bool:
    cells = [cell.strip() for cell in row]
    numbers = {index: cell for index, cell in enumerate(cells) if is_number(cell)}
    words = [i for i, cell in enumerate(cells) if i not in numbers and cell.casefold() not in MISSING]
    if not numbers:
        return any(cells[index].casefold() not in ("true", "false") for index in words)
    whole = [int(cell) for cell in numbers.values() if cell.isdecimal() and len(cell) < 9]
    if below and any(all(i < len(each) and is_number(each[i]) for each in below) for i in words):
        # One word in a row of measurements is a mistake in the data.
        return len(words) >= len(numbers) or len(set(whole)) == len(numbers)
    under = [each[index].strip() for each in below for index in numbers if index < len(each)]
    return len(whole) == len(numbers) and _counts_columns(whole, under, has_corner=not cells[0])


def _counts_columns(numbers: list[int], under: list[str], *, has_corner: bool) -> bool:
    """Whether the columns are numbered: by pandas from 0, again after a concat, or by a person from 1."""
    from_zero = all(now in (0, before + 1) for before, now in pairwise([-1, *numbers]))
    if from_zero and (
        max(numbers) > 1 or (has_corner and numbers[:2] == [0, 1] and not set(under) <= {"0", "1"})
    ):
        return True
    is_run = numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1)))
    binary = max(numbers) > 1 and set(under) <= {"0", "1"}
    return is_run and bool(under) and (binary or all("." in cell or "," in cell for cell in under))


def column_names(header: Header, body: Sequence[list[str]]) -> list[str]:
    """A name for each column up to the last that has a name or a value in the first rows."""
    width = max(map(_width, [header.names or [], *body]))
    if header.names is None:
        return [f"column{index}" for index in range(min(width, len(body[0])))]
    # R's write.table has no name for its first column, the row names.
    if (
        len(body) > 1
        and all(len(row) == _width(row) == len(header.names) + 1 for row in body)
        and len({row[0] for row in body}) == len(body)
    ):
        return ["", *header.names]
    return header.names[:width]


def _width(row: list[str]) -> int:
    return next((index for index in range(len(row), 0, -1) if row[index - 1].strip()), 0)


def check_decimal(decimal: object) -> None:
    if decimal not in (None, ".", ","):
        raise InputError(f'decimal= must be "." or ",", not {decimal!r}.')


def from_rows(
    names: list[str],
    rows: Iterable[tuple[int, list[str]]],
    path: Path,
    decimal: str | None,
    as_text: set[int],
) -> Source:
    """Columns of strings from numbered rows. Cells beyond the names may only be blank."""
    width, lines = len(names), array("q")
    chunks: list[list[Any]] = [[] for _ in names]
    cells: list[str] = []
    may_be_numbers = [index not in as_text for index in range(width)]

    def flush() -> None:
        nonlocal decimal
        decimal = decimal or decimal_mark(compress(cells, cycle(may_be_numbers)))
        strings = string_array(cells)
        for index, column in enumerate(chunks):
            column.append(strings.take(arrow_array(np.arange(index, len(cells), width))))
        cells.clear()

    for line, row in rows:
        if len(row) != width:
            if len(row) < width or "".join(row[width:]).strip():
                advice = (
                    "It may be cut short."
                    if len(row) < width
                    else "Put quotes around a value that holds the separator."
                )
                raise FormatError(f"expected {width:,} values, but found {len(row):,}. {advice}", path, line)
            row = row[:width]
        lines.append(line)
        cells += row
        if len(cells) >= _CELLS_PER_CHUNK:
            flush()
    flush()
    columns = [pa.chunked_array(column) for column in chunks]
    return Source(names, columns, len(lines), path, lines.__getitem__, typed_by_hand=True, decimal=decimal)
