"""The cache's file for a decoded dataset: a JSON header, raw arrays, and a CRC-32 of both.

Reading it takes one pass, and imports only numpy and, for sparse data, scipy.
"""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from mldata._support import sparse
from mldata._support.atomic import atomic_path
from mldata._support.matrices import Array, Matrix, dense_block, to_csr
from mldata.dataset import Dataset

_PLAIN_ATTRIBUTES = ("feature_names", "label_names", "texts", "ids", "hierarchy")
_LENGTH_BYTES = 8
_CRC_BYTES = 4


def _narrowed(array: Array) -> Array:
    """The array in one or two bytes a cell where that keeps every bit, so that there is less to read."""
    for narrow in (np.int8, np.uint16):
        with np.errstate(invalid="ignore"):
            candidate = array.astype(narrow)
        if np.array_equal(candidate, array) and np.array_equal(np.signbit(candidate), np.signbit(array)):
            return candidate
    return array


def _parts(name: str, matrix: Matrix) -> dict[str, Array]:
    if isinstance(matrix, np.ndarray):
        return {name: matrix}
    return {f"{name}.{part}": getattr(matrix, part) for part in ("data", "indices", "indptr")}


def _matrix(name: str, arrays: dict[str, Array], shape: list[int]) -> Matrix:
    if name in arrays:
        return arrays[name]
    parts = arrays[f"{name}.data"], arrays[f"{name}.indices"], arrays[f"{name}.indptr"]
    return sparse.csr_array(parts, shape=(shape[0], shape[1]))


def save(dataset: Dataset, path: Path) -> None:
    # A byte for each label is little beside a dense X, and saves such a dataset the import of scipy.
    is_dense = isinstance(dataset.X, np.ndarray) and dataset.Y.shape[1] <= dataset.X.shape[1]
    arrays = _parts("X", dataset.X) | _parts("Y", dense_block(dataset.Y) if is_dense else to_csr(dataset.Y))
    arrays |= {f"split.{name}": rows for name, rows in dataset.splits.items()}
    if dataset.weights is not None:
        arrays["weights"] = dataset.weights
    stored = {name: np.ascontiguousarray(_narrowed(array)) for name, array in arrays.items()}
    header = {
        "file": path.name,
        "shapes": {"X": dataset.X.shape, "Y": dataset.Y.shape},
        "arrays": [[name, a.shape, stored[name].dtype.str, a.dtype.name] for name, a in arrays.items()],
        "splits": list(dataset.splits),
        "attributes": {name: getattr(dataset, name) for name in _PLAIN_ATTRIBUTES},
        "fingerprint": dataset._declared_fingerprint(),
    }
    text = json.dumps(header).encode()
    chunks: list[Any] = [len(text).to_bytes(_LENGTH_BYTES, "little"), text]
    with atomic_path(path) as partial, partial.open("wb") as file:
        checksum = 0
        for chunk in chunks + [array.reshape(-1).view(np.uint8) for array in stored.values()]:
            file.write(chunk)
            checksum = zlib.crc32(chunk, checksum)
        file.write(checksum.to_bytes(_CRC_BYTES, "little"))


def restore(path: Path) -> Dataset | None:
    """The dataset, or None if the file is absent or damaged."""
    try:
        content = memoryview(path.read_bytes())
    except OSError:
        return None
    body, checksum = content[:-_CRC_BYTES], int.from_bytes(content[-_CRC_BYTES:], "little")
    # Zeros have a CRC too, so a file that was blanked is caught by its header's length.
    length = int.from_bytes(body[:_LENGTH_BYTES], "little")
    if not length or zlib.crc32(body) != checksum:
        return None
    offset = _LENGTH_BYTES + length
    header = json.loads(bytes(body[_LENGTH_BYTES:offset]))
    if header["file"] != path.name:
        return None
    arrays = {}
    for name, shape, stored_type, true_type in header["arrays"]:
        stored = np.ndarray(shape, stored_type, body, offset)
        arrays[name] = stored.astype(true_type)
        offset += stored.nbytes
    dataset = Dataset._from_decoded(
        _matrix("X", arrays, header["shapes"]["X"]),
        _matrix("Y", arrays, header["shapes"]["Y"]),
        splits={name: arrays[f"split.{name}"] for name in header["splits"]},
        weights=arrays.get("weights"),
        **header["attributes"],
    )
    if header["fingerprint"]:
        dataset._declare_fingerprint(header["fingerprint"])
    return dataset
