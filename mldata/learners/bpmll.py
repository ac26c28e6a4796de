"""BP-MLL: a network with one hidden layer, trained to rank relevant labels above irrelevant ones."""

import math
from typing import Any

import numpy as np

from mldata._support.checks import check_count, check_flag, check_number
from mldata._support.matrices import Array, Matrix, to_csr
from mldata.learners.memory import check_memory
from mldata.learners.row_threshold import RankingLearner, pair_counts
from mldata.learners.seeds import random_generator


class BPMLL(RankingLearner):
    """Backpropagation for multi-label learning (Zhang and Zhou, 2006).

    Both layers use tanh. There are ``hidden`` hidden units, by default a fifth of the features. A row's
    loss is the mean of ``exp(irrelevant output − relevant output)`` over its pairs of labels. Each of
    ``epochs`` passes takes one gradient step per row, at ``learning_rate``, which also shrinks every weight
    by the fraction ``2 * weight_decay / rows``. Rows with no label, or with all, are skipped.

    The authors visit the rows in their stored order, as ``shuffle=False`` does. That harms the fit when the
    rows are sorted by class. Large features saturate the hidden units, so ``scale`` brings each column
    that leaves [-1, 1] into it, as ``(X - feature_origin_) / feature_scale_``.

    After ``fit``, ``coefs_`` and ``intercepts_`` hold the two layers, and ``loss_curve_`` the mean loss of
    each epoch. Scores are the outputs less a threshold that is learned as a linear function of them.

    >>> X, Y = [[-1.0], [-0.8], [0.8], [1.0]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> BPMLL().fit(X, Y).predict([[-0.9], [0.9]]).tolist()
    [[1, 0], [0, 1]]
    """

    def __init__(
        self,
        *,
        hidden: int | None = None,
        epochs: int = 100,
        learning_rate: float = 0.05,
        weight_decay: float = 0.1,
        shuffle: bool = True,
        scale: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.shuffle = shuffle
        self.scale = scale
        self.random_state = random_state

    def _fit_outputs(self, X: Matrix, Y: Array) -> None:
        from mldata.learners.bpmll_loop import train_epoch

        features, labels = X.shape[1], Y.shape[1]
        hidden = math.ceil(features / 5) if self.hidden is None else check_count("hidden", self.hidden)
        rate = check_number("learning_rate", self.learning_rate, above=0)
        kept = 1 - 2 * check_number("weight_decay", self.weight_decay, least=0, most=len(Y) / 4) / len(Y)
        check_memory(hidden * max(*X.shape, labels), f"BPMLL's {hidden:,} hidden units", "Lower hidden.")
        generator = random_generator(self.random_state)

        def glorot(rows: int, columns: int) -> Array:
            bound = math.sqrt(6 / (rows + columns))
            return generator.uniform(-bound, bound, (rows, columns))

        # Each layer has the hidden units last, so that the inner loops run along memory.
        first, second = glorot(features, hidden), glorot(labels, hidden)
        biases = np.zeros(hidden), np.zeros(labels)
        rows, relevant, order = to_csr(X), np.ascontiguousarray(Y == 1), np.flatnonzero(pair_counts(Y))
        shuffle = check_flag("shuffle", self.shuffle)
        self.loss_curve_ = []
        for _ in range(check_count("epochs", self.epochs)):
            if shuffle:
                generator.shuffle(order)
            loss = train_epoch(
                rows.indptr, rows.indices, rows.data, relevant, order, first, second, *biases, rate, kept
            )
            self.loss_curve_.append(loss / max(len(order), 1))
        self.coefs_, self.intercepts_ = [first, second.T], list(biases)

    def _outputs(self, X: Matrix) -> Array:
        hidden = np.tanh(X @ self.coefs_[0] + self.intercepts_[0])
        return np.asarray(np.tanh(hidden @ self.coefs_[1] + self.intercepts_[1]))
