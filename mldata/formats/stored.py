"""Reading back the Parquet, .npz and .mat files that `write` stored, which say what they hold."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from mldata._support import sparse
from mldata._support.matrices import Matrix
from mldata.conversion import FORMAT_VERSION
from mldata.dataset import Dataset
from mldata.errors import FormatError, InputError, LimitError, MLDataError
from mldata.formats import limits
from mldata.formats.label_choice import choose_labels
from mldata.formats.options import Labels, ReadOptions


@contextmanager
def checked(path: Path | None) -> Iterator[None]:
    """Report parts that do not fit together, as after an edit by another program."""
    try:
        yield
    except (FormatError, LimitError, MemoryError):
        raise
    except Exception as error:  # Arrow and numpy have many types for a part of the wrong kind.
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise FormatError(
            f"it was changed or damaged after mldata wrote it ({cause}). Write it again.", path
        ) from error


def check_version(version: float, path: Path | None) -> None:
    if version != FORMAT_VERSION:
        raise FormatError(
            f"it has format version {version:g}, and this release reads {FORMAT_VERSION}. Upgrade mldata.",
            path,
        )


def read_manifest(text: bytes, path: Path | None) -> dict[str, Any]:
    """Undo `conversion.manifest`."""
    facts: dict[str, Any] = json.loads(text)
    check_version(facts["version"], path)
    runs = [run for split in facts["splits"].values() for run in split]
    limits.check_inflated(path, 8 * sum(abs(stop - start) for start, stop in runs))
    facts["splits"] = {
        name: np.concatenate([np.empty(0, np.intp), *(np.arange(*run) for run in split)])
        for name, split in facts["splits"].items()
    }
    return facts


def dataset(X: Matrix, Y: Matrix, feature_names: Any, label_names: Any, **facts: Any) -> Dataset:
    """Check that the parts fit together. Y is already decoded, so its -1 is never a ±1 coding."""
    zeros = (
        np.zeros(Y.shape, np.int32)
        if isinstance(Y, np.ndarray)
        else sparse.csr_array(Y.shape, dtype=np.int32)
    )
    checked = Dataset(X, zeros, feature_names, label_names, **facts)
    checked.Y = Y
    return checked


def from_manifest(X: Matrix, Y: Matrix, facts: dict[str, Any]) -> Dataset:
    extras = {name: facts.get(name) for name in ("splits", "hierarchy", "texts", "ids", "weights")}
    return dataset(X, Y, facts["feature_names"], facts["label_names"], **extras)


def has_labels(restored: Dataset, labels: Labels | None) -> bool:
    """``labels=`` may repeat what a file says, so that one call serves files of several formats."""
    count = len(restored.label_names)
    if labels is None or isinstance(labels, int):
        return labels in (None, count, -count)
    with suppress(MLDataError):
        return len(choose_labels(restored.label_names, labels, None)[0]) == count
    return False


def with_options(restored: Dataset, options: ReadOptions, path: Path) -> Dataset:
    if options.labels != "Y" and not has_labels(restored, options.labels):
        raise InputError(
            f"{path} names its own {len(restored.label_names):,} labels. Leave out labels= (--labels)."
        )
    return restored
