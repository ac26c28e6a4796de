"""Finding and comparing many pieces of a text at once, for the ARFF and LIBSVM readers.

Tokens are never copied out of the text. They are *edges*: each token's start and end offset in turn.
Those are also the offsets of an Arrow string array in which every other entry, a gap, is null.
"""

from typing import Any

import numpy as np

from mldata._support.arrow import arrow_array
from mldata._support.matrices import Array

# With fewer tokens, plain Python is done before Arrow is imported.
FEW_TOKENS = 256


def find_edges(is_gap: Array) -> Array:
    """The edges of the runs of bytes that are not gaps."""
    changes = np.zeros(len(is_gap) + 1, dtype=bool)
    if len(is_gap):
        np.not_equal(is_gap[1:], is_gap[:-1], out=changes[1:-1])
        changes[0], changes[-1] = not is_gap[0], not is_gap[-1]
    return changes.nonzero()[0]


def line_ends(text: bytes) -> Array:
    """The offset of each line feed and carriage return, and of the end of the text."""
    octets = np.frombuffer(text, np.uint8)
    is_end = octets == ord("\n")
    if b"\r" in text:
        is_end |= octets == ord("\r")
    return np.append(is_end.nonzero()[0], len(text))


def tokens_before(edges: Array, offsets: Array) -> Array:
    """How many tokens end at or before each offset."""
    return edges.searchsorted(offsets, side="right") >> 1


def interleave(starts: Array, ends: Array) -> Array:
    edges = np.empty(2 * len(starts), dtype=np.int64)
    edges[::2], edges[1::2] = starts, ends
    return edges


def covered(starts: Array, ends: Array, size: int) -> Array:
    """A mask of ``size`` that is true within these ascending spans."""
    lengths = np.diff(interleave(starts, ends), prepend=0, append=size)
    return (np.arange(len(lengths)) & 1).astype(bool).repeat(lengths)


def arrow_tokens(text: bytes, edges: Array, wanted: Array | None = None) -> Any:
    import pyarrow as pa

    if wanted is None:
        validity = np.full(len(edges) // 8 + 1, 0b01010101, dtype=np.uint8)
    else:
        validity = np.packbits(wanted.astype("<u2").view(np.uint8), bitorder="little")
    buffers = [pa.py_buffer(buffer) for buffer in (validity, np.ascontiguousarray(edges), text)]
    return pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)


def arrow_values(array: Any, dtype: type) -> Array:
    # Array.to_numpy would import pandas.
    return np.frombuffer(array.buffers()[1], dtype, len(array))


def _numbered(keys: Array) -> Array:
    return arrow_values(arrow_array(keys).dictionary_encode().indices, np.int32)


def _word_keys(text: bytes, edges: Array) -> Array:
    """An integer for each token that only equal tokens share. Hashing these beats hashing the text."""
    starts, ends = edges[::2], edges[1::2]
    lengths = np.minimum(ends - starts, 8)
    # Up to seven bytes are their own key, below a 1 that marks their length.
    marks = 1 << 8 * (lengths & 7)
    eight_from = np.ndarray(len(text) + 1, "<i8", text + bytes(8), strides=(1,))
    keys: Array = eight_from[starts] & marks - 1 | marks
    if (long := (lengths == 8).nonzero()[0]).size:
        encoded = arrow_tokens(text, interleave(starts[long], ends[long])).dictionary_encode()
        keys[long] = ~arrow_values(encoded.indices, np.int32)[::2]
    return keys


def distinct(text: bytes, edges: Array, groups: Array) -> tuple[Array, Array]:
    """Number the distinct (token, group) pairs as they appear. Return one token of each, and the numbers."""
    if len(groups) < FEW_TOKENS:
        seen: dict[tuple[bytes, int], int] = {}
        keys = zip((text[a:b] for a, b in edges.reshape(-1, 2).tolist()), groups.tolist(), strict=True)
        numbers = np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=np.intp)
    else:
        words = _numbered(_word_keys(text, edges))
        numbers = _numbered(groups.astype(np.int64) << 32 | words).astype(np.intp)
    firsts = np.empty(numbers.max(initial=-1) + 1, dtype=np.intp)
    firsts[numbers[::-1]] = np.arange(len(numbers))[::-1]
    return firsts, numbers
