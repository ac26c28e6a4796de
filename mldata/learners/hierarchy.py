"""Predictions that respect a tree of labels."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Self

import numpy as np
from scipy.special import logit

from mldata._support.checks import check_flag, check_number
from mldata._support.estimators import label_scores
from mldata._support.matrices import Array, Matrix
from mldata.learners.base import ProbabilityLearner
from mldata.learners.label_tree import LabelTree
from mldata.learners.platt import fit_sigmoid
from mldata.learners.wrapping import Wrapper

# Probabilities of 0 and 1, as trees give, are held this far in so that their log-odds are finite.
_NEAREST_TO_CERTAIN = 1e-6


class HierarchyConsistent(Wrapper, ProbabilityLearner):
    """Combine an estimator's scores over a tree of labels (Barutcuoglu, Schapire and Troyanskaya, 2006).

    The score of each label is noisy evidence in a Bayesian network, in which a label is present whenever one
    of its children is. How far to trust each score is learned on ``cv`` folds of the training rows. The
    results are exact posterior probabilities. No child's exceeds its parent's, so no ``threshold`` predicts
    a child without its parent.

    ``estimator`` is any multi-label estimator, a learner's name, or None for "br". ``hierarchy`` is one of:

    - a mapping from each label's name to its parent's, or None at the top, such as ``ds.hierarchy``;
    - a mapping from column number to column number, which may leave out the labels at the top;
    - the path of a nested Mulan XML file.

    Names are matched with ``label_names``, or else with the columns of a pandas ``Y``. Without either, a
    mapping must list every label, in the order of Y's columns. Training rows that have a child without its
    parent are refused, unless ``add_ancestors`` allows the parents to be filled in.

    >>> X, Y = [[0], [1], [2], [5], [6], [7], [10], [11], [12]], [[0, 0]] * 3 + [[1, 0]] * 3 + [[1, 1]] * 3
    >>> model = HierarchyConsistent(hierarchy={"animal": None, "cat": "animal"}).fit(X, Y)
    >>> model.predict([[0], [6], [12]]).tolist()
    [[0, 0], [1, 0], [1, 1]]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        hierarchy: Mapping[Any, Any] | str | PathLike[str] | None = None,
        label_names: Sequence[str] | None = None,
        add_ancestors: bool = False,
        threshold: float = 0.5,
        cv: int = 3,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.hierarchy = hierarchy
        self.label_names = label_names
        self.add_ancestors = add_ancestors
        self.threshold = threshold
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, Y: Any) -> Self:
        """Learn from ``X`` (rows x features) and ``Y`` (rows x labels, 0 or 1), each dense or sparse."""
        names = getattr(Y, "columns", None) if self.label_names is None else self.label_names
        X, Y = self._start_fit(X, Y)
        check_number("threshold", self.threshold, least=0, most=1)
        self._tree = LabelTree(self.hierarchy, names, Y.shape[1])
        if check_flag("add_ancestors", self.add_ancestors):
            Y = self._tree.with_ancestors(Y)
        self._tree.check(Y)
        self.parents_, self.rates_ = self._tree.parents, self._tree.rates_without_children(Y)

        self.estimator_ = self._fitted(X, Y)
        unseen = self._as_margins(self._held_out_scores(X, Y))
        sigmoids = [fit_sigmoid(scores, truth == 1) for scores, truth in zip(unseen.T, Y.T, strict=True)]
        # Calibrated log-odds less the prior's are the log likelihood ratio.
        self.slopes_, offsets = np.transpose(sigmoids)
        self.offsets_ = offsets - logit((Y.sum(axis=0) + 1) / (len(Y) + 2))
        return self

    def _as_margins(self, scores: Array) -> Array:
        if not hasattr(self.estimator_, "predict_proba"):
            return scores
        return np.asarray(logit(np.clip(scores, _NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)))

    def _scores(self, X: Matrix) -> Array:
        evidence = self._as_margins(label_scores(self.estimator_, X)) * self.slopes_ + self.offsets_
        return self._tree.marginals(evidence, self.rates_)
