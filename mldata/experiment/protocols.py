"""Which rows a learner trains on, is stopped by and is tested on."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mldata._support import fingerprints
from mldata._support.atomic import StrPath
from mldata._support.checks import check_count
from mldata._support.matrices import Array
from mldata._support.names import choose
from mldata.dataset import Dataset
from mldata.errors import InputError
from mldata.model_selection.folds import Folds, load_folds, make_folds

PROTOCOLS = ("kfold", "published", "dela")


@dataclass(frozen=True, eq=False)
class Split:
    """Row indices, in the order in which the learner sees them."""

    train: Array
    test: Array
    validation: Array | None = None

    @cached_property
    def fingerprint(self) -> str:
        parts = [rows for rows in (self.train, self.test, self.validation) if rows is not None]
        return fingerprints.of_values(*(rows[None] for rows in parts))


def split_rows(
    dataset: Dataset,
    protocol: str,
    *,
    folds: int | Folds | StrPath = 10,
    repeats: int = 1,
    random_state: int = 0,
    groups: Any = None,
) -> list[Split]:
    protocol = choose(protocol, PROTOCOLS, "protocol")
    ready_made = isinstance(folds, Folds | str | os.PathLike)
    if (protocol != "kfold" or ready_made) and (repeats != 1 or groups is not None):
        raise InputError("repeats and groups apply only where the kfold protocol makes the folds.")
    if protocol != "kfold" and (ready_made or (protocol == "published" and folds != 10)):
        raise InputError(f"The {protocol} protocol has its own partition. Leave folds out, or use kfold.")
    if protocol == "published":
        return [_published(dataset)]
    if protocol == "dela":
        return _dela(dataset, check_count("folds", folds, least=2), random_state)
    if isinstance(folds, str | os.PathLike):
        folds = load_folds(folds, dataset)
    elif not isinstance(folds, Folds):
        k = check_count("folds", folds, least=2)
        folds = make_folds(dataset, k, repeats=repeats, random_state=random_state, groups=groups)
    return [Split(train, test) for train, test in folds.split(dataset.Y)]


def _published(dataset: Dataset) -> Split:
    if not {"train", "test"} <= dataset.splits.keys():
        raise InputError(
            f"{dataset.name or 'The dataset'} has no train and test split. Use the kfold protocol."
        )
    train, test = dataset.splits["train"], dataset.splits["test"]
    if not len(train) or not len(test) or np.intersect1d(train, test).size:
        raise InputError(f"The train and test splits of {dataset.name} must each have rows, and share none.")
    return Split(train, test)


def _dela(dataset: Dataset, k: int, seed: int) -> list[Split]:
    if len(dataset) - -(-len(dataset) // k) < k:
        raise InputError(f"{len(dataset):,} rows are too few for a validation part and {k} folds.")
    if seed >= 2**32:
        raise InputError(f"The dela protocol needs a seed below 2**32, not {seed}.")
    # The published training rows, the published test rows, and then any others.
    listed = [dataset.splits[name] for name in ("train", "test") if name in dataset.splits]
    rows = np.concatenate([*listed, np.arange(len(dataset))])
    rows = rows[np.sort(np.unique(rows, return_index=True)[1])]
    rest, validation = _shuffled_folds(rows, k, seed)[0]
    return [Split(train, test, validation) for train, test in _shuffled_folds(rest, k, seed)]


def _shuffled_folds(rows: Array, k: int, seed: int) -> list[tuple[Array, Array]]:
    """The folds of scikit-learn's ``KFold(k, shuffle=True, random_state=seed)``, on a frozen generator."""
    chosen = np.array_split(np.random.RandomState(seed).permutation(len(rows)), k)
    return [(np.delete(rows, positions), rows[np.sort(positions)]) for positions in chosen]
