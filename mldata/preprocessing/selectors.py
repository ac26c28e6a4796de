"""Transformers that keep some columns of a matrix."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from mldata._support.columnwise import nonzero_counts
from mldata._support.matrices import Array
from mldata.errors import InputError
from mldata.preprocessing.association import Association, chi_square_formula, gain_formula, presence
from mldata.preprocessing.ranking import best_first, combined_scores, kept_count


class _Selector(SelectorMixin, BaseEstimator):
    n_features: int | float | None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score the columns of X, which is rows x features, dense or sparse."""
        try:
            X = validate_data(self, X, accept_sparse="csr", ensure_all_finite=True)
        except ValueError as error:
            raise InputError(str(error)) from error
        count = kept_count(self.n_features, X.shape[1])
        self.scores_ = self._scores(X, y, count)
        self.columns_ = np.sort(best_first(self.scores_, count))
        return self

    def _scores(self, X: Any, Y: Any, count: int) -> Array:
        raise NotImplementedError

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        mask = np.zeros(len(self.scores_), dtype=bool)
        mask[self.columns_] = True
        return mask

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class DocumentFrequency(_Selector):
    """Keep the columns that are non-zero in the most rows. Labels play no part.

    ``n_features`` is a count or a fraction. Kept columns stay in their order, and ties go to the earlier
    one. After ``fit``, ``scores_`` has each column's number of rows and ``columns_`` the kept indices.

    >>> DocumentFrequency(n_features=1).fit_transform([[9, 1], [0, 2]]).tolist()
    [[1], [2]]
    """

    def __init__(self, *, n_features: int | float | None = 0.02):
        self.n_features = n_features

    def _scores(self, X: Any, Y: Any, count: int) -> Array:
        return nonzero_counts(presence(X))


class _LabelSelector(_Selector):
    _measure: ClassVar[Any]

    def __init__(self, *, n_features: int | float | None = 1000, combine: str = "max"):
        self.n_features, self.combine = n_features, combine

    def _scores(self, X: Any, Y: Any, count: int) -> Array:
        return combined_scores(Association(X, Y, self._measure), self.combine, count)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags


class InformationGain(_LabelSelector):
    """Keep the columns whose presence tells most about the labels. Fit it on training rows only.

    ``n_features`` is a count or a fraction. ``combine`` makes one score of a column's `information_gain`
    for each label: ``"max"``, ``"mean"``, or ``"round_robin"``, in which the labels take turns to name
    their next best column, so that rare labels get their share.

    Kept columns stay in their order, and ties go to the earlier one. After ``fit``, ``scores_`` has each
    column's combined score (for round robin, minus its turn) and ``columns_`` the kept indices.

    >>> X, Y = [[1, 5, 0], [1, 0, 0], [1, 0, 7]], [[1, 0], [0, 0], [0, 1]]
    >>> InformationGain(n_features=2).fit_transform(X, Y).tolist()
    [[5, 0], [0, 0], [0, 7]]
    """

    _measure = staticmethod(gain_formula)


class ChiSquare(_LabelSelector):
    """As `InformationGain`, with `chi_square` as the score.

    >>> ChiSquare(n_features=1).fit([[1, 5], [1, 0]], [[1], [0]]).scores_.tolist()
    [0.0, 2.0]
    """

    _measure = staticmethod(chi_square_formula)
