"""Counting the words of texts.

Texts are only split on white space. Each distinct piece is then cleaned once, however often it occurs.
"""

import sys
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count, filterfalse, islice, repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from mldata._support.matrices import Array, Csr, to_csr
from mldata.errors import InputError

Tokenizer: TypeAlias = Callable[[str], Iterable[str]]

NUMBER = "<number>"
_CHARACTERS_PER_BATCH = 2**22
# Arrow splits several times faster than Python. Its import pays only on a hundred times as much text.
_CHARACTERS_WORTH_ARROW = 2**13


class _WordCharacters(dict[int, int | None]):
    """A table for ``str.translate`` that keeps letters, their marks, digits and the space."""

    def __missing__(self, code: int) -> int | None:
        self[code] = code if code == ord(" ") or unicodedata.category(chr(code))[0] in "LMN" else None
        return self[code]


def _cleaned(pieces: list[str]) -> list[str]:
    """One word for each piece, which is empty if nothing is left of it."""
    words = unicodedata.normalize("NFC", " ".join(pieces).lower()).split(" ") if pieces else []
    others = " ".join(filterfalse(str.isalpha, words)).translate(_WordCharacters()).split(" ")
    replacements = iter([NUMBER if word.isdecimal() else word for word in others])
    return [word if word.isalpha() else next(replacements) for word in words]


def _checked(texts: Any) -> Iterator[str]:
    if hasattr(texts, "to_pylist") and not hasattr(texts, "columns"):
        texts = texts.to_pylist()
    shape: Any = getattr(texts, "shape", ())
    if len(shape) == 2 and shape[1] == 1 and not sparse.issparse(texts):
        texts = np.asarray(texts)[:, 0]
    elif len(shape) > 1 or isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise InputError(
            f"Expected a list of texts, one for each row, such as ds.texts, but got {type(texts).__name__}."
        )
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f'Text {row} is {text!r:.40}, not a str. Give "" for a text that is missing.')
        yield text


def _batches(texts: Any) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in _checked(texts):
        batch.append(text)
        if (size := size + len(text)) >= _CHARACTERS_PER_BATCH:
            yield batch
            batch, size = [], 0
    yield batch


class _Pieces(NamedTuple):
    """The pieces of some texts as indices into ``distinct``, and how many each text has."""

    indices: Array
    distinct: list[str]
    sizes: Array


def _split(texts: list[str], split: Tokenizer) -> _Pieces:
    numbers: dict[str, int] = defaultdict(count().__next__)
    indices, bounds = array("i"), [0]
    for text in texts:
        if isinstance(pieces := split(text), str):
            raise InputError("tokenizer must return a list of words, but it returned one str. Split it.")
        indices.fromlist(list(map(numbers.__getitem__, pieces)))
        bounds.append(len(indices))
    return _Pieces(np.asarray(indices), list(numbers), np.diff(bounds))


def _split_on_space(texts: list[str]) -> _Pieces:
    if sum(map(len, texts)) < _CHARACTERS_WORTH_ARROW * (1 if "pyarrow.compute" in sys.modules else 100):
        return _split(texts, str.split)
    import pyarrow as pa
    from pyarrow import compute

    encoded = [text.encode(errors="ignore") for text in texts]
    lists = compute.utf8_split_whitespace(pa.array(encoded, pa.large_binary()).view(pa.large_string()))
    pieces = lists.values.dictionary_encode()
    return _Pieces(
        pieces.indices.to_numpy(), pieces.dictionary.to_pylist(), np.diff(lists.offsets.to_numpy())
    )


def _count(texts: Any, tokenizer: Tokenizer | None, columns_of: Callable[[list[str]], Iterable[int]]) -> Csr:
    """Texts x columns. ``columns_of`` gives each word's column, or -1 to drop it."""
    if tokenizer is not None and not callable(tokenizer):
        raise InputError(f"tokenizer must be a function from a text to its words, not {tokenizer!r}.")
    data, indices, sizes = [], [], [np.zeros(1, np.int64)]
    for batch in _batches(texts):
        pieces = _split(batch, tokenizer) if tokenizer else _split_on_space(batch)
        words = pieces.distinct if tokenizer else _cleaned(pieces.distinct)
        columns = np.fromiter(columns_of(words), np.int32, len(words))[pieces.indices]
        cells = np.repeat(np.arange(len(batch), dtype=np.int64) << 32, pieces.sizes)
        cells |= columns  # The row in the high half and the column in the low, or -1.
        cells, counts = np.unique(cells.compress(cells >= 0), return_counts=True)
        data.append(counts.astype(np.int32))
        indices.append((cells & 0xFFFFFFFF).astype(np.int32))
        sizes.append(np.bincount(cells >> 32, minlength=len(batch)))
    columns, indptr = np.concatenate(indices), np.concatenate(sizes).cumsum()
    shape = len(indptr) - 1, int(columns.max(initial=-1)) + 1
    return to_csr(sparse.csr_array((np.concatenate(data), columns, indptr), shape=shape))


def count_all(texts: Any, tokenizer: Tokenizer | None, stop_words: Iterable[str]) -> tuple[Csr, list[str]]:
    """Counts, as texts x words, and the words in alphabetical order."""
    stops = list(stop_words)
    if tokenizer is None:
        stops = _cleaned(" ".join(stops).split())
    columns: dict[str, int] = defaultdict(count().__next__, dict.fromkeys(["", *stops], -1))
    dropped = len(columns)
    counts = _count(texts, tokenizer, lambda words: map(columns.__getitem__, words))
    words = sorted(islice(columns, dropped, None))
    order = np.fromiter(map(columns.__getitem__, words), np.intp, len(words))
    return to_csr(counts.tocsc()[:, order]), words


def count_known(texts: Any, tokenizer: Tokenizer | None, vocabulary: Mapping[str, int]) -> Csr:
    """Counts, as texts x the words of ``vocabulary``, which gives their columns."""
    counts = _count(texts, tokenizer, lambda words: map(vocabulary.get, words, repeat(-1)))
    shape = counts.shape[0], len(vocabulary)
    return sparse.csr_array((counts.data, counts.indices, counts.indptr), shape=shape)
