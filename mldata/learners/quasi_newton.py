"""What the solvers of binary and of multinomial logistic regression share: L-BFGS in float32."""

import warnings
from collections import deque
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mldata._support.columnwise import nonzero_counts
from mldata._support.matrices import Array, Matrix, row_blocks, to_csr
from mldata.learners.distances import DENSE_SHARE

MAX_STEPS = 2000
MAX_SHRINKS = 20
_MEMORY = 6
# A problem is solved when its recent steps have lowered its objective, plus 1, by less than this share.
_TOLERANCE = 2e-6
# The full diagonal of the Hessian preconditions text badly, as it spreads the eigenvalues of rare words.
_DIAGONAL_SHARE = 0.03
STEPS_PER_DIAGONAL = 8


class Design:
    """X in float32, centred where that is free and with large columns scaled down, to keep its precision."""

    def __init__(self, X: Matrix) -> None:
        rows, width = X.shape
        self.matrix: Any
        counts = nonzero_counts(X)
        if counts.sum() > DENSE_SHARE * rows * width:
            self.offsets = np.asarray(X.sum(axis=0)) / rows
            blocks = list(row_blocks(rows, width, 2**17))
            squares = sum(np.square(X[block] - self.offsets).sum(axis=0) for block in blocks)
            self.scales = np.sqrt(np.maximum(squares / rows, 1))
            self.matrix = np.empty((rows, width), np.float32)
            for block in blocks:
                self.matrix[block] = (X[block] - self.offsets) / self.scales
        else:
            self.matrix = to_csr(X)
            where, values = self.matrix.indices, self.matrix.data
            self.offsets = np.bincount(where, values, width) * (counts == rows) / rows
            values = values - self.offsets[where]
            squares = np.bincount(where, values**2, width)
            self.scales = np.sqrt(np.maximum(squares / rows, 1))
            self.matrix.data = (values / self.scales[where]).astype(np.float32)
        self.transposed, self.transposed_squares = self.matrix.T, (self.matrix * self.matrix).T


def new_history() -> deque[list[Array]]:
    """An entry is a step, its change of gradient and a weight."""
    return deque(maxlen=_MEMORY)


def damped(diagonal: Array, ridge: Array) -> Array:
    """What the preconditioner divides by."""
    return ridge + _DIAGONAL_SHARE * diagonal + 1e-20


def next_direction(
    descent: Array, step: Array, turn: Array, history: deque[list[Array]], preconditioner: Array
) -> Array:
    """Add the last step and its change of gradient to ``history``, and do L-BFGS's two-loop recursion."""
    bend = dots(step, turn)
    history.append([step, turn, ratio(np.ones_like(bend), bend)])
    direction, shares = descent.copy(), []
    for step, turn, weight in reversed(history):
        shares.append(weight * dots(step, direction))
        direction -= shares[-1] * turn
    _, turn, weight = history[-1]
    scale = weight * dots(turn * preconditioner, turn)
    direction *= preconditioner
    direction /= np.where(scale > 0, scale, 1)
    for step, turn, weight in history:
        direction += (shares.pop() - weight * dots(turn, direction)) * step
    return direction


def settle(progress: Any, fall: Any, objective: Any) -> tuple[Any, Any]:
    """The recent progress after a step that lowered the objective by ``fall``, and whether to stop."""
    progress = np.maximum(fall, 0.3 * progress)
    return progress, progress <= _TOLERANCE * (objective + 1)


def sums(cells: Array) -> Array:
    return np.asarray(np.ones(len(cells), np.float32) @ cells)


def dots(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", first, second))


def ratio(above: Array, below: Array) -> Array:
    return np.asarray(np.divide(above, below, out=np.zeros_like(above), where=below > 1e-30))


def warn_of_no_convergence() -> None:
    warnings.warn(
        "Logistic regression did not converge. Scale X or lower C.", ConvergenceWarning, stacklevel=3
    )
