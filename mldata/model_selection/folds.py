"""Cross-validation folds: making them, iterating over them, saving and loading them."""

import copy
import html
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any, overload

import numpy as np

from mldata._support import escaping, fingerprints
from mldata._support.atomic import StrPath
from mldata._support.checks import check_count
from mldata._support.matrices import Array, Csr
from mldata.dataset import Dataset
from mldata.errors import InputError, IntegrityError
from mldata.model_selection import fold_files
from mldata.model_selection.assignment import Strategy
from mldata.model_selection.columns import refuse_label_chosen_features, sparse_labels
from mldata.model_selection.fold_files import Origin, Recipe
from mldata.model_selection.parts import equal_sizes
from mldata.model_selection.quality import FoldQuality, measure
from mldata.model_selection.seeds import Seed, resolve_seed


def row_count(values: Any) -> int:
    return int(values.shape[0]) if hasattr(values, "shape") else len(values)


class Folds:
    """A sequence of sorted (train, test) row indices, one repeat after the other. It passes as ``cv=``.

    `make_folds` and `load_folds` return it. ``assignments`` (repeats x rows) holds the fold, counted from
    0, in which each row is tested. ``recipe`` holds the method, order, seed and kind of groups.
    """

    def __init__(self, assignments: Array, recipe: Recipe, data: Any, labels: Csr) -> None:
        self.assignments = assignments
        self.assignments.flags.writeable = False
        self.recipe = recipe
        self.repeats, self.k = len(assignments), int(assignments.max()) + 1
        self._labels = labels
        # Hashing X takes longer than making the folds, so it waits until they are saved or copied.
        self._dataset = copy.copy(data) if isinstance(data, Dataset) else None
        self._name = self._dataset.name if self._dataset is not None else None

    @cached_property
    def fingerprint(self) -> str:
        """A versioned hash of which row is in which fold."""
        return fold_files.assignment_fingerprint(self.assignments)

    @cached_property
    def quality(self) -> FoldQuality:
        """How even the folds are, beside the floor."""
        return measure(self._labels, self.assignments, pairs=self.recipe.order == 2)

    @cached_property
    def _origin(self) -> Origin:
        return Origin(
            dataset=self._name,
            dataset_fingerprint=None if self._dataset is None else self._dataset.fingerprint,
            labels_fingerprint=fingerprints.of_values(self._labels),
        )

    def __getstate__(self) -> dict[str, Any]:
        """A copy, such as one sent to a worker, carries the data's fingerprint instead of its features."""
        return {**vars(self), "_origin": self._origin, "_dataset": None}

    def __len__(self) -> int:
        return self.repeats * self.k

    @overload
    def __getitem__(self, index: int) -> tuple[Array, Array]: ...

    @overload
    def __getitem__(self, index: slice) -> list[tuple[Array, Array]]: ...

    def __getitem__(self, index: int | slice) -> tuple[Array, Array] | list[tuple[Array, Array]]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        repeat, fold = divmod(range(len(self))[index], self.k)
        tested = self.assignments[repeat] == fold
        return np.flatnonzero(~tested), np.flatnonzero(tested)

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        return (self[index] for index in range(len(self)))

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """Iterate as a scikit-learn splitter does. Data with another number of rows is refused."""
        rows = self.assignments.shape[1]
        if X is not None and row_count(X) != rows:
            raise InputError(
                f"These folds were made for {rows:,} rows, but X has {row_count(X):,}. "
                "To split whatever rows an estimator is given, use MultilabelKFold."
            )
        return iter(self)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write a CSV file for `load_folds`, R or MATLAB. Its rows and folds count from 1."""
        fold_files.write(path, self.assignments, self.recipe, self._origin, overwrite=overwrite)

    def _title(self) -> str:
        recipe = self.recipe
        facts = [
            f"{self.assignments.shape[1]:,} rows",
            recipe.method,
            "order 2" if recipe.order == 2 else "",
            {"duplicates": "duplicates together", "given": "groups whole"}.get(recipe.groups or "", ""),
            f"seed {recipe.random_state}",
        ]
        count = f"{self.repeats} x {self.k}" if self.repeats > 1 else self.k
        name = f" of {self._name}" if self._name else ""
        return escaping.one_line(f"{count} folds{name}: {', '.join(filter(None, facts))}")

    def __repr__(self) -> str:
        return f"{self._title()}\n\n{self.quality!r}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._title())}</p>\n{self.quality._repr_html_()}"


def make_folds(
    data: Any,
    k: int = 10,
    *,
    random_state: Seed = 0,
    repeats: int = 1,
    order: int = 1,
    groups: Any = None,
    method: str = "balanced",
) -> Folds:
    """Split a Dataset, or a dense or sparse 0/1 matrix (rows x labels), into ``k`` stratified folds.

    Fold sizes differ by at most one row, and each label's positives are spread as evenly as the search
    can find. A seed gives the same folds on every platform and in every release.

    ``order=2`` also balances pairs of labels. ``groups``, one name per row, keeps each group in one fold,
    and ``groups="duplicates"`` does so for a Dataset's rows with equal features. ``method`` is "balanced",
    "iterative" (Sechidis et al., whose folds differ in size) or "random".

    >>> Y = [[1, 0], [1, 0], [1, 1], [1, 1], [0, 1], [0, 1]]
    >>> folds = make_folds(Y, 2)
    >>> [np.array(Y)[test].sum(axis=0).tolist() for train, test in folds]
    [[2, 2], [2, 2]]
    """
    if getattr(k, "ndim", 0) or isinstance(k, list):
        raise InputError("make_folds takes a Dataset or the labels alone, and then k: make_folds(Y, 10).")
    X = data if isinstance(data, Dataset) else None
    return stratify(data, X, k, repeats, random_state, Strategy(method, order, groups))


def stratify(data: Any, X: Any, k: int, repeats: int, random_state: Seed, strategy: Strategy) -> Folds:
    k, repeats, seed = (
        check_count("k", k, least=2),
        check_count("repeats", repeats),
        resolve_seed(random_state),
    )
    refuse_label_chosen_features(data, X)
    Y = sparse_labels(data, "Stratification")
    rows = Y.shape[0]
    if k > rows:
        raise InputError(f"{k:,} folds need at least as many rows, but there are {rows:,}. Use fewer folds.")
    sizes = equal_sizes(rows, k)
    assignments = np.array(list(strategy.assignments(X, Y, sizes, even=True, seed=seed, repeats=repeats)))
    kind = None if strategy.groups is None else "duplicates" if isinstance(strategy.groups, str) else "given"
    recipe = Recipe(method=strategy.method, order=strategy.order, random_state=seed, groups=kind)
    return Folds(assignments, recipe, data, Y)


def load_folds(path: StrPath, data: Any) -> Folds:
    """Read the folds that `Folds.save` wrote for ``data``, a Dataset or its labels. Other data is refused.

    Features and labels are compared if both sides have a Dataset, and otherwise the labels.

    >>> import tempfile
    >>> Y = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     make_folds(Y, 2).save(f"{folder}/folds.csv")
    ...     load_folds(f"{folder}/folds.csv", Y).fingerprint == make_folds(Y, 2).fingerprint
    True
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError("load_folds takes the file's path, and then the data: load_folds(path, ds).")
    assignments, recipe, stored = fold_files.read(path)
    folds = Folds(assignments, recipe, data, sparse_labels(data, "load_folds"))
    given, rows = folds._origin, folds._labels.shape[0]
    if rows != assignments.shape[1]:
        difference = f"{rows:,} rows, not {assignments.shape[1]:,}"
    elif given.labels_fingerprint != stored.labels_fingerprint:
        difference = "other labels, or its rows in another order"
    elif len({given.dataset_fingerprint, stored.dataset_fingerprint} - {None}) > 1:
        difference = "the same labels but other features (pass ds.Y to compare only the labels)"
    else:
        return folds
    owner = repr(stored.dataset) if stored.dataset else "other data"
    raise IntegrityError(
        f"{path} holds folds of {owner}, and this data has {difference}. "
        "Use the data that they were made for, or make new folds."
    )
