"""Datasets that are computed from another one."""

import copy
from collections.abc import Callable
from inspect import signature

import numpy as np

from mldata._support import fingerprints
from mldata._support.columnwise import nonzero_counts
from mldata._support.matrices import Array, Csr, to_csr
from mldata._support.names import choose
from mldata.dataset import Dataset
from mldata.errors import FormatError, InputError
from mldata.hub.spec import Derivation, Spec
from mldata.hub.texts import with_text_features

TEXT_RECIPE = "top-labels-tfidf"


def _most_frequent(matrix: Csr, count: int, key: str) -> Array:
    """The columns that are non-zero in the most rows, in their order. Ties go to the lower index."""
    if type(count) is not int or not 0 < count <= matrix.shape[1]:
        raise InputError(f"{key} must be a whole number from 1 to {matrix.shape[1]}, not {count!r}.")
    return np.sort(np.argsort(-nonzero_counts(matrix), kind="stable")[:count])


def most_frequent_features(parent: Dataset, *, count: int) -> Dataset:
    X = to_csr(parent.X)
    kept = _most_frequent(X, count, "count")
    reduced = copy.copy(parent)
    reduced.X, reduced.feature_names = to_csr(X[:, kept]), [parent.feature_names[column] for column in kept]
    if declared := parent._declared_fingerprint():
        reduced._declare_fingerprint(fingerprints.of_recipe(declared, "columns", kept.tolist()))
    return reduced


def top_labels_tfidf(parent: Dataset, *, labels: int, words: int | float) -> Dataset:
    """The most frequent labels, the rows that have one, and tf-idf of the words in the most of those rows."""
    present = to_csr(parent.Y == 1)
    kept = _most_frequent(present, labels, "labels")
    rows = np.flatnonzero(np.diff(present[:, kept].indptr))
    subset = parent[rows]
    subset.Y, subset.hierarchy = to_csr(subset.Y[:, kept]), None
    subset.label_names = [parent.label_names[column] for column in kept]
    subset.splits = {name: np.flatnonzero(np.isin(rows, members)) for name, members in parent.splits.items()}
    return with_text_features(subset, "tfidf", words)


RECIPES: dict[str, Callable[..., Dataset]] = {
    "most-frequent-features": most_frequent_features,
    TEXT_RECIPE: top_labels_tfidf,
}


def derive(spec: Spec, derivation: Derivation, parent: Dataset) -> Dataset:
    try:
        recipe = RECIPES[choose(derivation.recipe, RECIPES, "recipe")]
        expected = list(signature(recipe).parameters)[1:]
        if sorted(derivation.options) != sorted(expected):
            raise InputError(f"The recipe {derivation.recipe} takes these keys: {', '.join(expected)}.")
        return recipe(parent, **derivation.options)
    except InputError as error:
        raise FormatError(f"derive is wrong. {error}", spec.path) from None
