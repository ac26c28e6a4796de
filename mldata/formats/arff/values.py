"""What each token of a row is worth: a number, a level's index, or NaN."""

import re
import threading
from typing import NamedTuple

import numpy as np

from mldata._support.matrices import Array
from mldata._support.names import some_of
from mldata.formats.arff.header import Header
from mldata.formats.arff.lexer import Tokens
from mldata.formats.chunks import shown
from mldata.formats.numerals import to_float, to_floats
from mldata.formats.tokens import distinct, interleave

_MISSING, _UNREAD = -1, -2
_MOST_TABLES = 4096
_ALL: slice | Array = slice(None)
_HEXADECIMAL = re.compile(r"[+-]?0x[0-9a-f]*\.?[0-9a-f]*p[+-]?\d+", re.I | re.A)


def java_number(text: str) -> float:
    """A number as Java reads one, with an optional ``d`` or ``f`` after it. Raises ValueError."""
    for candidate in (text.strip(), re.sub(r"(?<=[\d.])[dDfF]$", "", text.strip())):
        if (number := to_float(candidate.encode())) is not None:
            return number
        if _HEXADECIMAL.fullmatch(candidate):
            return float.fromhex(candidate)
    raise ValueError(text)


class _Cells(NamedTuple):
    """The tokens that are values, with their columns, or with None if they make up whole rows."""

    tokens: Tokens
    chosen: slice | Array
    starts: Array
    ends: Array
    columns: Array | None

    def of(self, per_column: Array, at: slice | Array = _ALL) -> Array:
        """Each of these cells' entry in an array that has one for each column."""
        if self.columns is not None:
            return per_column.take(self.columns[at], mode="clip")
        return per_column[None].repeat(len(self.starts) // len(per_column), axis=0).ravel()[at]


class ValueReader:
    """Reads values in three sweeps: longer numbers, single characters, and each distinct other token."""

    def __init__(self, header: Header) -> None:
        self.header = header
        # Each string attribute's values so far. One that a sparse row omits is the first, so it is empty.
        self.strings: dict[int, dict[str, int]] = {}
        self._strings_lock = threading.Lock()
        self._codes = [{level: code for code, level in enumerate(each.levels)} for each in header.types]

        kinds = np.array([each.kind for each in header.types])
        self._is_numeric = (kinds == "numeric")[header.type_indices]
        self._has_numeric = bool(self._is_numeric.any())
        # Attributes of one group read a token alike.
        self._groups = header.type_indices.copy()
        for column in np.flatnonzero((kinds == "string")[header.type_indices]).tolist():
            self.strings[column] = {"": 0}
            self._groups[column] = len(kinds) + column

        tables = np.full((min(len(kinds), _MOST_TABLES) + 1, 256), _UNREAD, dtype=np.int8)
        for table, each in zip(tables[:-1], header.types, strict=False):
            for code, level in enumerate("0123456789" if each.kind == "numeric" else each.levels[:128]):
                if len(level) == 1 and level.isascii():
                    table[ord(level)] = code
        tables[:, ord("?")] = _MISSING
        self._by_character = tables.ravel()
        self._table_starts = 256 * np.minimum(header.type_indices, _MOST_TABLES)

    def read(self, tokens: Tokens, chosen: slice | Array, columns: Array | None) -> Array:
        """The values of the ``chosen`` tokens, which are in ``columns`` or else make up whole rows."""
        starts, ends = tokens.edges[::2][chosen], tokens.edges[1::2][chosen]
        cells = _Cells(tokens, chosen, starts, ends, columns)
        is_long = ends - starts != 1
        if self._has_numeric and 2 * np.count_nonzero(is_long) > len(starts):
            values, unread = self._mostly_numbers(cells, is_long)
        else:
            values, unread = self._mostly_characters(cells, is_long)
        if unread.size:
            values = values.astype(np.float64, copy=False)
            self._read_others(cells, unread, values)
        return values

    def _characters(self, cells: _Cells, at: slice | Array) -> Array:
        characters = cells.tokens.octets.take(cells.starts[at], mode="clip")
        return self._by_character.take(cells.of(self._table_starts, at) + characters, mode="clip")

    def _mostly_numbers(self, cells: _Cells, is_long: Array) -> tuple[Array, Array]:
        """Return the values, and the positions of those that are still `_UNREAD` or `_MISSING`."""
        is_number = is_long & cells.of(self._is_numeric)
        whole = 2 * len(is_long) == len(cells.tokens.edges)
        edges = cells.tokens.edges if whole else interleave(cells.starts, cells.ends)
        if (values := to_floats(cells.tokens.text, edges, is_number)) is None:
            return self._mostly_characters(cells, is_long)
        rest = (~is_number).nonzero()[0]
        values[rest] = codes = np.where(is_long[rest], _UNREAD, self._characters(cells, rest))
        return values, rest[codes < 0]

    def _mostly_characters(self, cells: _Cells, is_long: Array) -> tuple[Array, Array]:
        """Like `_mostly_numbers`. The values stay one byte each if they can."""
        values = codes = self._characters(cells, _ALL)
        codes[long := is_long.nonzero()[0]] = _UNREAD
        if self._has_numeric and (at := long[cells.of(self._is_numeric, long)]).size:
            numbers = to_floats(cells.tokens.text, interleave(cells.starts[at], cells.ends[at]))
            if numbers is not None:
                codes[at] = 0
                values = codes.astype(np.float64)
                values[at] = numbers
        return values, (codes < 0).nonzero()[0]

    def _read_others(self, cells: _Cells, at: Array, values: Array) -> None:
        tokens = cells.tokens
        quoted = np.zeros(len(at), dtype=bool) if tokens.quoted is None else tokens.quoted[cells.chosen][at]
        if (missing := (values[at] == _MISSING) & ~quoted).any():
            values[at[missing]] = np.nan
            at, quoted = at[~missing], quoted[~missing]
        groups = 2 * cells.of(self._groups, at) + quoted
        examples, numbering = distinct(tokens.text, interleave(cells.starts[at], cells.ends[at]), groups)
        indices = np.arange(len(tokens.edges) // 2)[cells.chosen][at[examples]]
        columns = cells.of(np.arange(len(self._groups)), at[examples])
        found = [self._value(tokens, *each) for each in zip(indices.tolist(), columns.tolist(), strict=True)]
        values[at] = np.array(found, dtype=np.float64).take(numbering)

    def _value(self, tokens: Tokens, index: int, column: int) -> float:
        word, type_index = tokens.word(index), int(self.header.type_indices[column])
        kind, levels, date_format = self.header.types[type_index]
        if kind == "string":
            with self._strings_lock:
                return self.strings[column].setdefault(word, len(self.strings[column]))
        try:
            if kind == "numeric":
                return java_number(word)
            return date_format.seconds(word) if date_format else self._codes[type_index][word]
        except (ValueError, KeyError, OverflowError):
            if kind == "nominal":
                expected = f"one of the declared values {{{some_of(levels, 8)}}}"
            else:
                expected = f"a date like {date_format.pattern}" if date_format else "a number"
            name = self.header.names[column]
            problem = f"{name!r} is {shown(tokens.raw(index))}, not {expected}. A missing value is written ?."
            raise tokens.fault(problem, index) from None
