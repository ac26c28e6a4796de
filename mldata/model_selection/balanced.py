"""The default method: a greedy start, then swaps aimed at the labels that are still uneven.

Every constant here is part of what a seed means. Changing one changes every user's folds.
"""

import numpy as np

from mldata._support.columnwise import column_totals
from mldata._support.matrices import Array, Csr, beside, to_csr
from mldata.errors import LimitError
from mldata.model_selection import loops, tiers
from mldata.model_selection.columns import check_cells, label_pairs, sum_rows, with_column_of_ones
from mldata.model_selection.parts import fill_empty_parts, in_original_order, sizes_around_large_groups
from mldata.model_selection.seeds import loop_state

_ROW = 1024  # Targets are fixed-point numbers, in which this is one row.
_RARE = 16  # A label with fewer positives a part than this weighs more, up to this much.
_SIZE_WEIGHT = 4  # Among groups, a row too many counts as much as this many rows' labels.
# The repair multiplies weights by _BOOST in each round. The first rounds are broad: see `repair`.
_BOOST, _BOOST_ROUNDS, _BROAD_ROUNDS, _MAX_WEIGHT = 4, 10, 3, 4**8
# Budgets of steps, as (per positive, fixed).
_MAIN, _REPAIR, _POLISH, _PATIENCE = (50, 100_000), (5, 20_000), (5, 10_000), (30, 50_000)
_FEW = 4  # So few uneven labels are stuck, not short of steps.
_ROWS_PER_COUNT, _ALWAYS_COUNTED = 4, 50_000  # They cap the positives that earn steps.


