"""Lines such as ``3,17 1:0.5 42:1``: label numbers, then index:value pairs."""

import re
from typing import NamedTuple

import numpy as np

from mldata._support.matrices import Array
from mldata.formats.chunks import Fault, shown
from mldata.formats.numerals import to_float, to_floats, to_indices
from mldata.formats.tokens import find_edges, interleave, line_ends, tokens_before

_COMMENT = re.compile(rb"#[^\r\n]*")
_LAYOUT = "A row is its labels with commas between, then index:value pairs, as in '3,17 1:0.5 42:1'."


class Bounds(NamedTuple):
    """The numbers that an index may take, and a sentence for one that is outside them."""

    allowed: range
    advice: str


class Lines(NamedTuple):
    """The lines that may be rows. One with no labels or features is a lone space, or else left blank."""

    feature_counts: Array
    indices: Array
    values: Array
    label_counts: Array
    labels: Array
    is_lone_space: Array


def parse_lines(chunk: bytes, features: Bounds, labels: Bounds, *, keep_blank: bool) -> Lines:
    # A comment becomes zero bytes, which are white space but keep every offset.
    text = _COMMENT.sub(lambda comment: bytes(len(comment[0])), chunk) if b"#" in chunk else chunk
    octets = np.frombuffer(text + b"\n", np.uint8)
    is_colon, is_comma = octets == ord(":"), octets == ord(",")
    edges = find_edges((octets <= ord(" ")) | is_colon | is_comma)
    starts, ends, breaks = edges[::2], edges[1::2], line_ends(text)
    bounds = np.append(0, tokens_before(edges, breaks))

    def refuse(tokens: Array, problem: str) -> None:
        for token in tokens[:1]:
            raise Fault(f"{shown(text[starts[token] : ends[token]])} {problem}", starts[token])

    is_index = is_colon.take(ends)
    pairs = is_index.nonzero()[0]
    is_value = np.append(False, is_index)[:-1]
    index_ends, value_starts = ends.take(pairs), starts.take(pairs + 1, mode="clip")
    refuse(
        pairs[(value_starts != index_ends + 1) | is_value[pairs]], f"is not in an index:value pair. {_LAYOUT}"
    )
    if np.count_nonzero(is_colon) != len(pairs):
        raise Fault(
            f"a colon has no index before it. {_LAYOUT}", np.setdiff1d(is_colon.nonzero()[0], index_ends)[0]
        )

    label_tokens = (~(is_index | is_value)).nonzero()[0]
    follows = label_tokens[bounds[bounds.searchsorted(label_tokens)] != label_tokens]
    refuse(follows[is_value[follows - 1]], f"has no index. Decimals take a point. {_LAYOUT}")
    commas = is_comma.nonzero()[0]
    unseparated = commas.searchsorted(ends[follows - 1]) == commas.searchsorted(starts[follows])
    refuse(follows[unseparated], f"follows a label without a comma. {_LAYOUT}")

    def whole_numbers(tokens: Array, within: Bounds, kind: str) -> Array:
        numbers = to_indices(text, starts.take(tokens), ends.take(tokens))
        for at in (numbers < 0).nonzero()[0]:
            number = to_float(text[starts[tokens[at]] : ends[tokens[at]]])
            if number is None or number < 0 or not number.is_integer():
                refuse(tokens[at:], f"is not a {kind}'s number: 0, 1, 2 and so on. {_LAYOUT}")
            else:
                numbers = numbers.astype(np.int64, copy=False)
                numbers[at] = min(number, 2**62)
        if numbers.size and not (
            int(numbers.min()) in within.allowed and int(numbers.max()) in within.allowed
        ):
            wide = numbers.astype(np.int64)
            outside = (wide < within.allowed.start) | (wide >= within.allowed.stop)
            refuse(tokens[outside], f"is out of range for a {kind}. {within.advice}")
        return numbers.astype(np.int32)

    label_numbers, indices = (
        whole_numbers(label_tokens, labels, "label"),
        whole_numbers(pairs, features, "feature"),
    )
    value_ends = ends.take(pairs + 1)
    values = to_floats(text, interleave(value_starts, value_ends))
    if values is None:
        unreadable = [to_float(text[a:b]) is None for a, b in zip(value_starts, value_ends, strict=True)]
        refuse(pairs[unreadable] + 1, "is not a number. A missing value is written nan.")
    assert values is not None

    feature_counts = np.diff(pairs.searchsorted(bounds))
    keys = np.arange(len(feature_counts)).repeat(feature_counts) << 32 | indices
    if (keys[1:] <= keys[:-1]).any():
        order = keys.argsort(kind="stable")
        refuse(
            np.sort(pairs[order[1:][np.diff(keys[order]) == 0]]), "is an index twice in this row. Remove one."
        )
        indices, values = indices[order], values[order]

    line_starts = np.append(0, breaks[:-1] + 1)
    firsts, lengths = octets[line_starts], breaks - line_starts
    within_crlf = (lengths == 0) & (firsts == ord("\n")) & (octets[line_starts - 1] == ord("\r"))
    is_lone_space = (lengths == 1) & (firsts == ord(" ")) & (breaks < len(text))
    kept = is_lone_space | (np.diff(bounds) > 0)
    if keep_blank:
        kept |= (octets[breaks - 1] != 0) & ~within_crlf & (breaks < len(text))
    label_counts = np.diff(label_tokens.searchsorted(bounds))
    return Lines(
        feature_counts[kept], indices, values, label_counts[kept], label_numbers, is_lone_space[kept]
    )
