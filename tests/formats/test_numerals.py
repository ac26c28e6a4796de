import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mldata.formats.numerals import to_floats
from mldata.formats.tokens import find_edges


def parse(tokens):
    text = b" ".join(tokens)
    return to_floats(text, find_edges(np.frombuffer(text, np.uint8) == ord(" ")))


def same_bits(values, tokens):
    return values.tobytes() == np.array([float(token) for token in tokens]).tobytes()


@given(st.lists(st.from_regex(rb"\A[-+]?(\d{1,9}\.?\d{0,9}|\.\d{1,9})(e-?\d)?\Z"), min_size=1))
def test_values_are_pythons(tokens):
    tokens = [*tokens, *[b"-0.25"] * (3 * len(tokens))]  # Among short numbers, so that both ways are taken.
    assert same_bits(parse(tokens), tokens)


def test_the_point_in_every_place():
    digits = [b"%08d" % number for number in np.random.default_rng(0).integers(10**8, size=300)]
    tokens = [
        sign + each[:point] + b"." + each[point:length]
        for each, sign, length in itertools.product(digits, (b"", b"-"), range(1, 9))
        for point in range(length + 1)
    ]
    tokens += [*digits, b"-0", b"-0.0", b"99999999", b"-.0000001"]
    assert same_bits(parse(tokens), tokens)


@pytest.mark.parametrize("token", [b".", b"-", b"-.", b"--1", b"1-", b"1.2.3", b"..1", b"1..", b"-1.-1"])
def test_a_misplaced_point_or_sign_is_no_number(token):
    assert parse([b"1.5", token, b"2"]) is None


def test_no_other_byte_passes_for_a_digit_or_a_point():
    for byte in set(range(256)) - set(b"0123456789.eE "):
        for token in (b"1%c5" % byte, b"1234567%c" % byte, b"1.%c" % byte):
            assert parse([token, b"1.5"]) is None, token
