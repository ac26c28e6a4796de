"""scikit-learn's splitter protocol, kept without importing scikit-learn."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

from mldata._support.checks import check_count
from mldata._support.matrices import Array
from mldata.dataset import Dataset
from mldata.errors import InputError
from mldata.model_selection.assignment import Strategy
from mldata.model_selection.folds import row_count, stratify
from mldata.model_selection.seeds import Seed


@dataclass(eq=False)
class Splitter:
    """The options and the argument handling that the splitters share."""

    n_splits: int = 10
    _: KW_ONLY
    random_state: Seed = 0
    order: int = 1
    groups: str | None = None
    method: str = "balanced"

    def __post_init__(self) -> None:
        if not (self.groups is None or isinstance(self.groups, str)):
            raise InputError('Here groups can only be "duplicates". Pass the rows\' own groups to split().')
        Strategy(self.method, self.order, self.groups)

    def _inputs(self, X: Any, y: Any, groups: Any) -> tuple[Any, Any, Strategy]:
        if isinstance(X, Dataset) and y is None:
            y = X.Y
        if y is None:
            raise InputError(f"{type(self).__name__} stratifies by the labels: call split(X, Y).")
        if X is not None and row_count(X) != row_count(y):
            raise InputError(f"X has {row_count(X):,} rows, but Y has {row_count(y):,}.")
        if groups is not None and self.groups is not None:
            raise InputError('Pass groups to split(), or groups="duplicates" to the splitter, but not both.')
        return X, y, Strategy(self.method, self.order, self.groups if groups is None else groups)

    def get_metadata_routing(self) -> Any:
        """Ask for ``groups`` where scikit-learn's metadata routing is switched on."""
        from sklearn.model_selection import GroupKFold

        return GroupKFold().get_metadata_routing()


@dataclass(eq=False, kw_only=True)
class MultilabelKFold(Splitter):
    """Stratified k-fold cross-validation, ``n_repeats`` times over, of whatever rows ``split`` is given.

    The folds and the other options are those of `make_folds`. Use it for ``cv=`` in nested searches.

    >>> Y = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> [len(test) for train, test in MultilabelKFold(2, n_repeats=2).split(None, Y)]
    [2, 2, 2, 2]
    """

    n_repeats: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("n_splits", self.n_splits, least=2)
        check_count("n_repeats", self.n_repeats)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        """Yield (train, test) indices. ``y`` is a 0/1 matrix, which a Dataset as ``X`` brings along."""
        X, y, strategy = self._inputs(X, y, groups)
        return iter(stratify(y, X, self.n_splits, self.n_repeats, self.random_state, strategy))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits * self.n_repeats
