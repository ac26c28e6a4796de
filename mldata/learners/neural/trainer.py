"""The training loop of every neural learner, and its choice of an epoch."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning

from mldata._support.allocator import keep_freed_memory
from mldata._support.matrices import Array
from mldata._support.progress import progress_bar
from mldata.errors import InputError
from mldata.learners.neural.network import Network
from mldata.learners.neural.randomness import Randomness
from mldata.learners.neural.rows import Rows
from mldata.learners.neural.validation import Merit, merit


@dataclass
class History:
    losses: list[float]
    validation_scores: list[float]
    best_epoch: int = 0


def train(
    network: Network,
    rows: Rows,
    Y: Array,
    validation: tuple[Rows, Array] | None,
    random: Randomness,
    title: str,
) -> History:
    """Leave ``network`` with the weights of its best epoch, or of its last if there is no ``validation``."""
    keep_freed_memory()
    settings, history = network.settings, History([], [])
    objective, optimisers = network.objective(rows, Y), network.optimisers()
    starts = range(0, rows.count, settings.batch_size)
    best: Merit | None = None
    best_state: dict[str, torch.Tensor] = {}

    def run_epoch(epoch: int) -> float:
        order, losses = random.generator.permutation(rows.count), []
        for step, start in enumerate(starts):
            batch = order[start : start + settings.batch_size]
            y = torch.from_numpy(Y[batch].astype(np.float32)).to(rows.device)
            loss = objective(rows[batch], y, random)
            loss.backward()  # type: ignore[no-untyped-call]
            for optimiser in optimisers:
                optimiser.step(settings.learning_rate * network.rate_factor(epoch + step / len(starts)))
            losses.append(loss.detach())
            advance(1 / len(starts))
        network.end_epoch(rows, Y)
        return float(torch.stack(losses).mean())

    with progress_bar(title, settings.epochs, show=settings.progress) as advance, torch.enable_grad():
        for epoch in range(1, settings.epochs + 1):
            loss = run_epoch(epoch - 1)
            scores = None if validation is None else network.probabilities(validation[0])
            if not math.isfinite(loss) or (scores is not None and np.isnan(scores).any()):
                _report_divergence(title, epoch, kept=history.best_epoch if best_state else None)
                break
            history.losses.append(loss)
            if validation is None or scores is None:
                history.best_epoch = epoch
                continue
            latest = merit(validation[1], scores, settings.monitor, settings.threshold)
            history.validation_scores.append(latest.score)
            if best is None or latest.beats(best):
                best, history.best_epoch = latest, epoch
                best_state = {name: value.clone() for name, value in network.state_dict().items()}
            elif epoch - history.best_epoch >= settings.patience:
                break
    if best_state:
        network.load_state_dict(best_state)
    return history


def _report_divergence(title: str, epoch: int, kept: int | None) -> None:
    problem = f"{title} diverged in epoch {epoch}: its loss or its scores are not finite."
    advice = "Lower learning_rate, and look for extreme values in the validation rows."
    if kept is None:
        raise InputError(f"{problem} {advice}")
    warnings.warn(f"{problem} Epoch {kept} is kept. {advice}", ConvergenceWarning, stacklevel=5)
