"""NumPy archives: named arrays, one sparse matrix, or what `write` stored. No pickle is read."""

import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mldata._support import sparse
from mldata._support.matrices import Array, Matrix, csr_parts, to_csr, unknown_as_nan
from mldata.conversion import MANIFEST_KEY, manifest
from mldata.dataset import Dataset
from mldata.errors import FormatError
from mldata.formats import limits, stored
from mldata.formats.arrays import check_sparse_shape, checked_sparse, label_codes, matrix_frame
from mldata.formats.assemble import stack, to_dataset
from mldata.formats.binary import damage_reported, open_seekable
from mldata.formats.options import ReadOptions
from mldata.formats.variables import Names, find_dataset

_CSR_PARTS = ("data", "indices", "indptr")


def read_npz(paths: list[Path], options: ReadOptions, *, features: Names = None) -> Dataset:
    parts = []
    for path in paths:
        arrays = _load(path)
        if MANIFEST_KEY in arrays:
            parts.append(stored.with_options(_restore(arrays, path), options, path))
        elif {"format", "shape", "data"} <= arrays.keys():
            with damage_reported(path, "a sparse matrix as scipy.sparse.save_npz writes it"):
                matrix = _saved_by_scipy(arrays, path)
            parts.append(to_dataset([matrix_frame(matrix, options, path)], options))
        else:
            parts.append(find_dataset(arrays, path, features=features, labels=options.labels))
    return stack(parts, paths)


def _load(path: Path) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    with (
        open_seekable(path) as stream,
        damage_reported(path, "an .npz archive"),
        zipfile.ZipFile(stream) as archive,
    ):
        limits.check_inflated(path, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with archive.open(member) as content:
                try:
                    array = np.lib.format.read_array(content, allow_pickle=False)
                except ValueError as error:
                    if "allow_pickle" not in str(error):
                        raise
                    arrays[member.filename.removesuffix(".npy")] = "pickled, so not read"
                    continue
            is_names = array.dtype.kind == "U" and array.ndim == 1
            arrays[member.filename.removesuffix(".npy")] = array.tolist() if is_names else array
    return arrays


def _saved_by_scipy(arrays: dict[str, Any], path: Path, prefix: str = "") -> Any:
    layout = arrays["format"].astype(str).item()
    if layout == "coo":
        shape = arrays["shape"].tolist()
        check_sparse_shape(shape, path)
        return sparse.coo_array((arrays["data"].astype(np.float64), (arrays["row"], arrays["col"])), shape)
    if layout not in ("csr", "csc"):
        raise FormatError(f"the matrix is stored as {layout}. Save it after .tocsr().", path)
    values, indices, offsets = (arrays[prefix + part] for part in _CSR_PARTS)
    return checked_sparse(layout, (values, indices, offsets), arrays[f"{prefix}shape"].tolist(), path)


def _restore(arrays: dict[str, Any], path: Path) -> Dataset:
    with stored.checked(path):
        facts = stored.read_manifest(arrays[MANIFEST_KEY].tobytes(), path)
        cells = _saved_by_scipy(arrays, path).astype(np.float64, copy=False)
        Y = label_codes(_saved_by_scipy(arrays, path, "Y_"), "Y", facts["label_names"], path)
        X = cells if facts["sparse"] else _dense(cells, path)
        return stored.from_manifest(X, Y, facts | {"weights": arrays.get("weights")})


def _dense(cells: Any, path: Path) -> Array:
    """`toarray` adds each cell to zero, which would turn -0.0 into 0.0."""
    limits.check_inflated(path, 8 * cells.shape[0] * cells.shape[1])
    matrix: Array = cells.toarray()
    zeros = np.flatnonzero(cells.data == 0)
    matrix[np.searchsorted(cells.indptr, zeros, "right") - 1, cells.indices[zeros]] = cells.data[zeros]
    return matrix


def write_npz(dataset: Dataset, stream: BinaryIO) -> None:
    """`scipy.sparse.load_npz` gives X. Y's parts have the same names after ``Y_``."""
    is_sparse = not isinstance(dataset.X, np.ndarray)
    about = manifest(dataset, sparse=is_sparse, texts=dataset.texts, ids=dataset.ids)
    arrays: dict[str, Any] = {
        "format": b"csr",
        "_is_array": True,
        MANIFEST_KEY: np.frombuffer(about, np.uint8),
    }
    for prefix, matrix in (("", dataset.X), ("Y_", unknown_as_nan(dataset.Y, np.float32))):
        arrays |= {prefix + name: part for name, part in zip(_CSR_PARTS, _stored_parts(matrix), strict=True)}
        arrays[f"{prefix}shape"] = matrix.shape
    if dataset.weights is not None:
        arrays["weights"] = dataset.weights
    np.savez(stream, **arrays)


def _stored_parts(matrix: Matrix) -> tuple[Array, Array, Array]:
    if not isinstance(matrix, np.ndarray):
        csr = to_csr(matrix)
        return csr.data, csr.indices, csr.indptr
    return csr_parts(matrix, (matrix != 0) | np.signbit(matrix))
