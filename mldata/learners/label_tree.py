"""A tree of labels: reading it from what a user gives, and Bayesian inference over it."""

from collections.abc import Hashable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from mldata._support.matrices import Array
from mldata.errors import InputError

TOP = -1


class LabelTree:
    """``parents`` has each label's parent column, or -1. ``edges`` lists (child, parent), deepest first."""

    def __init__(self, hierarchy: Any, label_names: Sequence[Hashable] | None, labels: int) -> None:
        hierarchy, self.names = _named(hierarchy, label_names, labels)
        columns = {name: column for column, name in enumerate(self.names)}
        if len(columns) != labels or len(self.names) != labels:
            raise InputError(
                f"Y has {labels:,} labels, but {len(columns):,} different ones are named. "
                "Pass label_names= with one name for each column of Y."
            )
        self.parents = np.full(labels, TOP)
        for child, parent in hierarchy.items():
            for name in (child,) if parent is None else (child, parent):
                if not isinstance(name, Hashable) or name not in columns:
                    raise InputError(
                        f"hierarchy names {name!r}, which is not a label. Map each label to one parent."
                    )
            self.parents[columns[child]] = TOP if parent is None else columns[parent]
        parent_of = {child: [parent] for child, parent in enumerate(self.parents.tolist()) if parent != TOP}
        try:
            downwards = list(TopologicalSorter(parent_of).static_order())
        except CycleError as error:
            raise InputError(f"hierarchy makes {self.names[error.args[1][0]]!r} its own ancestor.") from None
        self.edges = [(child, parent_of[child][0]) for child in reversed(downwards) if child in parent_of]

    def with_ancestors(self, Y: Array) -> Array:
        closed = Y.copy()
        for child, parent in self.edges:
            closed[:, parent] |= closed[:, child]
        return closed

    def check(self, Y: Array) -> None:
        for child, parent in self.edges:
            if orphans := np.count_nonzero(Y[:, child] > Y[:, parent]):
                raise InputError(
                    f"{orphans:,} rows have the label {self.names[child]!r} without its parent "
                    f"{self.names[parent]!r}. Check that the names follow Y's columns (label_names=). "
                    "If rows list only their deepest labels, pass add_ancestors=True."
                )

    def rates_without_children(self, Y: Array) -> Array:
        """How often each label is present when none of its children is, with Laplace smoothing."""
        childless = np.ones(Y.shape, bool)
        for child, parent in self.edges:
            childless[:, parent] &= Y[:, child] == 0
        return np.asarray(((Y & childless).sum(axis=0) + 1) / (childless.sum(axis=0) + 2))

    def marginals(self, evidence: Array, rates: Array) -> Array:
        """Each label's exact probability, given all the log likelihood ratios in its row of ``evidence``.

        In the network, a label is present if any child is, and otherwise at its entry in ``rates``.
        """
        evidence = np.ascontiguousarray(evidence.T)
        # Upwards: the log probability that a label is absent, given the evidence below it.
        absent = np.repeat(np.log1p(-rates)[:, None], evidence.shape[1], axis=1)
        own_share = np.empty_like(absent)
        for child, parent in self.edges:
            own_share[child] = -np.logaddexp(
                0, evidence[child] + _log_complement(absent[child]) - absent[child]
            )
            absent[parent] += own_share[child]

        # Downwards: add to each label's evidence all that lies outside its subtree.
        outside = evidence.copy()
        for child, parent in reversed(self.edges):
            otherwise = np.minimum(absent[parent] - own_share[child], np.log1p(-rates[parent]))
            outside[child] -= np.logaddexp(_log_complement(otherwise), otherwise - outside[parent])
        present: Array = expit(outside + _log_complement(absent) - absent)
        for child, parent in reversed(self.edges):  # This holds already, but for rounding.
            np.minimum(present[child], present[parent], out=present[child])
        return np.ascontiguousarray(present.T)


def _log_complement(log_probability: Array) -> Array:
    return np.asarray(np.log(-np.expm1(log_probability)))


def _named(
    hierarchy: Any, names: Sequence[Hashable] | None, labels: int
) -> tuple[Mapping[Any, Any], list[Hashable]]:
    """The mapping from label to parent, and the labels in the order of Y's columns."""
    if isinstance(hierarchy, str | PathLike):
        from mldata.formats.mulan_xml import read_labels

        if names is None:
            raise InputError("An XML file may list labels in any order. Pass label_names= for Y's columns.")
        hierarchy = read_labels(Path(hierarchy))
    if not isinstance(hierarchy, Mapping):
        raise InputError(
            "hierarchy must map each label to its parent, as ds.hierarchy does, or be the path of a nested "
            f"Mulan XML file, not {hierarchy!r}."
        )
    if all(isinstance(label, Integral) for label in hierarchy):
        return hierarchy, list(range(labels))
    return hierarchy, list(hierarchy if names is None else names)
