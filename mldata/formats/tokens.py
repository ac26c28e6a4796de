"""Turning many pieces of text into numbers at once, for the ARFF and LIBSVM readers.

Tokens are never copied out of the text. They are *edges*: each token's start and end offset in turn.
Those are also the offsets of an Arrow string array in which every other entry, a gap, is null.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from mldata._support.arrow import arrow_array
from mldata._support.matrices import Array
from mldata.errors import FormatError, LimitError
from mldata.formats import limits

Item = TypeVar("Item")
Result = TypeVar("Result")

# Small enough for a chunk's temporary arrays to stay in the processor's cache.
CHUNK_BYTES = 3 * 2**17
# With fewer tokens, plain Python is done before Arrow is imported.
FEW_TOKENS = 256
_MOST_THREADS = 4
_LONGEST_INDEX = 18
# ARFF lets a backslash carry a quoted value over a line break.
_LINE_BREAK = re.compile(rb"(?:\r\n?|\n)(?<!\\.)", re.S)
_DECIMAL = re.compile(rb"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)", re.I)


class Fault(Exception):
    """What is wrong at an offset of the text. `located` adds the file and the line."""

    def __init__(self, problem: str, offset: int) -> None:
        self.problem, self.offset = problem, int(offset)

    def located(self, text: bytes, path: Path, start: int = 0) -> FormatError:
        end = start + self.offset
        breaks = text.count(b"\n", 0, end) + text.count(b"\r", 0, end) - text.count(b"\r\n", 0, end + 1)
        return FormatError(self.problem, path, breaks + 1)


def shown(token: bytes) -> str:
    return repr(token[:40].decode(errors="replace") + ("..." if len(token) > 40 else ""))


def parse_chunks(text: bytes, start: int, path: Path, parse: Callable[[bytes], Result]) -> Iterator[Result]:
    """Apply ``parse`` to runs of whole lines, in threads, and report the first faulty line."""
    cuts = [start]
    while cuts[-1] < len(text):
        line_break = _LINE_BREAK.search(text, cuts[-1] + CHUNK_BYTES)
        cuts.append(line_break.end() if line_break else len(text))
        if cuts[-1] - cuts[-2] > CHUNK_BYTES + limits.MAX_LINE_BYTES:
            raise LimitError(
                f"{path} has a line longer than the limit of {limits.MAX_LINE_BYTES / 2**20:g} MiB. "
                "Check that its rows end with line breaks."
            )

    def parse_span(span: tuple[int, int]) -> Result:
        chunk = text[span[0] : span[1]]
        try:
            return parse(chunk)
        except Fault as fault:
            fault = _earliest(fault, chunk, parse)
            if span[1] == len(text) and not _LINE_BREAK.search(chunk, fault.offset):
                fault.problem += " The file ends here, so it may be cut short."
            raise fault.located(text, path, span[0]) from None

    return in_threads(parse_span, list(pairwise(cuts)))


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """``map`` on as many threads as Arrow may use, never far ahead of whoever takes the results."""
    threads = 1
    if len(items) > _MOST_THREADS:
        import pyarrow as pa

        threads = min(_MOST_THREADS, pa.cpu_count())
    if threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _earliest(fault: Fault, chunk: bytes, parse: Callable[[bytes], object]) -> Fault:
    """Each check runs over a whole chunk, so a later check may object to an earlier line."""
    while line_start := max(
        (found.end() for found in _LINE_BREAK.finditer(chunk, 0, fault.offset)), default=0
    ):
        if line_start == len(chunk):
            break
        chunk = chunk[:line_start]
        try:
            parse(chunk)
            break
        except Fault as earlier:
            fault = earlier
    return fault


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


def _strings(text: bytes, edges: Array, wanted: Array | None = None) -> Any:
    import pyarrow as pa

    if wanted is None:
        validity = np.full(len(edges) // 8 + 1, 0b01010101, dtype=np.uint8)
    else:
        validity = np.packbits(wanted.astype("<u2").view(np.uint8), bitorder="little")
    buffers = [pa.py_buffer(buffer) for buffer in (validity, np.ascontiguousarray(edges), text)]
    return pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)


def _numbers(array: Any, dtype: type) -> Array:
    # Array.to_numpy would import pandas.
    return np.frombuffer(array.buffers()[1], dtype, len(array))


def to_float(token: bytes) -> float | None:
    return float(token) if _DECIMAL.fullmatch(token) else None


def to_floats(text: bytes, edges: Array, wanted: Array | None = None) -> Array | None:
    """Each token's correctly rounded value, or None if one is not a decimal number.

    Tokens outside the mask ``wanted`` are not read, and their values are arbitrary.
    """
    if len(edges) < 2 * FEW_TOKENS:
        found = [
            to_float(text[start:end]) if wanted is None or wanted[index] else 0.0
            for index, (start, end) in enumerate(edges.reshape(-1, 2).tolist())
        ]
        return None if None in found else np.array(found, dtype=np.float64)

    import pyarrow as pa

    try:
        return _numbers(_strings(text, edges, wanted).cast(pa.float64()), np.float64)[::2].copy()
    except pa.ArrowInvalid:
        return None


def to_indices(text: bytes, starts: Array, ends: Array) -> Array:
    """The value of each token that is a plain run of digits, and -1 for any other."""
    ends = np.ascontiguousarray(ends)
    lengths = ends - starts
    longest = min(int(lengths.max(initial=1)), _LONGEST_INDEX)
    digits = np.frombuffer(bytes(longest) + text, np.uint8)
    short = (lengths if longest < _LONGEST_INDEX else np.minimum(lengths, 255)).astype(np.uint8)
    values: Array = np.zeros(len(ends), np.int16 if longest < 5 else np.int32 if longest < 10 else np.int64)
    largest = np.zeros(len(ends), np.uint8)
    for place in range(longest):
        digit = digits[place:].take(ends, mode="clip") - ord("0")
        digit *= (short >= longest - place).view(np.uint8)
        np.maximum(largest, digit, out=largest)
        values *= 10
        values += digit
    if (invalid := (largest > 9) | (short > longest) | (short == 0)).any():
        values[invalid] = -1
    return values


def _numbered(keys: Array) -> Array:
    return _numbers(arrow_array(keys).dictionary_encode().indices, np.int32)


def _word_keys(text: bytes, edges: Array) -> Array:
    """An integer for each token that only equal tokens share. Hashing these beats hashing the text."""
    starts, ends = edges[::2], edges[1::2]
    lengths = np.minimum(ends - starts, 8)
    # Up to seven bytes are their own key, below a 1 that marks their length.
    marks = 1 << 8 * (lengths & 7)
    eight_from = np.ndarray(len(text) + 1, "<i8", text + bytes(8), strides=(1,))
    keys: Array = eight_from[starts] & marks - 1 | marks
    if (long := (lengths == 8).nonzero()[0]).size:
        encoded = _strings(text, interleave(starts[long], ends[long])).dictionary_encode()
        keys[long] = ~_numbers(encoded.indices, np.int32)[::2]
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
