"""The scikit-learn side of every neural learner: parameters, presets, validation rows and the device."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import torch

from mldata._support.checks import check_count, check_number
from mldata._support.matrices import Array, Matrix
from mldata._support.names import choose
from mldata.errors import InputError
from mldata.learners.base import ProbabilityLearner, StopsEarly, hold_out
from mldata.learners.neural.network import Network, Settings
from mldata.learners.neural.randomness import Randomness
from mldata.learners.neural.rows import Rows, feature_scales
from mldata.learners.neural.trainer import train
from mldata.learners.neural.validation import MONITORS, TUNED, least_error_cut
from mldata.learners.seeds import random_generator

Check = Callable[[str, Any], Any]

COUNT: Check = check_count
COUNT_OR_ZERO: Check = partial(check_count, least=0)
POSITIVE: Check = partial(check_number, above=0)
WEIGHT: Check = partial(check_number, least=0)
SHARE: Check = partial(check_number, above=0, most=1)
PART: Check = partial(check_number, least=0, most=0.99)


def one_of(*choices: str) -> Check:
    return lambda name, value: choose(value, choices, name)


def optional(check: Check) -> Check:
    return lambda name, value: None if value is None else check(name, value)


def presets_from_table(columns: str, rows: dict[str, tuple[Any, ...]]) -> dict[str, dict[str, Any]]:
    return {dataset: dict(zip(columns.split(), row, strict=True)) for dataset, row in rows.items()}


def _threshold(name: str, value: Any) -> float | str:
    return (
        one_of(TUNED)(name, value) if isinstance(value, str) else check_number(name, value, least=0, most=1)
    )


_COMMON_CHECKS: dict[str, Check] = {
    "epochs": COUNT,
    "learning_rate": POSITIVE,
    "batch_size": COUNT,
    "weight_decay": WEIGHT,
    "patience": COUNT,
    "monitor": one_of(*MONITORS),
    "threshold": _threshold,
    "validation_fraction": PART,
}


def _usable_device(name: Any) -> torch.device:
    try:
        return torch.empty(0, device=torch.device(name)).device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        reason = str(error).splitlines()[0].split(". ")[0].rstrip(".")
        raise InputError(f'torch cannot use device {name!r}: {reason}. Pass device="cpu".') from error


# The dataclass writes the flat keyword-only __init__ from which scikit-learn reads the parameters.
@dataclass(kw_only=True, eq=False, repr=False)
class NeuralLearner(StopsEarly, ProbabilityLearner):
    """The parameters that all neural learners share. None means the preset's value, else the default.

    Parameters
    ----------
    preset : a key of ``presets``, the settings for one dataset.
    epochs, learning_rate, batch_size, weight_decay : of the optimiser.
    patience : stop after this many epochs without a better one.
    monitor : what picks the epoch: "average_precision", or "f1" for micro-F1 + macro-F1.
    threshold : ``predict`` gives the labels whose probability is above it. "tuned" takes the one with
        the least Hamming loss on the validation rows, or on the training rows if there are none.
    validation_fraction : the share of rows held out if ``fit`` gets no ``validation``. With 0, all rows
        are trained on and the last epoch is kept.
    device : a torch device, such as "cuda".
    progress : whether to show a bar. None shows it on a terminal or in a notebook.

    Attributes
    ----------
    network_ : the torch module.
    feature_scales_ : each feature's divisor: its largest magnitude in training, and at least 1.
    threshold_ : the one that ``predict`` uses.
    best_epoch_ : the epoch that was kept, counting from 1.
    loss_curve_, validation_scores_ : the training loss and the monitor after each epoch that ran.
    """

    preset: str | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    weight_decay: float | None = None
    patience: int | None = None
    monitor: str | None = None
    threshold: float | str | None = None
    validation_fraction: float = 0.1
    device: str = "cpu"
    progress: bool | None = None
    random_state: Any = 0

    defaults: ClassVar = {"batch_size": 128, "monitor": "average_precision", "threshold": 0.5}
    _network_class: ClassVar[type[Network]]
    _checks: ClassVar[dict[str, Check]]

    def _settings(self) -> Settings:
        checks = _COMMON_CHECKS | self._checks
        checked = {name: check(name, self._setting(name)) for name, check in checks.items()}
        return Settings(**checked, progress=self.progress)

    def _fit_watching(self, X: Matrix, Y: Array, validation: tuple[Matrix, Array] | None) -> None:
        settings, device = self._settings(), _usable_device(self.device)
        random = Randomness(random_generator(self.random_state), device)
        if validation is None and settings.validation_fraction:
            kept, held = hold_out(len(Y), settings.validation_fraction, random.generator)
            X, Y, validation = X[kept], Y[kept], (X[held], Y[held])
        self.feature_scales_ = feature_scales(X)
        rows = Rows(X, self.feature_scales_, device)
        watched = validation and (Rows(validation[0], self.feature_scales_, device), validation[1])
        network = self._network_class(rows, Y, settings, random).to(device, torch.float32)
        history = train(network, rows, Y, watched, random, self.title or type(self).__name__)
        self.network_, self.best_epoch_ = network, history.best_epoch
        self.loss_curve_, self.validation_scores_ = history.losses, history.validation_scores
        self.threshold_: float = settings.threshold
        if settings.threshold == TUNED:
            scored, truth = watched or (rows, Y)
            self.threshold_ = least_error_cut(truth, network.probabilities(scored))

    def _scores(self, X: Matrix) -> Array:
        return self.network_.probabilities(
            Rows(X, self.feature_scales_, next(self.network_.parameters()).device)
        )

    def _predict(self, X: Matrix) -> Array:
        return self._scores(X) > self.threshold_
