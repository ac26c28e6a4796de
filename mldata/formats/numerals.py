"""The numbers that many tokens spell, for the ARFF and LIBSVM readers. `tokens` explains edges."""

import re

import numpy as np

from mldata._support.matrices import Array
from mldata.formats.tokens import FEW_TOKENS, arrow_tokens, arrow_values, interleave

_LONGEST_INDEX = 18
_DECIMAL = re.compile(rb"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|nan|inf(?:inity)?)", re.I)

_EACH_BYTE = 0x0101010101010101
_LAST_BYTES = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], np.uint64)
_SIGNED_POWERS = np.array([sign * 10.0**places for sign in (1, -1) for places in range(8)])


def to_float(token: bytes) -> float | None:
    return float(token) if _DECIMAL.fullmatch(token) else None


def to_floats(text: bytes, edges: Array, wanted: Array | None = None) -> Array | None:
    """Each token's correctly rounded value, or None if one is not a decimal number.

    Tokens outside the mask ``wanted`` are not read, and their values are arbitrary.
    """
    starts, ends = edges[::2], edges[1::2]
    lengths = ends - starts
    if 4 * np.count_nonzero(lengths > 9) > len(lengths):
        return _any_decimals(text, edges, wanted)
    values, is_other = _short_decimals(text, starts, ends, lengths)
    others = (is_other if wanted is None else is_other & wanted).nonzero()[0]
    if others.size:
        if (found := _any_decimals(text, interleave(starts[others], ends[others]), None)) is None:
            return None
        values[others] = found
    return values


def _short_decimals(text: bytes, starts: Array, ends: Array, lengths: Array) -> tuple[Array, Array]:
    """Read up to eight digits, or seven and a point, after any minus. Also return a mask of the other tokens.

    Most published numbers are that short. A token is one 64-bit word, so this is quicker than Arrow, and
    saves its import. The digits and the power of ten are both exact, so their quotient is correctly rounded.
    """
    word = np.uint64
    is_negative = np.frombuffer(text, np.uint8).take(starts, mode="clip") == ord("-")
    lengths = lengths - is_negative
    digits = np.ndarray(len(text) + 1, "<u8", bytes(8) + text, strides=(1,))[ends]
    digits ^= word(ord("0") * _EACH_BYTE)
    digits &= _LAST_BYTES.take(lengths, mode="clip")

    # A point has become 0x1E, and no digit has the bit 0x10.
    point = (digits >> word(4)) & word(_EACH_BYTE)
    digits ^= point * word(0x1E)
    has_point = point != 0
    before_point = point - has_point
    wrong = ((digits + word(0x76 * _EACH_BYTE)) | digits) & word(0x80 * _EACH_BYTE)
    wrong |= (point & before_point) | (digits & point * word(0xFF))

    # The digits before the point move into its place. Then neighbours merge: into twos, fours and all eight.
    digits += (digits & before_point) * word(0xFF)
    for bits, factor, kept in (
        (8, 10, 0x00FF00FF00FF00FF),
        (16, 100, 0x0000FFFF0000FFFF),
        (32, 10**4, 2**32 - 1),
    ):
        digits *= word((factor << bits) + 1)
        digits >>= word(bits)
        digits &= word(kept)
    places = (point * word(0x0706050403020100) >> word(56)).astype(np.uint8)
    powers = _SIGNED_POWERS.take(places + is_negative.view(np.uint8) * np.uint8(8), mode="clip")
    return digits.view("<i8") / powers, (wrong != 0) | (lengths > 8) | (lengths <= has_point)


def _any_decimals(text: bytes, edges: Array, wanted: Array | None) -> Array | None:
    if len(edges) < 2 * FEW_TOKENS:
        found = [
            to_float(text[start:end]) if wanted is None or wanted[index] else 0.0
            for index, (start, end) in enumerate(edges.reshape(-1, 2).tolist())
        ]
        return None if None in found else np.array(found, dtype=np.float64)
    import pyarrow as pa

    try:
        return arrow_values(arrow_tokens(text, edges, wanted).cast(pa.float64()), np.float64)[::2].copy()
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
