"""A dropout network with one hidden layer, in float32 numpy."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from mldata._support.columnwise import nonzero_counts
from mldata._support.matrices import Array, Matrix, stored_values, to_csr
from mldata.learners.parallel import check_cancelled

_HIDDEN_DROPOUT = 0.4
_RATE = 6e-3
_SQUARES_DECAY = 0.99
_WEIGHT_DECAY = 0.05
# The first layer learns at this share of the rate: it has most of the weights, and overfits first.
_INPUT_GAIN = 0.5
_AVERAGED_EPOCHS = 2
_STEPS_BETWEEN_AVERAGES = 4
_MAX_EPOCHS = 100
_PATIENCE_EPOCHS, _PATIENCE_STEPS = 2, 80
_LEAST_PROGRESS = 5e-4
_MASKS = 1024
_MAX_INPUTS, _SHARED_INPUTS = 4096, 1024


def narrowing(X: Matrix, rng: np.random.Generator) -> Any:
    """A sparse projection that bounds the network's inputs, or None if ``X`` is narrow enough.

    The most frequent columns keep an input each. The rest are added, with random signs, into shared inputs.
    """
    width = X.shape[1]
    if width <= _MAX_INPUTS:
        return None
    own = _MAX_INPUTS - _SHARED_INPUTS
    by_frequency = np.argsort(-nonzero_counts(X), kind="stable")
    inputs = np.concatenate([np.arange(own), own + np.arange(width - own) % _SHARED_INPUTS])
    signs = rng.choice(np.array([-1, 1], np.float32), width)
    return to_csr(sparse.coo_array((signs, (by_frequency, inputs)), shape=(width, _MAX_INPUTS)))


def log_odds(Y: Array) -> Array:
    """Each label's smoothed log odds of being present."""
    positives = Y.sum(axis=0)
    return np.asarray(np.log((positives + 0.5) / (len(Y) - positives + 0.5)), np.float32)


class Network:
    """Trained by RMSprop on the rows ``kept`` until its log loss on the rows ``held`` stops falling.

    It predicts with a running average of its weights, which does what a falling rate would do but needs no
    schedule.
    """

    def __init__(self, X: Matrix, Y: Array, kept: Array, held: Array, rng: np.random.Generator) -> None:
        inputs, labels = X.shape[1], Y.shape[1]
        hidden = 512 if labels > 32 or len(kept) > 5000 else 256
        self._shapes = [(inputs, hidden), (hidden,), (hidden, labels), (labels,)]
        self._average = np.zeros(sum(map(math.prod, self._shapes)), np.float32)
        first, _, second, bias = self._layers(self._average)
        first[:] = 0.03 * rng.standard_normal(first.shape, np.float32)
        second[:] = 0.01 * rng.standard_normal(second.shape, np.float32)
        bias[:] = self.prior = log_odds(Y[kept])

        trainer = _Trainer(self, len(kept), rng)
        patience = max(_PATIENCE_EPOCHS, math.ceil(_PATIENCE_STEPS / trainer.steps_per_epoch))
        held_features, held_labels = X[held], Y[held].astype(np.float32)
        best, best_epoch = math.inf, 0
        for self.epochs in range(1, _MAX_EPOCHS + 1):
            trainer.run_epoch(X, Y, rng.permutation(kept))
            loss = _log_loss(self.logits(held_features), held_labels)
            if loss < best * (1 - _LEAST_PROGRESS):
                best, best_epoch = loss, self.epochs
            # The last weights are kept: rankings improve for a little longer than the log loss does.
            if self.epochs - best_epoch >= patience:
                break

    def logits(self, X: Matrix) -> Array:
        first, hidden_bias, second, bias = self._layers(self._average)
        return np.asarray(np.maximum(_INPUT_GAIN * (X @ first) + hidden_bias, 0) @ second + bias)

    def _layers(self, flat: Array) -> list[Array]:
        ends = np.cumsum([math.prod(shape) for shape in self._shapes])
        return [
            part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), self._shapes, strict=True)
        ]


