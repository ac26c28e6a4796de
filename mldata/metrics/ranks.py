"""Where chosen cells stand among the scores of their row.

Only values are sorted, never indices: numpy sorts values several times faster, and a binary search then
places the few cells that matter.
"""

import numpy as np

from mldata._support.matrices import Array, Csr, Matrix, dense_block

_CELLS_PER_BLOCK = 2**19


def rank_range(scores: Matrix, rows: Array, values: Array) -> tuple[Array, Array]:
    """The best and the worst rank, from 1, of each value among the scores of its row. ``rows`` ascends."""
    if isinstance(scores, np.ndarray):
        below, up_to = _dense_counts(scores, rows, values)
    else:
        below, up_to = _sparse_counts(scores, rows, values)
    return scores.shape[1] - up_to + 1, scores.shape[1] - below


def ranks_by_index(scores: Matrix, rows: Array, columns: Array, *, last_leads: bool) -> Array:
    """The rank of each cell when ties go to the lowest column, or the highest. ``rows`` ascends."""
    width = scores.shape[1]
    needed, place = np.unique(rows, return_inverse=True)
    ranks = np.empty(len(rows), np.int64)
    for block, cells in _blocks(len(needed), width, place):
        dense = dense_block(scores[needed[block]])
        order = np.argsort(-(dense[:, ::-1] if last_leads else dense), axis=1, kind="stable")
        table = np.empty_like(order)
        np.put_along_axis(table, order, np.arange(1, width + 1)[None], axis=1)
        ranks[cells] = (table[:, ::-1] if last_leads else table)[place[cells] - block.start, columns[cells]]
    return ranks


def _blocks(count: int, width: int, rows: Array) -> list[tuple[slice, slice]]:
    """Runs of rows that fit the processor's cache, each with the entries of ``rows`` that lie in it."""
    step = max(1, _CELLS_PER_BLOCK // width)
    starts = range(0, count, step)
    edges = np.searchsorted(rows, [*starts, count]).tolist()
    return [
        (slice(start, start + step), slice(first, last))
        for start, first, last in zip(starts, edges, edges[1:], strict=False)
        if last > first
    ]


def _dense_counts(scores: Array, rows: Array, values: Array) -> tuple[Array, Array]:
    width = scores.shape[1]
    below, up_to = np.empty((2, len(rows)), np.int64)
    for block, cells in _blocks(len(scores), width, rows):
        ordered = np.array(scores[block], order="C")
        ordered.sort(axis=1)
        if len(ordered) == 1:
            below[cells] = np.searchsorted(ordered[0], values[cells], "left")
            up_to[cells] = np.searchsorted(ordered[0], values[cells], "right")
            continue
        flat, starts, sought = ordered.ravel(), (rows[cells] - block.start) * width, values[cells]
        first = _bisect(flat, starts, width, sought, np.less)
        beyond = first + 1
        tied = np.flatnonzero(flat.take(beyond, mode="clip") == sought)
        beyond[tied] = _bisect(flat, starts[tied], width, sought[tied], np.less_equal)
        below[cells], up_to[cells] = first - starts, beyond - starts
    return below, up_to


def _bisect(flat: Array, starts: Array, width: int, values: Array, before: np.ufunc) -> Array:
    """Search many sorted runs of one width at once, for the first entry that is not ``before`` the value."""
    position = starts.copy()
    while width > 1:
        half = width // 2
        position += half * before(flat[half - 1 :].take(position), values)
        width -= half
    position += before(flat.take(position), values)
    return position


def _sparse_counts(scores: Csr, rows: Array, values: Array) -> tuple[Array, Array]:
    # A row's number and a value's place among all the values make one key, so one search serves every row.
    levels, codes = np.unique(np.concatenate([scores.data, values]), return_inverse=True)
    stored = np.diff(scores.indptr)
    keys = np.repeat(np.arange(scores.shape[0]) * len(levels), stored) + codes[: scores.nnz]
    keys.sort()
    sought = rows * len(levels) + codes[scores.nnz :]
    starts, zeros = scores.indptr[rows], scores.shape[1] - stored[rows].astype(np.int64)
    below = np.searchsorted(keys, sought, "left") - starts + zeros * (values > 0)
    up_to = np.searchsorted(keys, sought, "right") - starts + zeros * (values >= 0)
    return below, up_to
