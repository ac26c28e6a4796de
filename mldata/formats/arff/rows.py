"""The rows of an ARFF file: dense, sparse or both, each with an optional weight in braces."""

from typing import NamedTuple

import numpy as np

from mldata._support import sparse
from mldata._support.matrices import Array, Csr, Matrix
from mldata.formats.arff.lexer import Tokens
from mldata.formats.arff.values import ValueReader, java_number
from mldata.formats.chunks import Fault, shown
from mldata.formats.numerals import to_indices
from mldata.formats.tokens import tokens_before


class Rows(NamedTuple):
    values: Matrix
    weights: Array | None


class _Layout(NamedTuple):
    """For each row: its first token, its number of tokens less the weight, and its form."""

    firsts: Array
    sizes: Array
    is_sparse: Array
    is_weighted: Array


def parse_rows(chunk: bytes, reader: ValueReader) -> Rows:
    tokens, width = Tokens(chunk), len(reader.header.names)
    layout = _layout(tokens, width)
    chosen: slice | Array = slice(None)
    weights = None
    if layout.is_weighted.any():
        weight_tokens = (layout.firsts + layout.sizes)[layout.is_weighted]
        weights = np.ones(len(layout.sizes))
        weights[layout.is_weighted] = [_weight(tokens, index) for index in weight_tokens.tolist()]
        chosen = np.delete(np.arange(len(tokens.edges) // 2), weight_tokens)
    if not layout.is_sparse.any():
        return Rows(reader.read(tokens, chosen, None).reshape(-1, width), weights)
    return Rows(_sparse_rows(tokens, layout, reader), weights)


def _layout(tokens: Tokens, width: int) -> _Layout:
    opens, closes, line_ends = tokens.opens, tokens.closes, tokens.line_ends
    firsts, sizes = tokens.line_bounds[:-1], np.diff(tokens.line_bounds)

    def refuse(lines: Array, problem: str) -> None:
        for line in lines[:1]:
            raise Fault(problem, line_ends[line] - 1)

    is_sparse, is_weighted = np.zeros((2, len(sizes)), dtype=bool)
    line_starts = np.append(0, line_ends[:-1] + 1)
    filled = line_starts < line_ends
    if np.array_equal(opens, line_starts[filled]) and np.array_equal(closes, line_ends[filled] - 1):
        is_sparse = filled
    elif opens.size or closes.size:
        lines, closing_lines = line_ends.searchsorted(opens), line_ends.searchsorted(closes)
        if not np.array_equal(lines, closing_lines):
            counts = [np.bincount(each, minlength=len(sizes)) for each in (lines, closing_lines)]
            refuse(np.flatnonzero(counts[0] != counts[1]), "the row's { and } do not match.")
        inside, after = (tokens_before(tokens.edges, each) - firsts[lines] for each in (opens, closes))
        leads = np.diff(lines, prepend=-1) != 0
        is_row = leads & (inside == 0)
        is_sparse[lines[is_row]], is_weighted[lines[~is_row]] = True, True
        sizes = sizes - is_weighted
        misplaced = np.where(is_row, after != sizes[lines], (inside != sizes[lines]) | (after != inside + 1))
        misplaced |= (closes < opens) | np.append(opens[1:] < closes[:-1], False)
        refuse(lines[misplaced], "braces go around a whole sparse row, or around one weight at a row's end.")
    refuse(np.flatnonzero(is_sparse & (sizes & 1 == 1)), "a sparse row needs a value after each index.")

    is_row = is_sparse | (sizes > 0)
    wrong = np.flatnonzero(is_row & ~is_sparse & (sizes != width))
    if wrong.size:
        advice = (
            "A missing value is written ?."
            if sizes[wrong[0]] < width
            else "Quote values with spaces or commas."
        )
        refuse(
            wrong, f"the row has {sizes[wrong[0]]:,} values, but {width:,} attributes are declared. {advice}"
        )
    return _Layout(firsts[is_row], sizes[is_row], is_sparse[is_row], is_weighted[is_row])


def _weight(tokens: Tokens, index: int) -> float:
    try:
        return java_number(tokens.word(index))
    except (ValueError, OverflowError):
        raise tokens.fault(f"the row's weight is {shown(tokens.raw(index))}, not a number.", index) from None


def _sparse_rows(tokens: Tokens, layout: _Layout, reader: ValueReader) -> Csr:
    width = len(reader.header.names)
    counts = layout.sizes >> layout.is_sparse
    bounds = np.append(0, counts.cumsum())
    value_tokens: slice | Array
    if layout.is_sparse.all() and not layout.is_weighted.any():
        value_tokens = slice(1, None, 2)
        columns = _indices(tokens, slice(0, None, 2), width)
    else:
        columns = np.arange(bounds[-1]) - bounds[:-1].repeat(counts)
        paired = layout.is_sparse.repeat(counts)
        value_tokens = layout.firsts.repeat(counts) + (columns << paired) + paired
        columns[paired] = _indices(tokens, value_tokens[paired] - 1, width)

    descends = np.zeros(len(columns) + 1, dtype=bool)
    np.less_equal(columns[1:], columns[:-1], out=descends[1:-1])
    descends[bounds] = False
    for at in descends.nonzero()[0][:1]:
        problem = (
            f"the index {columns[at]} follows {columns[at - 1]}, but a sparse row's indices must ascend."
        )
        raise tokens.fault(problem, np.arange(len(tokens.edges) // 2)[value_tokens][at])

    values = reader.read(tokens, value_tokens, columns.astype(np.intp))
    return sparse.csr_array(
        (values, columns.astype(np.int32), bounds.astype(np.int32)), shape=(len(counts), width)
    )


def _indices(tokens: Tokens, chosen: slice | Array, width: int) -> Array:
    indices = to_indices(tokens.text, tokens.edges[::2][chosen], tokens.edges[1::2][chosen])
    if indices.min(initial=0) < 0 or indices.max(initial=0) >= width:
        indices, numbered = indices.astype(np.int64), np.arange(len(tokens.edges) // 2)[chosen]
        for at in np.flatnonzero((indices < 0) | (indices >= width)):
            raw = tokens.raw(numbered[at])
            digits = raw.removeprefix(b"+")
            if not digits.isdigit() or len(digits) > 18 or int(digits) >= width:
                problem = f"{shown(raw)} is not an attribute's index, which is from 0 to {width - 1}."
                raise tokens.fault(problem, numbered[at])
            indices[at] = int(digits)
    return indices
