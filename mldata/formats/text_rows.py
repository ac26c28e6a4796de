"""Turning rows of numbers into lines of text with Arrow, for the ARFF and LIBSVM writers."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mldata._support.arrow import arrow_array, string_array, strings_within
from mldata._support.matrices import Array, Matrix
from mldata._support.threads import in_threads
from mldata.formats.tokens import interleave

Strings: TypeAlias = Any

_CELLS_PER_BLOCK = 2**15
_FEWEST_FOR_TABLES = 1000
# Whole numbers up to this are written in full, as 100000 and not as 1e+5.
_LARGEST_WHOLE = 2**53


def strings(texts: Sequence[str]) -> Strings:
    return string_array(texts, "strict")


def choice(texts: Sequence[str], indices: Array) -> Strings:
    return strings(texts).take(arrow_array(indices.astype(np.int32, copy=False)))


def _whole(values: Array) -> Array | None:
    if values.dtype.kind != "f" or not values.size:
        return values
    if not -_LARGEST_WHOLE < values.min() <= values.max() < _LARGEST_WHOLE:
        return None
    whole = values.astype(np.int64)
    # Comparing bits keeps -0.0 apart from 0.
    return whole if np.array_equal(whole.astype(values.dtype).view(np.uint8), values.view(np.uint8)) else None


@cache
def _digit_tables() -> tuple[Array, Array, Array, Array]:
    """For each number below 10,000: its four digits, and how many are left without trailing zeros.

    Then, for it and its negative: the eight bytes that end with it and a point, and where it starts in them.
    """
    every = np.arange(10_000)
    digits = (every[:, None] // [1000, 100, 10, 1] % 10 + ord("0")).astype(np.uint8)
    significant = sum(every % 10**places != 0 for places in (1, 2, 3, 4))
    starts = 6 - np.searchsorted([10, 100, 1000], every, side="right")
    heads = np.full((2, 10_000, 8), ord("."), dtype=np.uint8)
    heads[:, :, 3:7] = digits
    heads[1, every, starts - 1] = ord("-")
    return (
        digits.view(np.uint32).ravel(),
        np.asarray(significant),
        heads.view(np.uint64).ravel(),
        np.append(starts, starts - 1),
    )


def _short_decimals(values: Array) -> Strings | None:
    """Published data mostly has a few decimal places, and tables write those twice as fast as Arrow."""
    sizes = np.abs(values)
    if len(values) < _FEWEST_FOR_TABLES or not sizes.max() < 10_000:
        return None
    scaled = np.rint(sizes * 1e8)
    if not np.array_equal(scaled / 1e8, sizes):
        return None
    digits, significant, heads, starts = _digit_tables()
    last = scaled.astype(np.int64)
    middle = last // 10_000
    first = middle // 10_000
    last -= middle * 10_000
    middle -= first * 10_000
    first += np.signbit(values) * 10_000
    text = np.empty((len(values), 2), dtype=np.uint64)
    text[:, 0] = heads.take(first)
    text.view(np.uint32)[:, 2], text.view(np.uint32)[:, 3] = digits.take(middle), digits.take(last)
    places = np.where(last != 0, 4 + significant.take(last), significant.take(middle))
    offsets = np.arange(0, text.nbytes, 16)
    edges = interleave(offsets + starts.take(first), offsets + 7 + places + (places != 0))
    return strings_within(text, edges).take(arrow_array(np.arange(0, len(edges), 2)))


def numbers(values: Array, *, missing: str = "nan", infinity: str = "inf") -> Strings:
    """A short text that reads back as each of the values, bit for bit."""
    values = np.ascontiguousarray(values)
    if (whole := _whole(values)) is not None:
        if whole.min(initial=0) >= 0 and whole.max(initial=0) <= 9:
            return strings_within(whole.astype(np.uint8) + ord("0"), np.arange(len(whole) + 1))
        return arrow_array(whole).cast(pa.large_string())
    values = values.astype(np.float64, copy=False)
    if (texts := _short_decimals(values)) is not None:
        return texts
    texts = arrow_array(values).cast(pa.large_string())
    if not np.isfinite(values).all():
        texts = pc.replace_substring(pc.replace_substring(texts, "nan", missing), "inf", infinity)
    return texts


def joined(items: Strings, bounds: Array, separator: str) -> Strings:
    """One string a row, where row i has the items from ``bounds[i]`` to ``bounds[i + 1]``."""
    rows = pa.LargeListArray.from_arrays(arrow_array(bounds.astype(np.int64)), items)
    return pc.binary_join(rows, strings([separator])[0])


def side_by_side(*parts: Strings | str, separator: str = "") -> Strings:
    """Join the parts entry by entry. A ``str`` is the same in every entry."""
    return pc.binary_join_element_wise(
        *(strings([part])[0] if isinstance(part, str) else part for part in (*parts, separator))
    )


def dense_rows(block: Array, **words: str) -> Strings:
    """Each row's values with commas between. ``words`` go to `numbers`."""
    height, width = block.shape
    whole = _whole(np.ascontiguousarray(block))
    if whole is not None and whole.min() >= 0 and whole.max() <= 9:
        text = np.full((height, 2 * width - 1), ord(","), dtype=np.uint8)
        text[:, ::2] = whole.astype(np.uint8) + ord("0")
        return strings_within(text, np.arange(height + 1) * text.shape[1])
    return joined(numbers(block.ravel(), **words), np.arange(height + 1) * width, ",")


def cells_per_row(matrix: Matrix, *, as_dense: bool = False) -> Array:
    if as_dense or isinstance(matrix, np.ndarray):
        return np.full(matrix.shape[0], matrix.shape[1])
    return np.diff(matrix.indptr)


def write_lines(stream: BinaryIO, row_cells: Array, lines: Callable[[slice], Strings]) -> None:
    """Write ``lines(rows)`` for blocks of rows that have about the same number of cells."""
    cells, rows = np.append(0, (row_cells + 1).cumsum()), len(row_cells)
    cuts = np.unique([*cells.searchsorted(np.arange(0, cells[-1], _CELLS_PER_BLOCK)), rows]).tolist()
    for block in in_threads(lines, [slice(*span) for span in pairwise(cuts)]):
        _, offsets, data = block.buffers()
        stream.write(data[: np.frombuffer(offsets, np.int64)[len(block)]])