class Balancer:
    """Splits the rows of ``Y`` into parts of ``sizes`` rows. ``even`` asks for equal counts in all parts."""

    def __init__(self, Y: Csr, sizes: Array, *, even: bool, order: int, groups: Array | None) -> None:
        self.sizes, self.even, self.order = sizes, even, order
        self.shares = np.ones_like(sizes) if even else sizes
        rows = Y.shape[0]
        units = beside(Y, label_pairs(Y)) if order == 2 else Y
        totals = column_totals(units)
        # Wherever a lone positive goes, equal parts are as even as they can be.
        kept = np.flatnonzero(totals > int(even))
        units = units if len(kept) == len(totals) else units[:, kept]
        totals, is_label = totals[kept], kept < Y.shape[1]
        # With pairs, heavy labels would freeze the search. They get their weight in the repair instead.
        most = _RARE if order == 1 else 1
        weights = np.clip(_RARE * self.shares.sum() // (totals * self.shares.min()), 1, most)

        self.unit_sizes = self.kinds = np.ones(rows, np.int64)
        self.sizes_are_fixed = True
        if groups is not None:
            self.unit_sizes = self.kinds = np.bincount(groups).astype(np.int64)
            if even:
                self.sizes = sizes_around_large_groups(self.unit_sizes, len(sizes))
            # Enough lone rows fill the parts exactly, and swaps between equal groups keep them so.
            # Otherwise any two groups may swap, and size is one more column to balance.
            self.sizes_are_fixed = int(np.count_nonzero(self.unit_sizes == 1)) * 8 >= rows
            if not self.sizes_are_fixed:
                self.kinds = np.zeros_like(self.unit_sizes)
                weights = np.append(weights, _SIZE_WEIGHT * (int(weights @ totals) // rows + 1))
                units, totals = with_column_of_ones(units), np.append(totals, rows)
                is_label = np.append(is_label, False)
            units = sum_rows(units, groups, len(self.unit_sizes))
        self.units, self.totals, self.weights, self.is_label = units.tocsc(), totals, weights, is_label

        check_cells(len(totals), len(sizes))
        if not self.fits_in_64_bits(weights, totals):
            raise LimitError(
                f"{rows:,} rows, in groups of up to {self.unit_sizes.max():,}, are too many to balance in "
                '64-bit arithmetic. Use method="random".'
            )

    def fits_in_64_bits(self, weights: Array, totals: Array) -> bool:
        """Whether bounds on a swap's cost and on a target's numerator are both safe."""
        cost = 8 * int(self.unit_sizes.max()) * int(weights @ totals)
        target = int(totals.max(initial=0)) * int(self.shares.max())
        return max(cost, target) * (_ROW + len(self.sizes)) < 2**63

    def assign(self, keys: Array) -> Array:
        """The part of each unit, given a random key for each."""
        search = _Search(self, keys)
        settled = search.swap(_MAIN)
        if not settled and self.sizes_are_fixed:  # Otherwise the repair would pay with the parts' sizes.
            return in_original_order(search.repair(), search.turn)
        if settled and self.even and self.unit_sizes.max() == 1:
            search.polish()
        return in_original_order(search.part_of, search.turn)


class _Search:
    """One seed's run, with the columns ranked rarest first and the units in the order of their turn."""

    def __init__(self, problem: Balancer, keys: Array) -> None:
        self.problem, self.k = problem, len(problem.sizes)
        # Ties go by which rows a column has, so the order of the labels does not affect the folds.
        signatures = problem.units.T @ (keys >> np.uint64(34)).astype(np.int64)
        ranked = np.lexsort((problem.weights, problem.is_label, signatures, problem.totals))
        self.totals, self.weights = problem.totals[ranked], problem.weights[ranked]
        self.is_label = problem.is_label[ranked]
        units = problem.units[:, ranked].tocsr()

        # Large groups go first, then the rows with the rarest labels, and unlabelled rows last.
        first_column = np.append(units.indices, 0)[units.indptr[:-1]]
        rarest = np.where(np.diff(units.indptr) > 0, first_column, len(ranked))
        shuffled = np.argsort(keys)
        self.turn = shuffled[np.lexsort((rarest[shuffled], -problem.unit_sizes[shuffled]))]
        self.units = to_csr(units[self.turn])
        self.by_column = self.units.tocsc()
        self.random = loop_state(keys)

        self.part_of = self._place()
        self.targets = np.outer(self.totals, problem.shares) * _ROW // problem.shares.sum()
        counts = sum_rows(self.units, self.part_of, self.k).toarray().T.astype(np.int64, order="C")
        self.excess = (counts * _ROW - self.targets) * self.weights[:, None]

    def _place(self) -> Array:
        problem, units = self.problem, self.units
        state, part_of = np.array([self.random, 0], np.int64), np.empty(len(self.turn), np.int32)
        tiers.run(
            loops.place,
            state,
            *(units.indptr, units.indices, units.data),
            problem.unit_sizes[self.turn],
            self.weights,
            np.maximum(problem.shares * _ROW // problem.shares.sum(), 1),
            problem.sizes.copy(),
            *(np.zeros(length, np.int64) for length in (len(self.totals), len(self.totals) * self.k, self.k)),
            part_of,
            expected_steps=(units.nnz + 3 * len(part_of)) * self.k,
        )
        self.random = int(state[0])
        fill_empty_parts(part_of, self.k)
        return part_of

    def swap(self, effort: tuple[int, int], aimed: Array | None = None) -> bool:
        """Search for swaps that even out the ``aimed`` columns, or all. Return whether they are now even."""
        units, columns = self.units, len(self.totals)
        aimed = np.ones(columns, bool) if aimed is None else aimed
        members = np.argsort(self.part_of, kind="stable")
        # Past a point, more rows leave no more counts to mend, and earn no more steps.
        enough = _ROWS_PER_COUNT * columns * self.k * (units.nnz // len(members) + 2) + _ALWAYS_COUNTED
        work = min(units.nnz, enough)
        budget, patience = (each * work + fixed for each, fixed in (effort, _PATIENCE))
        state = np.array([self.random, 0, aimed.sum(), budget, patience, patience], np.int64)
        tiers.run(
            loops.swap,
            state,
            *(units.indptr, units.indices, units.data),
            *(self.by_column.indptr, self.by_column.indices),
            self.problem.kinds[self.turn],
            self.weights * _ROW,
            self.excess.reshape(-1),
            np.searchsorted(self.part_of[members], np.arange(self.k + 1)),
            members,
            in_original_order(np.arange(len(members)), members),
            np.argsort(~aimed, kind="stable"),
            np.ones(columns, np.int64),  # A column that counts as queued, but is not, never gets a turn.
            np.zeros(columns, np.int64),
            self.part_of,
            expected_steps=0,
        )
        self.random = int(state[0])
        return bool(state[2] == 0)

    def repair(self) -> Array:
        """Raise the weight of each label that is needlessly absent from a part, and search again.

        The first rounds do so for every uneven label if few are left, or if pairs compete with them.
        A round can do harm, so return the best ``part_of`` seen.
        """
        holders = np.diff(self.by_column.indptr)
        best = (self._faults(), self.part_of.copy())
        for attempt in range(_BOOST_ROUNDS):
            uneven = np.ptp(self.excess, axis=1) > self.weights * _ROW
            urgent = uneven & self.is_label & (self.weights < _MAX_WEIGHT)
            if attempt >= _BROAD_ROUNDS or (self.problem.order == 1 and np.count_nonzero(urgent) > _FEW):
                present = np.count_nonzero(self._surplus() + self.targets, axis=1)
                urgent &= present < np.minimum(holders, self.k)
            factors = np.where(urgent, _BOOST, 1)
            if not urgent.any() or not self.problem.fits_in_64_bits(self.weights * factors, self.totals):
                break
            self.weights *= factors
            self.excess *= factors[:, None]
            self.swap(_REPAIR, self.is_label)
            if (faults := self._faults()) < best[0]:
                best = (faults, self.part_of.copy())
        return best[1]

    def _surplus(self) -> Array:
        """Each count less its target, without the weights."""
        return np.asarray(self.excess // self.weights[:, None])

    def _faults(self) -> tuple[int, int]:
        """The labels' cells that lack a positive which is due, and then their distance from the targets."""
        surplus, targets = self._surplus()[self.is_label], self.targets[self.is_label]
        due = self.problem.even | (targets >= _ROW)
        return int(np.count_nonzero(due & (surplus == -targets))), int(np.abs(surplus).sum())

    def polish(self) -> None:
        """Steer the odd positives of common labels to the folds that have an odd row, to even out the rates.

        All these nudges together are worth less than one row, so no count leaves its floor for them.
        """
        sizes = self.problem.sizes
        nudges = np.outer(self.totals * (_ROW - 1) // max(1, self.totals.sum()), sizes - sizes.min())
        if nudges.any():
            self.excess -= nudges
            self.swap(_POLISH)
