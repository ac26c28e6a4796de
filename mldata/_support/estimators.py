"""Seeding any estimator, and taking scores from it once it is fitted."""

from typing import Any

import numpy as np

from mldata._support.matrices import Array
from mldata.errors import InputError


def seeded(estimator: Any, seed: int) -> Any:
    """Give ``seed`` to the estimator and to each part of it that has no ``random_state`` yet."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    unseeded = [
        key for key in settings if key.rpartition("__")[2] == "random_state" and settings[key] is None
    ]
    if unseeded:
        estimator.set_params(**dict.fromkeys(unseeded, seed))
    return estimator


def gives_scores(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")


def label_scores(estimator: Any, X: Any) -> Array:
    """Return a fitted estimator's scores as float64, rows x labels.

    They come from ``predict_proba``, else from ``decision_function``. The estimator may give a dense or
    sparse matrix, or one array per label as scikit-learn's forests do. A binary classifier gives one column.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([[0], [1]], [[0, 1], [1, 1]])
    >>> label_scores(tree, [[0], [1]]).tolist()
    [[0.0, 1.0], [1.0, 1.0]]
    """
    method = getattr(estimator, "predict_proba", None) or getattr(estimator, "decision_function", None)
    if method is None:
        raise InputError(
            f"{type(estimator).__name__} gives no scores: it needs predict_proba or decision_function."
        )
    scores = method(X)
    classes = getattr(estimator, "classes_", None)
    if isinstance(scores, list) and np.ndim(scores[0]) == 2:
        per_label = classes if isinstance(classes, list) else [None] * len(scores)
        return np.column_stack([_positive_column(*pair) for pair in zip(scores, per_label, strict=True)])
    matrix = np.asarray(scores.toarray() if hasattr(scores, "toarray") else scores, dtype=np.float64)
    if matrix.ndim == 1:
        return matrix[:, None]
    if _is_binary_classifier(estimator, classes, matrix):
        return _positive_column(matrix, classes)[:, None]
    return matrix


def _is_binary_classifier(estimator: Any, classes: Any, scores: Array) -> bool:
    """Whether columns are one label's classes. Some estimators number two labels as classes 0 and 1."""
    if not isinstance(classes, np.ndarray) or classes.ndim != 1 or scores.shape[1] > 2:
        return False
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return not getattr(last, "multilabel_", False) and bool(np.allclose(scores.sum(axis=1), 1, atol=1e-6))


def _positive_column(probabilities: Any, classes: Any) -> Array:
    columns = np.asarray(probabilities, dtype=np.float64)
    never_present = classes is not None and classes[-1] != 1
    return np.zeros(len(columns)) if never_present else columns[:, -1]