class _Trainer:
    """The state that only training needs. All weights lie in one array, so that one update moves them."""

    def __init__(self, network: Network, rows: int, rng: np.random.Generator) -> None:
        self.average, self.rng, self.steps = network._average, rng, 0
        self.weights = self.average.copy()
        self.gradient, self.squares = np.zeros_like(self.weights), np.zeros_like(self.weights)
        self.layers, self.gradients = network._layers(self.weights), network._layers(self.gradient)
        inputs, hidden = self.layers[0].shape
        # A step touches every weight, so wide inputs call for fewer and larger batches.
        self.batch = int(np.clip(rows // 16, 32, 256 if inputs <= 2048 else 512))
        self.steps_per_epoch = math.ceil(rows / self.batch)
        # The fewer rows there are to an input, the more noise it takes to stop overfitting.
        self.input_dropout = 0.5 * inputs / (inputs + rows / 20)
        # Picking from a stock of masks costs far less than drawing new ones.
        self.masks = (rng.random((_MASKS, hidden), np.float32) > _HIDDEN_DROPOUT).astype(np.float32)
        self.masks /= 1 - _HIDDEN_DROPOUT

    def run_epoch(self, X: Matrix, Y: Array, order: Array) -> None:
        for rows in np.array_split(order, self.steps_per_epoch):
            check_cancelled()
            self._find_gradient(X[rows], Y[rows])
            self._update()

    def _find_gradient(self, X: Matrix, Y: Array) -> None:
        first, hidden_bias, second, bias = self.layers
        values = stored_values(X)
        values *= self.rng.random(values.shape, np.float32) > self.input_dropout
        values *= _INPUT_GAIN / (1 - self.input_dropout)
        hidden = X @ first
        hidden += hidden_bias
        gates = self.masks[self.rng.integers(_MASKS, size=len(Y))]
        gates *= hidden > 0
        hidden *= gates

        # The logistic function by way of tanh, which cannot overflow.
        errors = hidden @ second
        errors += bias
        errors *= 0.5
        np.tanh(errors, out=errors)
        errors *= 0.5
        errors += 0.5
        errors -= Y
        back = errors @ second.T
        back *= gates
        self.gradients[0][:] = X.T @ back
        back.sum(axis=0, out=self.gradients[1])
        np.matmul(hidden.T, errors, out=self.gradients[2])
        errors.sum(axis=0, out=self.gradients[3])

    def _update(self) -> None:
        self.steps += 1
        rate = _RATE * math.sqrt((1 - _SQUARES_DECAY**self.steps) / (1 - _SQUARES_DECAY))
        averages = self.steps % _STEPS_BETWEEN_AVERAGES == 0
        window = min(_AVERAGED_EPOCHS * self.steps_per_epoch, self.steps / 4)
        share = min(_STEPS_BETWEEN_AVERAGES / window, 1)
        if averages:
            for matrix in self.layers[::2]:
                matrix *= 1 - _STEPS_BETWEEN_AVERAGES * _RATE * _WEIGHT_DECAY
        # A stretch at a time, so that the several passes find it in the processor's cache.
        for start in range(0, len(self.weights), 2**15):
            stretch = slice(start, start + 2**15)
            weights, gradient, squares = self.weights[stretch], self.gradient[stretch], self.squares[stretch]
            scratch = np.square(gradient)
            scratch += 1e-12
            squares *= _SQUARES_DECAY
            squares += scratch
            gradient /= np.sqrt(squares, out=scratch)
            gradient *= rate
            weights -= gradient
            if averages:
                np.subtract(weights, self.average[stretch], out=scratch)
                scratch *= share
                self.average[stretch] += scratch


def _log_loss(logits: Array, Y: Array) -> float:
    losses = np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0) - Y * logits
    return float(losses.sum(dtype=np.float64))
