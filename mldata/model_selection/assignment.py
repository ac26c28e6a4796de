"""Giving each row a part: the one entry to all three methods, for folds and for splits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mldata._support.columnwise import column_totals
from mldata._support.matrices import Array, Csr
from mldata._support.names import choose
from mldata.errors import InputError
from mldata.model_selection import loops, tiers
from mldata.model_selection.balanced import Balancer
from mldata.model_selection.columns import check_cells, with_column_of_ones
from mldata.model_selection.groups import group_ids
from mldata.model_selection.parts import fill_empty_parts, in_original_order
from mldata.model_selection.seeds import loop_state, random_keys

METHODS = ("balanced", "iterative", "random")


@dataclass
class Strategy:
    """The options that all splitters share."""

    method: str
    order: int
    groups: Any

    def __post_init__(self) -> None:
        self.method = choose(self.method, METHODS, "method")
        if self.order not in (1, 2):
            raise InputError(f"order must be 1 (labels) or 2 (labels and their pairs), not {self.order!r}.")
        self.order = int(self.order)
        if self.order == 2 and self.method != "balanced":
            raise InputError(f'The {self.method} method does not look at pairs. For order=2, use "balanced".')
        if self.groups is not None and self.method == "iterative":
            raise InputError('The iterative method cannot keep groups whole. Use "balanced" or "random".')

    def assignments(
        self, X: Any, Y: Csr, sizes: Array, *, even: bool, seed: int, repeats: int
    ) -> Iterator[Array]:
        """Yield, for each repeat, the part of every row. ``even`` marks the parts as folds of equal rank."""
        rows = count = Y.shape[0]
        ids = None if self.groups is None else group_ids(self.groups, X, rows)
        if ids is not None:
            count = int(ids.max()) + 1
            if count < len(sizes):
                raise InputError(
                    f"{len(sizes):,} {'folds' if even else 'parts'} need at least as many groups, "
                    f"but the rows form {count:,}."
                )
        grouped = ids if count < rows else None
        assign: Callable[[Array], Array]
        if self.method == "iterative":
            assign = partial(_iterative, Y, np.ones_like(sizes) if even else sizes)
        elif self.method == "balanced":
            assign = Balancer(Y, sizes, even=even, order=self.order, groups=grouped).assign
        else:
            assign = partial(_random, sizes, grouped)
        for repeat in range(repeats):
            parts = assign(random_keys(seed, repeat, count))
            yield parts if grouped is None else parts[grouped]


def _random(sizes: Array, groups: Array | None, keys: Array) -> Array:
    """Shuffle the rows or groups, and cut the line where each part is full."""
    turn = np.argsort(keys)
    lengths = np.ones(len(keys), np.int64) if groups is None else np.bincount(groups)[turn]
    part_of = np.searchsorted(2 * np.cumsum(sizes), 2 * np.cumsum(lengths) - lengths).astype(np.int32)
    fill_empty_parts(part_of, len(sizes))
    return in_original_order(part_of, turn)


def _iterative(Y: Csr, shares: Array, keys: Array) -> Array:
    check_cells(Y.shape[1], len(shares))
    turn = np.argsort(keys)
    rows = with_column_of_ones(Y[turn])
    by_label, totals = rows.tocsc(), column_totals(rows)
    part_of = np.full(len(turn), -1, np.int32)
    tiers.run(
        loops.iterate, np.array([loop_state(keys)], np.int64), rows.indptr, rows.indices, by_label.indptr,
        by_label.indices, shares, totals, np.outer(totals, shares).ravel(), part_of,
        expected_steps=len(totals) ** 2 + 2 * len(shares) * len(turn) + rows.nnz,
    )  # fmt: skip
    fill_empty_parts(part_of, len(shares))
    return in_original_order(part_of, turn)
