"""Stratified splits into two or more parts of any sizes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np

from mldata._support.checks import check_count
from mldata._support.matrices import Array
from mldata.dataset import Dataset
from mldata.errors import InputError
from mldata.model_selection.assignment import Strategy
from mldata.model_selection.columns import refuse_label_chosen_features, sparse_labels
from mldata.model_selection.folds import row_count
from mldata.model_selection.seeds import Seed, resolve_seed
from mldata.model_selection.splitters import Splitter


def _exact(value: Any, name: str) -> Fraction:
    """The fraction that the caller meant, so that 0.07 of 100 rows is 7 and not 7.000000000000001."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be above zero, not {value!r}.")
    return Fraction(str(value)).limit_denominator(10**9)


def _train_and_test_rows(rows: int, train_size: float | None, test_size: float | None) -> list[int]:
    """Round as scikit-learn does: the test part up and the training part down."""

    def wanted(size: float, name: str) -> Fraction:
        exact = _exact(size, name)
        counted = isinstance(size, Integral)
        if exact >= 1 and not counted:
            raise InputError(f"{name} must be a proportion below 1 or a whole number of rows, not {size!r}.")
        return exact if counted else exact * rows

    if train_size is None:
        test = math.ceil(wanted(0.25 if test_size is None else test_size, "test_size"))
        return [max(rows - test, 0), test]
    train = math.floor(wanted(train_size, "train_size"))
    return [train, max(rows - train, 0) if test_size is None else math.ceil(wanted(test_size, "test_size"))]


def _apportion(rows: int, sizes: Sequence[float]) -> list[int]:
    """Share the rows out in proportion, with the odd rows going to the largest remainders."""
    if np.ndim(sizes) != 1 or len(sizes) < 2:
        raise InputError(f"sizes must list two or more proportions, such as [0.6, 0.2, 0.2], not {sizes!r}.")
    shares = [_exact(size, "Each of sizes") for size in sizes]
    whole = sum(shares, Fraction())
    if not all(isinstance(size, Integral) for size in sizes) and abs(float(whole) - 1) > 1e-6:
        raise InputError(f"Proportions in sizes must add up to 1, but these add up to {float(whole):g}.")
    quotas = [share * rows / whole for share in shares]
    counts = [math.floor(quota) for quota in quotas]
    for part in sorted(range(len(counts)), key=lambda part: -(quotas[part] % 1))[: rows - sum(counts)]:
        counts[part] += 1
    return counts


def _parts(
    X: Any, labels: Any, counts: list[int], strategy: Strategy, random_state: Seed, repeats: int
) -> Iterator[list[Array]]:
    refuse_label_chosen_features(labels, X)
    Y = sparse_labels(labels, "Stratification")
    unused = Y.shape[0] - sum(counts)
    if unused < 0 or min(counts) == 0:
        raise InputError(
            f"The sizes ask for parts of {' + '.join(map(str, counts))} rows out of {Y.shape[0]}. "
            "Each part needs a row, and together they cannot take more than there are."
        )
    sizes = np.array([*counts, unused] if unused else counts, np.int64)
    assignments = strategy.assignments(
        X, Y, sizes, even=False, seed=resolve_seed(random_state), repeats=repeats
    )
    return ([np.flatnonzero(each == part) for part in range(len(counts))] for each in assignments)


def _take(values: Any, rows: Array) -> Any:
    if hasattr(values, "iloc"):
        return values.iloc[rows]
    if hasattr(values, "tocsr"):
        return values.tocsr()[rows]
    if hasattr(values, "to_pylist"):  # Arrow
        return values.take(rows)
    if isinstance(values, Sequence):
        return [values[row] for row in rows.tolist()]
    return values[rows]


def train_test_split(
    *arrays: Any,
    test_size: float | None = None,
    train_size: float | None = None,
    sizes: Sequence[float] | None = None,
    stratify: Any = None,
    random_state: Seed = 0,
    order: int = 1,
    groups: Any = None,
    method: str = "balanced",
) -> list[Any]:
    """Split a Dataset, or ``X, Y`` and any further arrays, into stratified parts that keep the rows' order.

    The result lists each array's parts in turn, as scikit-learn's does: ``X_train, X_test, Y_train, Y_test``.
    The labels are ``stratify`` if given, else the Dataset's, else the second array, else the only one.

    ``test_size`` (default 0.25) and ``train_size`` are proportions or numbers of rows. For more parts give
    ``sizes``: proportions that add up to 1, or whole numbers in the wanted ratio. The other options are
    those of `make_folds`.

    >>> X, Y = np.arange(20).reshape(10, 2), np.array([[1, 0], [0, 1]] * 5)
    >>> X_train, X_test, Y_train, Y_test = train_test_split(X, Y, test_size=0.2)
    >>> Y_test.sum(axis=0).tolist()
    [1, 1]
    >>> [len(part) for part in train_test_split(Dataset(X, Y), sizes=[0.6, 0.2, 0.2])]
    [6, 2, 2]
    """
    given = arrays if stratify is None else (*arrays, stratify)
    if not arrays or not all(hasattr(each, "__len__") for each in given):
        raise InputError("Pass a Dataset, or X and Y. Sizes go by keyword, as in test_size=0.2.")
    lengths = [row_count(each) for each in given]
    if len(set(lengths)) > 1:
        raise InputError(f"The arrays must have the same number of rows, but they have {lengths}.")
    if sizes is None:
        counts = _train_and_test_rows(lengths[0], train_size, test_size)
    elif train_size is None and test_size is None:
        counts = _apportion(lengths[0], sizes)
    else:
        raise InputError("Pass sizes, or test_size and train_size, but not both.")
    first = arrays[0]
    labels = first if isinstance(first, Dataset) else arrays[:2][-1]
    labels = labels if stratify is None else stratify
    X = first if isinstance(first, Dataset) or first is not labels else None
    parts = next(_parts(X, labels, counts, Strategy(method, order, groups), random_state, 1))
    return [_take(values, rows) for values in arrays for rows in parts]


@dataclass(eq=False, kw_only=True)
class MultilabelShuffleSplit(Splitter):
    """``n_splits`` independent stratified splits into train and test, with `train_test_split`'s options.

    >>> Y = [[1, 0], [0, 1]] * 5
    >>> [(len(train), len(test)) for train, test in MultilabelShuffleSplit(2, test_size=0.2).split(None, Y)]
    [(8, 2), (8, 2)]
    """

    test_size: float | None = None
    train_size: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("n_splits", self.n_splits)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """Yield (train, test) indices. ``y`` is a 0/1 matrix, which a Dataset as ``X`` brings along."""
        X, y, strategy = self._inputs(X, y, groups)
        counts = _train_and_test_rows(row_count(y), self.train_size, self.test_size)
        return (
            (train, test) for train, test in _parts(X, y, counts, strategy, self.random_state, self.n_splits)
        )

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits
