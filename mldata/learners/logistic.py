"""Logistic regression for many labels at once.

Each label has its own objective, C x (sum of log losses) + |w|^2 / 2 with a free intercept, as in
scikit-learn. The labels take their L-BFGS steps together, so every product with X is a matrix product. The
best intercept for any step is known to second order, which takes it out of the search.
"""

from functools import partial

import numpy as np

from mldata._support.matrices import Array, Matrix
from mldata.learners.parallel import check_cancelled, map_threads
from mldata.learners.quasi_newton import (
    MAX_SHRINKS,
    MAX_STEPS,
    STEPS_PER_DIAGONAL,
    Design,
    damped,
    dots,
    new_history,
    next_direction,
    ratio,
    settle,
    sums,
    warn_of_no_convergence,
)

_BATCH_CELLS = 2**19


def fit_logistic(
    X: Matrix,
    Y: Array,
    *,
    C: float = 1.0,
    rows: Array | None = None,
    columns: Array | None = None,
    n_jobs: int | None = None,
) -> tuple[Array, Array]:
    """Return the weights (features x labels) and the intercepts. Every label needs both classes.

    ``rows`` (rows x labels) and ``columns`` (features x labels) are masks of what each label may use.

    >>> weights, intercepts = fit_logistic(np.array([[-1.0], [1.0]]), np.array([[0, 1], [1, 0]]))
    >>> weights.round(2).tolist()
    [[0.67, -0.67]]
    """
    design = Design(X)
    width = int(np.clip(_BATCH_CELLS // max(X.shape), 16, 64))
    # Labels of like frequency need like numbers of steps.
    by_frequency = np.argsort(Y.sum(axis=0), kind="stable")
    weights, intercepts = np.empty((X.shape[1], Y.shape[1])), np.empty(Y.shape[1])

    def solve(batch: Array) -> None:
        chosen = [None if mask is None else mask.take(batch, axis=1) for mask in (rows, columns)]
        weights[:, batch], intercepts[batch] = _minimise(design, Y.take(batch, axis=1), 1 / C, *chosen)

    map_threads(solve, np.array_split(by_frequency, -(-Y.shape[1] // width)), n_jobs)
    weights /= design.scales[:, None]
    return weights, intercepts - design.offsets @ weights


def _minimise(
    design: Design, Y: Array, penalty: float, rows: Array | None, columns: Array | None
) -> tuple[Array, Array]:
    """Solve one batch of labels. Each array has a column for each label that is still going."""
    used = np.ones(Y.shape, bool) if rows is None else rows
    positives, counts = (Y * used).sum(axis=0), used.sum(axis=0)
    intercepts = np.log(positives / (counts - positives))
    weights = np.zeros((design.matrix.shape[1], Y.shape[1]))
    ridge = (penalty / design.scales**2).astype(np.float32)[:, None]
    visible = np.ones((1, Y.shape[1]), bool) if columns is None else columns

    # An unused row has sign 0 and a margin so safe that it has no loss or curvature.
    signs = ((2 * Y - 1) * used).astype(np.float32)
    margins = np.where(used, signs * intercepts.astype(np.float32), np.float32(100))
    losses, wrong = _loss(margins)
    objective = losses.sum(axis=0, dtype=np.float64)
    active, W, progress = np.arange(Y.shape[1]), weights.astype(np.float32), np.zeros(Y.shape[1])
    history = new_history()
    step, previous = np.zeros_like(W), np.zeros_like(W)

    for count in range(MAX_STEPS):
        check_cancelled()
        curvature = wrong * (1 - wrong)
        residuals = wrong * signs
        total = sums(curvature) + 1e-20
        shift = sums(residuals) / total
        residuals -= curvature * shift
        descent = design.transposed @ residuals - ridge * W
        if count % STEPS_PER_DIAGONAL == 0:
            diagonal = design.transposed_squares @ curvature
            preconditioner = visible / damped(diagonal, ridge)
        previous -= descent
        step, previous = next_direction(descent, step, previous, history, preconditioner), descent

        # The length of the step comes from the exact quadratic model along it.
        change = design.matrix @ step
        drift = dots(curvature, change) / total
        change -= drift
        slope, ridged = dots(descent, step), ridge * step
        length = ratio(slope, dots(curvature * change, change) + dots(ridged, step))
        step *= length
        ridged *= length
        change *= length
        change += shift
        change *= signs
        size, losses, wrong, fall = _backtrack(margins, change, losses, dots(ridged, W), dots(ridged, step))
        step *= size
        W += step
        intercepts[active] += size * (shift - length * drift)
        objective -= fall

        progress, done = settle(progress, fall, objective)
        # Dropping columns copies every array, so it waits until that pays.
        if 4 * done.sum() >= len(done):
            weights[:, active] = W
            if done.all():
                return weights, intercepts
            keep = partial(np.compress, ~done, axis=-1)
            active, objective, progress = map(keep, (active, objective, progress))
            margins, losses, wrong, signs = map(keep, (margins, losses, wrong, signs))
            W, step, previous = map(keep, (W, step, previous))
            preconditioner, visible = keep(preconditioner), keep(visible)
            for entry in history:
                entry[:] = map(keep, entry)

    weights[:, active] = W
    warn_of_no_convergence()
    return weights, intercepts


def _backtrack(
    margins: Array, change: Array, losses: Array, linear: Array, quadratic: Array
) -> tuple[Array, Array, Array, Array]:
    """Move ``margins`` by as much of ``change`` as lowers the objective.

    The penalty rises by ``linear`` x size + ``quadratic`` x size^2 / 2. Return the size, what `_loss` gives
    there, and the fall of the objective, which is summed from differences to keep its precision.
    """
    size = np.ones_like(linear)
    new_losses, wrong = _loss(margins + change)
    fall = sums(losses - new_losses) - linear - quadratic / 2
    for attempt in range(1, MAX_SHRINKS + 1):
        failed = np.flatnonzero(fall < 0)
        if not len(failed):
            break
        size[failed] = tried = 0.4**attempt * (attempt < MAX_SHRINKS)
        tried_losses, wrong[:, failed] = _loss(margins[:, failed] + tried * change[:, failed])
        new_losses[:, failed] = tried_losses
        rise = tried * linear[failed] + tried**2 * quadratic[failed] / 2
        fall[failed] = sums(losses[:, failed] - tried_losses) - rise
    change *= size
    margins += change
    return size, new_losses, wrong, fall


def _loss(margins: Array) -> tuple[Array, Array]:
    """Each cell's log loss, and its probability of the wrong class."""
    odds = np.clip(margins, -30, 30)
    np.exp(np.negative(odds, out=odds), out=odds)
    losses = np.log1p(odds)
    if margins.min() < -30:
        np.maximum(losses, -margins, out=losses)
    odds /= odds + 1
    return losses, odds
