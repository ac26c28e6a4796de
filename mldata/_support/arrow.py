"""Arrow arrays, built from buffers: ``pyarrow.array`` imports pandas, which takes longer than most jobs."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mldata._support.matrices import UNKNOWN, Array, has_unknown


def arrow_array(values: Array, validity: Any = None) -> Any:
    import pyarrow as pa

    buffers = [validity, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def arrow_columns(matrix: Array, *, labels: bool = False) -> list[Any]:
    """The columns of a dense matrix. Labels become int8, with null for an unknown one."""
    import pyarrow as pa

    cells = np.empty(matrix.shape[::-1], np.int8 if labels else matrix.dtype)
    for start in range(0, len(matrix), 512):  # Transposing in blocks stays within the processor's cache.
        cells[:, start : start + 512] = matrix[start : start + 512].T
    flat = cells.ravel()
    validity = None
    if labels and has_unknown(flat):
        validity = pa.py_buffer(np.packbits(flat != UNKNOWN, bitorder="little"))
    whole = arrow_array(flat, validity)
    return [whole.slice(column * len(matrix), len(matrix)) for column in range(len(cells))]


def string_array(strings: Iterable[str], errors: str = "replace") -> Any:
    encoded = [string.encode(errors=errors) for string in strings]
    offsets = np.zeros(len(encoded) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
    return strings_within(b"".join(encoded), offsets)


def strings_within(data: bytes | Array, offsets: Array) -> Any:
    """The pieces of UTF-8 ``data`` between each offset and the next, without a copy."""
    import pyarrow as pa

    buffers = [None, pa.py_buffer(offsets.astype(np.int64, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)
