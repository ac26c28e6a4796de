"""A decision tree that predicts all labels at once."""

import math

import numpy as np
from scipy import sparse
from scipy.special import betaincinv, xlogy

from mldata._support.checks import check_count, check_number
from mldata._support.matrices import Array, Matrix, to_csr
from mldata.learners.base import ProbabilityLearner

LEAF = -1


class MLDT(ProbabilityLearner):
    """The multi-label decision tree of Clare and King (2001).

    Each split has the largest gain in entropy, summed over the labels. Growth stops at ``max_depth``, or
    where a side would have fewer than ``min_samples_leaf`` rows. The tree is then pruned as in C4.5, for
    each label: a subtree gives way to a leaf unless it has fewer errors, estimated pessimistically. A lower
    ``confidence`` prunes more, and None prunes nothing. A label's score is its frequency in the node where
    its pruned tree ends.

    After ``fit``, node i sends a row to ``children_[i, 0]`` if ``X[row, feature_[i]] <= cut_[i]``, and else
    to ``children_[i, 1]``. Node 0 is the root, a leaf has feature -1, and ``value_`` (nodes x labels) holds
    the scores.

    >>> tree = MLDT(min_samples_leaf=2).fit([[1], [2], [3], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3)
    >>> float(tree.cut_[0]), tree.predict([[4], [6]]).tolist()
    (5.0, [[1, 0], [0, 1]])
    """

    _largest_feature = math.inf  # A tree only compares them.

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_leaf: int = 10,
        confidence: float | None = 0.25,
        threshold: float = 0.5,
    ) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.confidence = confidence
        self.threshold = threshold

    def _fit(self, X: Matrix, Y: Array) -> None:
        deepest = math.inf if self.max_depth is None else check_count("max_depth", self.max_depth)
        smallest = check_count("min_samples_leaf", self.min_samples_leaf)
        check_number("threshold", self.threshold, least=0, most=1)
        if self.confidence is not None:
            check_number("confidence", self.confidence, above=0, most=0.5)
        feature, cut, children, sizes, counts = _grow(X, Y, deepest, smallest)
        value = counts / sizes[:, None]
        if self.confidence is not None:
            _prune(feature, children, pessimistic_errors(sizes, counts, self.confidence), value)

        reachable = np.arange(len(feature)) == 0
        for node in np.flatnonzero(feature != LEAF):
            reachable[children[node]] = reachable[node]
        renumbered = np.where(feature[:, None] == LEAF, LEAF, (reachable.cumsum() - 1)[children])
        self.feature_, self.cut_, self.children_ = feature[reachable], cut[reachable], renumbered[reachable]
        self.value_ = value[reachable]

    def _scores(self, X: Matrix) -> Array:
        nodes, moving = np.zeros(X.shape[0], np.intp), np.arange(X.shape[0])
        while (moving := moving[self.feature_[nodes[moving]] != LEAF]).size:
            at = nodes[moving]
            nodes[moving] = self.children_[at, (X[moving, self.feature_[at]] > self.cut_[at]).astype(np.intp)]
        return np.asarray(self.value_[nodes])


def _sorted_cells(X: Matrix) -> tuple[Array, Array, Array]:
    """The feature, value and row of each non-zero cell, ordered by feature and then by value."""
    columns = sparse.csc_array(X)
    lengths = np.diff(columns.indptr)
    order = np.arange(columns.nnz)
    for feature in np.flatnonzero(lengths > 1):
        start, stop = columns.indptr[feature : feature + 2]
        order[start:stop] = start + columns.data[start:stop].argsort()
    features = np.repeat(np.arange(X.shape[1], dtype=np.int32), lengths)
    return features, columns.data[order], columns.indices[order]


def _grow(X: Matrix, Y: Array, deepest: float, smallest: int) -> tuple[Array, Array, Array, Array, Array]:
    """Return each node's feature, cut, children, rows and positives. Children come after their parent."""
    from mldata.learners.tree_split import best_split

    labels = to_csr(Y)
    x_log_x = xlogy(np.arange(len(Y) + 1), np.arange(len(Y) + 1))
    goes_right = np.empty(len(Y), bool)
    splits: dict[int, tuple[int, float, int]] = {}
    sizes, counts = [len(Y)], [Y.sum(axis=0)]
    waiting = [(0, 0, np.arange(len(Y)), *_sorted_cells(X))]
    while waiting:
        node, depth, members, features, values, rows = waiting.pop()
        if depth >= deepest or len(members) < 2 * smallest or not (counts[node] % len(members)).any():
            continue
        feature, low, high = best_split(
            features,
            values,
            rows,
            labels.indptr,
            labels.indices,
            counts[node],
            len(members),
            smallest,
            x_log_x,
        )
        if feature == LEAF:
            continue
        # Between neighbouring floats, the midpoint can round up to the higher one.
        cut = min(low / 2 + high / 2, math.nextafter(high, low))
        splits[node] = feature, cut, len(sizes)
        column = slice(*features.searchsorted(np.array([feature, feature + 1], np.int32)))
        goes_right[members] = cut < 0
        goes_right[rows[column]] = values[column] > cut

        right = goes_right[members]
        sides, right_cells = (members[~right], members[right]), goes_right.take(rows)
        fewer = Y[min(sides, key=len)].sum(axis=0)
        counts += (
            [fewer, counts[node] - fewer] if len(sides[0]) <= len(sides[1]) else [counts[node] - fewer, fewer]
        )
        for side, cells in zip(
            sides, (np.flatnonzero(~right_cells), np.flatnonzero(right_cells)), strict=True
        ):
            waiting.append((len(sizes), depth + 1, side, features[cells], values[cells], rows[cells]))
            sizes.append(len(side))

    table = np.array([splits.get(node, (LEAF, np.nan, LEAF)) for node in range(len(sizes))])
    children = table[:, 2:].astype(np.intp) + np.arange(2)
    return table[:, 0].astype(np.intp), table[:, 1], children, np.array(sizes), np.array(counts)


def pessimistic_errors(sizes: Array, counts: Array, confidence: float) -> Array:
    """The errors of each node as a leaf, for each label: the upper binomial confidence limit."""
    stride = sizes.max() + 1
    # Few combinations of size and errors occur, and the quantile is slow.
    cases, where = np.unique(
        np.minimum(counts, sizes[:, None] - counts) + stride * sizes[:, None], return_inverse=True
    )
    rows, errors = np.divmod(cases, stride)
    limits = rows * betaincinv(errors + 1, rows - errors, 1 - confidence)
    return np.asarray(limits[where].reshape(counts.shape))


def _prune(feature: Array, children: Array, errors: Array, value: Array) -> None:
    """Prune for each label by itself. Summed errors would let many rare labels veto every split."""
    inner, useful = np.flatnonzero(feature != LEAF), np.zeros(errors.shape, bool)
    for node in inner[::-1]:
        below = errors[children[node]].sum(axis=0)
        useful[node] = below < errors[node]
        np.minimum(errors[node], below, out=errors[node])
    for node in inner:
        useful[children[node]] &= useful[node]
        value[children[node]] = np.where(useful[node], value[children[node]], value[node])
    feature[~useful.any(axis=1)] = LEAF
