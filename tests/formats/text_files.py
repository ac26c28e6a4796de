"""Helpers for the tests of ARFF and LIBSVM."""

from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from mldata import Dataset, read
from mldata.formats import chunks, numerals, recoding, text_rows, tokens
from mldata.formats.arff import lexer, reader


@contextmanager
def as_a_large_file(chunk_bytes=12):
    """Treat a small file as a large one is treated: by Arrow, in many chunks."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_BYTES", chunk_bytes)
        patch.setattr(tokens, "FEW_TOKENS", 1)
        patch.setattr(numerals, "FEW_TOKENS", 1)
        patch.setattr(lexer, "FEW_TOKENS", 1)
        patch.setattr(reader, "_CHUNKS_PER_BLOCK", 2)
        patch.setattr(recoding, "_CELLS_AT_ONCE", 4)
        patch.setattr(text_rows, "_FEWEST_FOR_TABLES", 1)
        patch.setattr(text_rows, "_CELLS_PER_BLOCK", 8)
        yield


@pytest.fixture(params=["small", "large"])
def both_paths(request):
    if request.param == "small":
        yield
    else:
        with as_a_large_file():
            yield


def saved(folder, content, name="data.arff"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read_text(folder, content, name="data.arff", **options):
    return read(saved(folder, content, name), **options)


def written(writer, dataset, path, **options):
    with path.open("wb") as stream:
        writer(dataset, stream, **options)
    return path


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def assert_same_bits(found, expected):
    """NaN has many bit patterns, and a sparse matrix has no -0.0."""
    zero = 0.0 if sparse.issparse(found) else -0.0
    found, expected = (np.where(np.isnan(m), np.nan, m + zero) for m in (dense(found), dense(expected)))
    assert found.shape == expected.shape
    assert found.tobytes() == expected.astype(np.float64).tobytes()


AWKWARD = st.text(st.sampled_from("ab1 ,%'\"\\{}?@=&<\t\n\ré雪\u00a0\u2028"), max_size=6)
NUMBERS = st.one_of(st.just(0.0), st.integers(-3, 12).map(float), st.floats())


@st.composite
def datasets(draw, unknown_labels=True):
    rows, features, labels = draw(st.integers(0, 6)), draw(st.integers(0, 5)), draw(st.integers(1, 4))
    X = draw(arrays(np.float64, (rows, features), elements=NUMBERS))
    Y = draw(arrays(np.int32, (rows, labels), elements=st.integers(-1 if unknown_labels else 0, 1)))
    if draw(st.booleans()) or Y.all():
        X[-1:], X[:, -1:], Y[-1:], Y[:, -1:] = 0, 0, 0, 0
    names = draw(st.lists(AWKWARD, min_size=features + labels, max_size=features + labels, unique=True))
    per_row = st.none() | st.lists(AWKWARD, min_size=rows, max_size=rows)
    dataset = Dataset(
        X,
        Y,
        names[:features],
        names[features:],
        name=draw(AWKWARD | st.just("a: -C 1")),
        texts=draw(per_row),
        ids=draw(per_row),
        weights=draw(st.none() | arrays(np.float64, rows, elements=NUMBERS)) if rows else None,
    )
    return dataset.convert(sparse=draw(st.booleans()))
