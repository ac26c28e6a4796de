"""Holding decoded values against what their spec says."""

from itertools import groupby
from typing import Any

import numpy as np

from mldata._support.matrices import SPARSE_BELOW, stored_values, to_csr, to_dense
from mldata.dataset import Dataset
from mldata.errors import FormatError, IntegrityError
from mldata.hub.spec import Spec

_SAMPLED_ROWS = 1000


def is_sparse(dataset: Dataset) -> bool:
    rows, features = dataset.X.shape
    return bool(np.count_nonzero(stored_values(dataset.X)) < SPARSE_BELOW * rows * features)


def attribute_count(dataset: Dataset) -> int:
    """The columns of the file other than labels, found by undoing the reader's coding."""
    count, start = int(dataset.X.shape[1]) + (dataset.ids is not None) + (dataset.texts is not None), 0
    for stem, run in groupby(name[: name.find("=") + 1] for name in dataset.feature_names):
        levels = len(list(run))
        if stem and levels > 2:
            # Words such as "t=5" are named like levels too, but one-hot columns add up to 1 in each row.
            sums = dataset.X[:_SAMPLED_ROWS, start : start + levels].sum(axis=1)
            count -= levels - 1 if np.all((sums == 1) | np.isnan(sums)) else 0
        start += levels
    return count


def measure(dataset: Dataset) -> dict[str, Any]:
    """The ``[values]`` table of a spec."""
    return {
        "rows": len(dataset),
        "features": dataset.X.shape[1],
        "labels": dataset.Y.shape[1],
        "cardinality": round(int(np.count_nonzero(stored_values(dataset.Y) == 1)) / max(len(dataset), 1), 4),
        "sparse": is_sparse(dataset),
        "fingerprint": dataset.fingerprint,
    }


def check(dataset: Dataset, spec: Spec) -> None:
    """Raise unless the default decoding has the spec's shape and, where they are pinned, its values."""
    card = spec.card
    facts: dict[str, tuple[object, object]] = {
        "rows": (card.rows, len(dataset)),
        "features": (card.features, dataset.X.shape[1]),
        "labels": (card.labels, dataset.Y.shape[1]),
    }
    if card.pinned:
        facts["fingerprint"] = (card.fingerprint, dataset.fingerprint)
    for name, size in card.splits.items():
        rows = dataset.splits.get(name)
        if name not in spec.ranges and (card.pinned or rows is None):
            facts[f"rows in {name}"] = (size, 0 if rows is None else len(rows))
    differences = [
        f"{fact}: expected {want}, found {got}" for fact, (want, got) in facts.items() if want != got
    ]
    if differences:
        raise IntegrityError(
            f"The files of {spec.name} have the right checksums, but decode to other values than {spec.path} "
            f"records ({'; '.join(differences)}). If the spec is yours, correct it; otherwise report this."
        )


def arrange(dataset: Dataset, spec: Spec) -> None:
    """Give a dataset the storage and the splits that its spec fixes, whichever source it came from."""
    sparse = is_sparse(dataset) if spec.card.sparse is None else spec.card.sparse
    dataset._hold_as(to_csr(dataset.X) if sparse else to_dense(dataset.X, "X"), to_csr(dataset.Y))
    dataset.splits = {
        name: np.arange(*spec.ranges[name]) if name in spec.ranges else dataset.splits[name]
        for name in spec.card.splits
    }
    if strangers := {*spec.parents, *spec.parents.values()} - set(dataset.label_names):
        raise FormatError(f"hierarchy names {min(strangers)!r}, which is not a label.", spec.path)
    if spec.parents:
        dataset.hierarchy = {label: spec.parents.get(label) for label in dataset.label_names}
