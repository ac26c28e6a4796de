"""A PNML-style learner: each label compares a row with its positive and its negative prototypes.

The structure is the paper's. The formulas and settings are recalled, and were not checked against it.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mldata._support.checks import check_flag
from mldata._support.matrices import Array
from mldata.learners.neural.blocks import row_blocks
from mldata.learners.neural.estimator import COUNT, SHARE, WEIGHT, NeuralLearner, one_of, optional
from mldata.learners.neural.layers import MLP, cross_entropy
from mldata.learners.neural.network import Network, Objective, Scorer, Settings
from mldata.learners.neural.products import Batch, product
from mldata.learners.neural.prototypes import Sides, find_prototypes, squared_distances
from mldata.learners.neural.randomness import Randomness
from mldata.learners.neural.rows import Rows


def label_correlations(Y: Array) -> Tensor:
    """Pearson's correlation of each pair of labels."""
    labels = torch.from_numpy(Y.astype(np.float32))
    unit = functional.normalize(labels.sub_(labels.mean(0)), dim=0)
    return (unit.T @ unit).fill_diagonal_(1)


def correlation_loss(positive_means: Tensor, correlations: Tensor) -> Tensor:
    """½ Σ (1 − c_jk) μ_jᵀμ_k."""
    return 0.5 * (product(1 - correlations, positive_means) * positive_means).sum()


def _shares(is_open: Tensor) -> Tensor:
    """Each prototype's weight in a mean over its side."""
    return is_open.float() / is_open.sum(1, keepdim=True)


def _by_label(of_sides: Tensor) -> Tensor:
    """From sides x prototypes x ... to labels x (positive, then negative, prototypes) x ..."""
    return torch.cat(of_sides.chunk(2), dim=1)


