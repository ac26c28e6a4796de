"""Picking columns out of a block of rows and recoding their levels, without a loop over columns."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mldata._support import sparse
from mldata._support.columnwise import column_counts
from mldata._support.matrices import Array, Csr, Matrix, stored_values, to_csr
from mldata.errors import LimitError
from mldata.formats import limits

_CELLS_AT_ONCE = 2**21


def _columns_of(block: Matrix, columns: slice | Array) -> Matrix:
    if isinstance(block, np.ndarray) or not isinstance(columns, slice):
        return block[:, columns]  # type: ignore[index]
    # Twice as quick as scipy's slicing.
    first, stop = int(columns.start), int(columns.stop)
    kept = ((block.indices >= first) & (block.indices < stop)).nonzero()[0]
    bounds = kept.searchsorted(block.indptr).astype(block.indptr.dtype)
    cells = block.data.take(kept, mode="clip"), block.indices.take(kept, mode="clip") - first, bounds
    return sparse.csr_array(cells, shape=(block.shape[0], stop - first))


class Recoding:
    """Takes the block's columns ``sources``, which ascend.

    A column that is a key of ``tables`` gets ``table[code]`` in place of each code. One that is a key of
    ``onehot`` becomes that many 0/1 columns, all NaN where the value is missing.
    """

    def __init__(
        self,
        sources: Sequence[int] | Array,
        tables: Mapping[int, Array] | None = None,
        onehot: Mapping[int, int] | None = None,
    ) -> None:
        tables, onehot = tables or {}, onehot or {}
        self.sources = np.asarray(sources, dtype=np.intp)
        count = len(self.sources)
        adjacent = count and self.sources[-1] - self.sources[0] == count - 1
        self._pick = slice(self.sources[0], self.sources[-1] + 1) if adjacent else self.sources

        self._recoded = np.searchsorted(self.sources, list(tables))
        self._table = np.concatenate([np.empty(0), *tables.values()])
        sizes = np.array([len(table) for table in tables.values()], dtype=np.intp)
        self._table_starts = np.full(count, -1)
        self._table_starts[self._recoded] = np.cumsum(sizes) - sizes

        self._spread = np.searchsorted(self.sources, list(onehot))
        self._widths = np.ones(count, dtype=np.intp)
        self._widths[self._spread] = list(onehot.values())
        self._starts = np.cumsum(self._widths) - self._widths
        self.width = int(self._widths.sum())

        # The columns whose first level, which a sparse row omits, is not coded as 0.
        self._filled = self._widths > 1
        self._filled[self._recoded] = self._table[self._table_starts[self._recoded]] != 0

    @property
    def only_picks(self) -> bool:
        """Whether the columns that it takes come out as they went in."""
        return not self._recoded.size and not self._spread.size

    def pick(self, names: list[str]) -> list[str]:
        return names[self._pick] if isinstance(self._pick, slice) else [names[i] for i in self._pick.tolist()]

    def apply(self, blocks: list[Matrix], *, as_sparse: bool = False) -> Iterator[Matrix]:
        """Empty the list, and yield its rows recoded. They are CSR if their block is, or if ``as_sparse``."""
        growth = int(self._widths[self._filled].sum())
        if growth:
            self._check_growth(blocks)
        blocks.reverse()
        while blocks:
            block = blocks.pop()
            if len(self.sources) < block.shape[1]:
                block = _columns_of(block, self._pick)
            if as_sparse and isinstance(block, np.ndarray):
                block = to_csr(block)
            if self.only_picks:
                yield block
                continue
            step = max(1, _CELLS_AT_ONCE // growth if growth else block.shape[0])
            for start in range(0, block.shape[0], step):
                rows = block if step >= block.shape[0] else block[start : start + step]
                yield self._dense(rows) if isinstance(rows, np.ndarray) else self._sparse(rows)

    def _check_growth(self, blocks: list[Matrix]) -> None:
        added = 0
        for block in blocks:
            if not isinstance(block, np.ndarray):
                added += block.shape[0] * int(self._filled.sum()) - block.nnz
            if self._spread.size:
                spread = block[:, self.sources[self._spread]]
                missing = column_counts(spread, np.isnan(stored_values(spread)))
                added += int(missing @ self._widths[self._spread])
        if added > limits.MAX_IMPLIED_CELLS:
            raise LimitError(
                f"Coding the nominal columns would add {added:,} non-zero cells that the file does not "
                f"store, and the limit is {limits.MAX_IMPLIED_CELLS:,}. Declare the level that means 0 "
                'first, or pass nominal="codes".'
            )

    def _dense(self, picked: Array) -> Array:
        if self._recoded.size:
            recoded = self._look_up(picked.take(self._recoded, axis=1), self._table_starts[self._recoded])
            if np.array_equal(self._recoded, np.arange(picked.shape[1])):
                picked = recoded
            else:
                picked = picked.astype(np.float64)
                picked[:, self._recoded] = recoded
        if not self._spread.size:
            return picked
        wide = np.zeros((len(picked), self.width))
        plain = np.flatnonzero(self._widths == 1)
        wide[:, self._starts[plain]] = picked[:, plain]
        rows = np.arange(len(picked)).repeat(len(self._spread))
        columns = np.tile(self._spread, len(picked))
        rows, columns, values = self._spread_out(rows, columns, picked[rows, columns].astype(np.float64))
        wide[rows, columns] = values
        return wide

    def _sparse(self, picked: Csr) -> Csr:
        stored = picked.tocoo()
        rows, columns, values = self._with_first_levels(stored.row, stored.col, stored.data, picked.shape[0])
        recoded = np.flatnonzero(self._table_starts[columns] >= 0)
        values[recoded] = self._look_up(values[recoded], self._table_starts[columns[recoded]])
        rows, columns, values = self._spread_out(rows, columns, values)
        return to_csr(sparse.coo_array((values, (rows, columns)), shape=(picked.shape[0], self.width)))

    def _look_up(self, codes: Array, starts: Array) -> Array:
        if codes.dtype.kind != "f":
            return self._table.take(codes + starts)
        missing = np.isnan(codes)
        values: Array = self._table.take(np.where(missing, 0, codes).astype(np.intp) + starts)
        values[missing] = np.nan
        return values

    def _with_first_levels(
        self, rows: Array, columns: Array, values: Array, height: int
    ) -> tuple[Array, Array, Array]:
        """Add the omitted cells that will not stay 0."""
        filled = self._filled
        present = filled[columns]
        omitted = np.ones((height, filled.sum()), dtype=bool)
        omitted[rows[present], (np.cumsum(filled) - 1)[columns[present]]] = False
        more_rows, more_columns = np.nonzero(omitted)
        return (
            np.concatenate([rows, more_rows]),
            np.concatenate([columns, np.flatnonzero(filled)[more_columns]]),
            np.concatenate([values, np.zeros(len(more_rows))]),
        )

    def _spread_out(self, rows: Array, columns: Array, values: Array) -> tuple[Array, Array, Array]:
        """Move cells to their output columns: a code becomes a 1, and a missing code a run of NaN."""
        widths, targets, missing = self._widths[columns], self._starts[columns], np.isnan(values)
        known = (widths > 1) & ~missing
        targets[known] += values[known].astype(np.intp)
        values[known] = 1
        repeats = np.where(missing, widths, 1)
        steps = np.arange(repeats.sum()) - (np.cumsum(repeats) - repeats).repeat(repeats)
        return rows.repeat(repeats), targets.repeat(repeats) + steps, values.repeat(repeats)
