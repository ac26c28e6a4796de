"""MATLAB's format 5, which ``save`` writes unless told ``-v7.3``.

scipy's reader trusts the types and lengths in a file, so that a damaged one can end the process. This one
raises an error, and inflates the variables side by side.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mldata._support.matrices import Array
from mldata._support.threads import in_threads
from mldata.formats import limits
from mldata.formats.arrays import checked_sparse
from mldata.formats.variables import MOST_CELLS_OF_MATRICES, Variables

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_NUMBERS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_ENCODINGS = {1: "latin-1", 2: "latin-1", 4: "utf-16", 16: "utf-8", 17: "utf-16", 18: "utf-32"}
_CELL, _STRUCT, _CHAR, _SPARSE, _NUMERIC, _OPAQUE = 1, 2, 4, 5, range(6, 16), 17
_IS_LOGICAL, _IS_COMPLEX = 1 << 9, 1 << 11
_MOST_DEPTH = 2
_PIECE_BYTES = 2**18

Element = tuple[int, memoryview]


def load_v5(data: bytes, path: Path) -> Variables:
    parser = _Parser("<" if data[126:128] == b"IM" else ">", path)
    elements = list(parser.elements(memoryview(data)[_HEADER_BYTES:]))
    limits.check_inflated(path, sum(map(parser.inflated_size, elements)))
    is_large = len(data) > _PIECE_BYTES
    inflated = in_threads(parser.inflated, elements, fewest=2) if is_large else map(parser.inflated, elements)
    return dict(found for each in inflated for found in parser.flatten(each))


class _Parser:
    def __init__(self, order: str, path: Path) -> None:
        self._order, self._path, self._tag = order, path, struct.Struct(f"{order}II")

    def elements(self, data: memoryview) -> Iterator[Element]:
        """The type and the bytes of each element."""
        at = 0
        while at + 8 <= len(data):
            kind, size = self._tag.unpack_from(data, at)
            start, at = at + 8, at + 8 + size + (0 if kind == _COMPRESSED else -size % 8)
            if kind >> 16:  # Up to four bytes lie within the tag.
                kind, size, start, at = kind & 0xFFFF, min(kind >> 16, 4), start - 4, start
            if start + size > len(data):
                raise ValueError("it ends in the middle of a variable")
            yield kind, data[start : start + size]

    def inflated_size(self, element: Element) -> int:
        kind, data = element
        if kind != _COMPRESSED:
            return len(data)
        return 8 + int(self._tag.unpack(zlib.decompressobj().decompress(data[:1024], 8))[1])

    def inflated(self, element: Element) -> Element:
        if element[0] != _COMPRESSED:
            return element
        # Piece by piece into one buffer, which saves zlib's growing and joining of its own.
        inflater, filled = zlib.decompressobj(), 0
        data = np.empty(self.inflated_size(element) + 8, np.uint8).data
        for start in range(0, len(element[1]), _PIECE_BYTES):
            piece = inflater.decompress(element[1][start : start + _PIECE_BYTES], len(data) - filled)
            data[filled : filled + len(piece)] = piece
            if (filled := filled + len(piece)) == len(data):
                break
        if not inflater.eof:
            raise ValueError("a compressed variable is not of the size that it declares")
        return self._tag.unpack_from(data)[0], data[8:filled].toreadonly()

    def flatten(self, element: Element, name: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
        """Yield a variable, or a struct's fields and a short cell's elements, as MATLAB names them."""
        flags, shape, own_name, parts = self._open(element)
        name, kind = name or own_name, flags & 0xFF
        if not name:  # MATLAB's own store of objects
            return
        if flags & _IS_COMPLEX:
            yield name, "complex"
        elif kind in _NUMERIC:
            yield name, self._numbers(_next(parts)).reshape(shape, order="F")
        elif kind == _SPARSE:
            rows, offsets = self._numbers(_next(parts)), self._numbers(_next(parts))
            # MATLAB mislabels the type of a logical matrix's values, which are all true.
            values = np.ones(len(rows), bool) if flags & _IS_LOGICAL else self._numbers(_next(parts))
            yield name, checked_sparse("csc", (values, rows, offsets[: shape[1] + 1]), shape, self._path)
        elif kind == _CHAR:  # Its rows are padded with spaces.
            text = self._text(_next(parts))
            yield name, [text[row :: shape[0]].rstrip() for row in range(min(shape[0], len(text)))]
        elif kind == _STRUCT and math.prod(shape) == 1 and depth < _MOST_DEPTH:
            width, names = self._numbers(_next(parts)).item(), _next(parts)[1]
            for start in range(0, len(names), max(width, 1)):
                field = bytes(names[start : start + width]).partition(b"\0")[0].decode("latin-1")
                yield from self.flatten(_next(parts), f"{name}.{field}", depth + 1)
        elif kind == _CELL:
            yield from self._cell(name, [_next(parts) for _ in range(math.prod(shape))], depth)
        else:
            yield name, "struct" if kind == _STRUCT else "object"

    def _cell(self, name: str, cells: list[Element], depth: int) -> Iterator[tuple[str, Any]]:
        strings = []
        for flags, _, _, parts in map(self._open, cells):
            if flags & 0xFF != _CHAR:
                break
            strings.append(self._text(_next(parts)))
        if len(strings) == len(cells):
            yield name, strings
        elif len(cells) <= MOST_CELLS_OF_MATRICES and depth < _MOST_DEPTH:
            for number, cell in enumerate(cells, 1):
                yield from self.flatten(cell, f"{name}{{{number}}}", depth + 1)
        else:
            yield name, "cell"

    def _open(self, element: Element) -> tuple[int, tuple[int, ...], str, Iterator[Element]]:
        """An array's flags, shape, name and remaining parts."""
        if element[0] != _MATRIX:
            raise ValueError(f"an element of type {element[0]} stands where an array should")
        parts = self.elements(element[1])
        if not element[1]:  # a cell that was never filled
            return 0, (), "", parts
        flags = self._tag.unpack(_next(parts)[1])[0]
        sides = b"" if flags & 0xFF == _OPAQUE else _next(parts)[1]
        shape = struct.unpack(f"{self._order}{len(sides) // 4}I", sides)
        return flags, shape, str(_next(parts)[1], "latin-1"), parts

    def _numbers(self, element: Element) -> Array:
        """Whatever an array's class, MATLAB stores it in the smallest type that holds its values."""
        values = np.frombuffer(element[1], self._order + _NUMBERS[element[0]])
        return values.astype(values.dtype.newbyteorder("="), copy=False)

    def _text(self, element: Element) -> str:
        encoding = _ENCODINGS[element[0]]
        if encoding in ("utf-16", "utf-32"):
            encoding += "-le" if self._order == "<" else "-be"
        return str(element[1], encoding, "replace")


def _next(parts: Iterator[Element]) -> Element:
    if (part := next(parts, None)) is None:
        raise ValueError("a variable lacks one of its parts")
    return part
