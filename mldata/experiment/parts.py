"""A fold's data as the learner gets it. Whatever is fitted here sees only the training rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mldata._support.atomic import StrPath
from mldata._support.columnwise import extremes
from mldata._support.matrices import Array, Matrix, check_dense_size, stored_values, to_csr
from mldata._support.names import choose
from mldata.dataset import Dataset
from mldata.experiment.protocols import PROTOCOLS, Split, split_rows
from mldata.hub import as_dataset


class Parts(NamedTuple):
    """Each part is a pair (X, Y). Only the dela protocol has a validation part."""

    train: tuple[Matrix, Matrix]
    validation: tuple[Matrix, Matrix] | None
    test: tuple[Matrix, Matrix]


@dataclass(frozen=True, eq=False)
class Source:
    """What a worker needs of a dataset. With ``texts``, features are chosen from them by information gain."""

    X: Matrix
    Y: Matrix
    scaled: bool
    texts: Sequence[str] | None = None
    n_features: int | float | None = None
    # The text features of the last training rows, for the next learner on the same fold.
    _last: list[tuple[Array, Matrix]] = field(default_factory=list)

    def parts(self, split: Split) -> Parts:
        """Copy the split's rows, so that a learner that changes its input harms no other."""
        X = self.X if self.texts is None else self._text_features(self.texts, split.train)
        train = X[split.train]
        scale = (min_max_scaler(train) if self.scaled else None) or (lambda rows: rows)

        def part(rows: Array) -> tuple[Matrix, Matrix]:
            return scale(X[rows]), self.Y[rows]

        validation = None if split.validation is None else part(split.validation)
        return Parts((scale(train), self.Y[split.train]), validation, part(split.test))

    def _text_features(self, texts: Sequence[str], train: Array) -> Matrix:
        for rows, features in self._last[:]:
            if np.array_equal(rows, train):
                return features
        from mldata.preprocessing import TextFeatures

        options: dict[str, Any] = {} if self.n_features is None else {"n_features": self.n_features}
        transformer, rest = TextFeatures(**options), np.delete(np.arange(len(texts)), train)
        fitted = transformer.fit_transform([texts[row] for row in train.tolist()], self.Y[train])
        stacked = to_csr(
            sparse.vstack([fitted, transformer.transform([texts[row] for row in rest.tolist()])])
        )
        features = stacked[np.argsort(np.concatenate([train, rest]))]
        self._last[:] = [(train, features)]
        return features


def min_max_scaler(train: Matrix) -> Callable[[Matrix], Matrix] | None:
    """DELA's (x - min) / (max - min + 1e-5) with the training rows' range, or None for 0/1 features."""
    cells = stored_values(train)
    if ((cells == 0) | (cells == 1) | np.isnan(cells)).all():
        return None
    low, high = extremes(train, skip_nan=True)
    # Dividing a column that is constant in training by 1e-5 would blow up any test row that differs.
    spread = np.where(high > low, high - low + 1e-5, 1).astype(train.dtype)
    low = np.nan_to_num(low)

    def scale(X: Any) -> Matrix:
        if isinstance(X, np.ndarray):
            return np.asarray((X - low) / spread)
        # Only columns whose minimum is not zero fill in.
        check_dense_size((X.shape[0], int(np.count_nonzero(low))), X.dtype, "block of shifted columns")
        shifted = to_csr(
            X - sparse.csr_array(np.ones((X.shape[0], 1), X.dtype)) @ sparse.csr_array(low[None])
        )
        shifted.data = shifted.data / spread[shifted.indices]
        return shifted

    return scale


def fold_parts(
    dataset: Dataset | StrPath, protocol: str = "kfold", *, folds: int = 10, random_state: int = 0
) -> Iterator[Parts]:
    """Yield each fold's ``train``, ``validation`` and ``test`` parts, exactly as `benchmark` uses them.

    Each part is a pair (X, Y). ``validation`` is None unless ``protocol`` is "dela", which also scales X.

    >>> train, validation, test = next(fold_parts("yeast", "dela"))
    >>> len(train[0]), len(validation[0]), len(test[0])
    (1957, 242, 218)
    """
    data, protocol = as_dataset(dataset), choose(protocol, PROTOCOLS, "protocol")
    splits = split_rows(data, protocol, folds=folds, random_state=random_state)
    return map(Source(data.X, data.Y, scaled=protocol == "dela").parts, splits)
