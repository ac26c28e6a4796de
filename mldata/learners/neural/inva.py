"""An INVA-style learner: each label's classifier is made invariant to the variation within its classes.

This is a reconstruction from one page and the abstract of the paper. The equations are not the authors'.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import functional

from mldata._support.checks import check_count
from mldata._support.matrices import Array
from mldata.errors import InputError
from mldata.learners.neural.estimator import COUNT, PART, WEIGHT, NeuralLearner, one_of, optional
from mldata.learners.neural.layers import MLP, Dense
from mldata.learners.neural.network import Network, Objective, Settings
from mldata.learners.neural.products import Batch, product
from mldata.learners.neural.randomness import Randomness
from mldata.learners.neural.rows import Rows


def _of_own_class(by_class: Tensor, y: Tensor) -> Tensor:
    return torch.lerp(by_class[0], by_class[1], y)


def class_variances(logits: Tensor, y: Tensor) -> Tensor:
    """Each label's variance among its negative rows and among its positive rows: 2 x labels.

    For logits zW this is wᵀΣw, with Σ the class's covariance of z. A class with fewer than two rows takes
    the variance of the other.
    """
    positives = y.sum(0)
    counts = torch.stack([len(y) - positives, positives])

    def class_means(values: Tensor) -> Tensor:
        positive = (values * y).sum(0)
        return torch.stack([values.sum(0) - positive, positive]) / counts.clamp(min=1)

    # Deviations from a mean have no gradient through that mean, as they add up to zero.
    squares = (logits - _of_own_class(class_means(logits.detach()), y)).square()
    variances = class_means(squares)
    return torch.where(counts >= 2, variances, variances.flip(0))


def risk_bound(margins: Tensor, variances: Tensor) -> Tensor:
    """Jensen's bound on the expected logistic loss of margins under Gaussian noise of these variances."""
    return functional.softplus(variances / 2 - margins)


def sampled_risk(margins: Tensor, variances: Tensor, noise: Tensor) -> Tensor:
    """The Monte Carlo estimate of that loss, from a stack of standard normal ``noise``.

    Perturbing z by N(0, Σ) perturbs the logit by N(0, wᵀΣw), so one number is drawn in place of a vector.
    """
    return functional.softplus((variances + 1e-12).sqrt() * noise - margins).mean(0)


class INVANetwork(Network):
    def __init__(self, rows: Rows, Y: Array, settings: Settings, random: Randomness):
        super().__init__(rows, Y, settings, random)
        self.encoder = MLP(
            [self.features, *settings.hidden],
            random,
            "kaiming",
            dropout=settings.dropout,
            centre=rows.means(),
        )
        self.output = Dense(settings.hidden[-1], self.labels, random, "torch")

    def forward(self, x: Batch) -> Tensor:
        return self.output.forward(self.encoder(x))

    def objective(self, rows: Rows, Y: Array) -> Objective:
        # The running estimate of every covariance: the latest rows' z, outside the gradient, and their y.
        window: list[Tensor] = []

        def loss(x: Batch, y: Tensor, random: Randomness) -> Tensor:
            settings = self.settings
            z = self.encoder(x, random=random)
            margins = (2 * y - 1) * self.output(z)
            if settings.ablation == "nn":
                return functional.softplus(-margins).sum() / len(y)
            latest = [z.detach(), y]
            joined = map(torch.cat, zip(latest, window, strict=True)) if window else latest
            window[:] = [part[: settings.window] for part in joined]
            variances = settings.strength * self._logit_variances(window[0], window[1], y)
            if settings.ablation == "sa":
                return sampled_risk(
                    margins, variances, random.normal(settings.samples, *y.shape)
                ).sum() / len(y)
            return risk_bound(margins, variances).sum() / len(y)

        return loss

    def _logit_variances(self, recent_z: Tensor, recent_y: Tensor, y: Tensor) -> Tensor:
        logits = product(recent_z, self.output.weight)
        if self.settings.ablation == "sn":
            return (logits - logits.detach().mean(0)).square().mean(0)
        return _of_own_class(class_variances(logits, recent_y), y)


def _widths(name: str, value: Any) -> tuple[int, ...]:
    widths = value if isinstance(value, tuple | list) else [value]
    if not widths:
        raise InputError(f"{name} needs at least one width, as in {name}=(512, 256).")
    return tuple(check_count(f"Each width in {name}", width) for width in widths)


@dataclass(kw_only=True, eq=False, repr=False)
class INVA(NeuralLearner):
    """An INVA-style learner, after Hang and Zhang (Journal of Software 37(2), 2026).

    The paper's equations were not available, so this is a reconstruction, and its settings are not the
    authors'. Label k's view of the shared features z is perturbed by N(0, strength × Σ), where Σ is the
    covariance of z within the row's class of k. Training minimises an upper bound on the expected loss.

    Besides the parameters of `NeuralLearner`:

    Parameters
    ----------
    ablation : None; "sn" for one covariance, of all rows, shared by the labels; "nn" for no noise; or "sa"
        to sample the noise in place of the bound.
    strength : of the noise.
    hidden : the widths of the layers that give z.
    dropout : after each of them.
    window : how many of the latest training rows the covariances are taken over.
    samples : the draws for each row and label under "sa".

    >>> X, Y = [[0.0, 1.0], [1.0, 0.0]] * 10, [[1, 0, 1], [0, 1, 0]] * 10
    >>> INVA(epochs=20).fit(X, Y).predict(X[:2]).tolist()
    [[1, 0, 1], [0, 1, 0]]
    """

    ablation: str | None = None
    strength: float | None = None
    hidden: tuple[int, ...] | int | None = None
    dropout: float | None = None
    window: int = 1024
    samples: int = 1

    title: ClassVar = "INVA-style"
    defaults: ClassVar = NeuralLearner.defaults | {
        "epochs": 200,
        "patience": 50,
        "learning_rate": 1e-3,
        "weight_decay": 1e-4,
        "strength": 0.1,
        "hidden": (512, 256),
        "dropout": 0.5,
    }
    _network_class = INVANetwork
    _checks: ClassVar = {
        "ablation": optional(one_of("sn", "nn", "sa")),
        "strength": WEIGHT,
        "hidden": _widths,
        "dropout": PART,
        "window": COUNT,
        "samples": COUNT,
    }