class PNMLNetwork(Network):
    correlations: Tensor
    log_odds: Tensor
    centres: Tensor
    is_open: Tensor

    def __init__(self, rows: Rows, Y: Array, settings: Settings, random: Randomness):
        super().__init__(rows, Y, settings, random)
        self.width = width = settings.embedding_width or (72 if self.features <= 200 else 128)
        self.most = settings.max_prototypes if settings.prototypes == "multiple" else 1
        # Each block reads every label's matrix, so prediction takes more rows at once than a cache holds.
        self.cells_per_row = max(self.cells_per_row, self.labels * width // 16)
        self.encoder = MLP([self.features, width], random, "glorot", slope=0.2, centre=rows.means())
        bound = math.sqrt(3 / width)
        self.metrics = nn.Parameter(random.uniform(-bound, bound, width, self.labels, width))
        self.log_variance = nn.Parameter(torch.tensor(math.log(0.1)))
        self.register_buffer("correlations", label_correlations(Y), persistent=False)
        frequencies = torch.from_numpy(Y.mean(axis=0) if settings.prior else np.full(self.labels, 0.5))
        self.register_buffer("log_odds", frequencies.logit(eps=0.5 / len(Y)).float(), persistent=False)
        self.register_buffer("centres", torch.zeros(2 * self.labels, self.most, width))
        self.register_buffer("is_open", torch.zeros(2 * self.labels, self.most, dtype=torch.bool))

    def prototypes(self, points: Tensor, members: Tensor) -> tuple[Tensor, Tensor]:
        return find_prototypes(
            points, members, self.most, self.log_variance.exp(), self.settings.concentration
        )

    def projected(self, centres: Tensor) -> Tensor:
        return _by_label(centres) @ self.metrics.transpose(0, 1)

    def logits(self, embeddings: Tensor, projected_centres: Tensor, is_open: Tensor) -> Tensor:
        """The log ratio of the two sides' mean exp(−‖U_k (e − μ)‖). One product gives every U_k e."""
        points = product(embeddings, self.metrics.flatten(1)).view(-1, self.labels, self.width)
        distances = (squared_distances(projected_centres, points.transpose(0, 1)) + 1e-6).sqrt()
        log_shares = _by_label(_shares(is_open).log())
        sides = (log_shares[:, :, None] - distances).reshape(self.labels, 2, self.most, -1).logsumexp(2)
        return (sides[:, 0] - sides[:, 1]).T + self.log_odds

    def forward(self, x: Batch) -> Tensor:
        return self.scorer()(x)

    def scorer(self) -> Scorer:
        projected = self.projected(self.centres)
        return lambda x: self.logits(self.encoder(x), projected, self.is_open)

    def loss_given(self, x: Batch, y: Tensor, support: Tensor, members: Tensor) -> Tensor:
        """The loss of a batch, with prototypes from the embeddings in ``support``."""
        centres, is_open = self.prototypes(support, members)
        risk = cross_entropy(self.logits(self.encoder(x), self.projected(centres), is_open), y) / len(y)
        means = (centres * _shares(is_open)[:, :, None]).sum(1)
        penalty: Tensor = self.settings.metric_weight * self.metrics.square().sum()
        tie: Tensor = self.settings.correlation_weight * correlation_loss(
            means[: self.labels], self.correlations
        )
        return risk + penalty + tie

    def objective(self, rows: Rows, Y: Array) -> Objective:
        sides = Sides(Y, self.settings.positive_rate, self.settings.negative_rate, self.settings.max_support)

        def loss(x: Batch, y: Tensor, random: Randomness) -> Tensor:
            drawn, used = sides.draw(random.generator)
            distinct, places = np.unique(drawn.ravel(), return_inverse=True)
            embeddings = self.encoder(rows[distinct]).index_select(0, torch.from_numpy(places).to(y.device))
            return self.loss_given(x, y, embeddings.unflatten(0, drawn.shape), torch.from_numpy(used).to(y))

        return loss

    @torch.no_grad()
    def end_epoch(self, rows: Rows, Y: Array) -> None:
        """Prediction uses the prototypes of all training rows."""
        points = torch.cat([self.encoder(rows[block]) for block in rows.blocks(self.width)])
        for block in row_blocks(self.labels, rows.count * self.most // 8 + 1, rows.device):
            positive = torch.from_numpy(Y[:, block].T.astype(np.float32, order="C")).to(points)
            for side, members in enumerate([positive, 1 - positive]):
                found = self.prototypes(points, members)
                self.centres.chunk(2)[side][block], self.is_open.chunk(2)[side][block] = found


@dataclass(kw_only=True, eq=False, repr=False)
class PNML(NeuralLearner):
    """A PNML-style prototypical network, after Yang, Han, Yu, Yang and Zhang (arXiv 1911.07203).

    The paper's text was not available. The structure follows its abstract; the distance, the threshold
    that opens a prototype and the loss are recalled formulas. Besides the parameters of `NeuralLearner`:

    Parameters
    ----------
    prototypes : "single" for one mean on each side of a label, or "multiple" for as many as the rows need.
    prior : whether to weight the sides by their frequencies. False gives the plain softmax of distances.
    max_prototypes : on each side, under "multiple".
    concentration : a larger one opens prototypes sooner.
    embedding_width : None gives 72 for up to 200 features, and 128 for more.
    metric_weight : of the squared norm of the labels' Mahalanobis matrices.
    correlation_weight : of the term that moves apart the positive prototypes of uncorrelated labels.
    positive_rate, negative_rate : the share of each side's rows that a step's prototypes come from.
    max_support : a limit on that number of rows, which keeps an epoch linear in the rows.

    >>> X, Y = [[0.0, 1.0], [1.0, 0.0]] * 10, [[1, 0, 1], [0, 1, 0]] * 10
    >>> PNML(prototypes="multiple", epochs=5).fit(X, Y).predict(X[:2]).tolist()
    [[1, 0, 1], [0, 1, 0]]
    """

    prototypes: str = "single"
    prior: bool = True
    max_prototypes: int = 4
    concentration: float = 0.1
    embedding_width: int | None = None
    metric_weight: float = 1e-5
    correlation_weight: float = 1e-5
    positive_rate: float = 1.0
    negative_rate: float = 0.5
    max_support: int = 64

    title: ClassVar = "PNML-style"
    defaults: ClassVar = NeuralLearner.defaults | {
        "epochs": 100,
        "patience": 25,
        "learning_rate": 1e-3,
        "weight_decay": 0.0,
    }
    _network_class = PNMLNetwork
    _checks: ClassVar = {
        "prototypes": one_of("single", "multiple"),
        "prior": check_flag,
        "max_prototypes": COUNT,
        "concentration": SHARE,
        "embedding_width": optional(COUNT),
        "metric_weight": WEIGHT,
        "correlation_weight": WEIGHT,
        "positive_rate": SHARE,
        "negative_rate": SHARE,
        "max_support": COUNT,
    }
