"""Refusing a workbook whose sheets span too many cells, before calamine opens it."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mldata.errors import LimitError
from mldata.formats import limits

MAX_SHEET_CELLS = 2**25
_PIECE_BYTES = 2**19


def check_size(stream: BinaryIO, path: Path) -> None:
    """calamine sets memory aside for every cell up to the furthest one, and ends the process if it cannot."""
    with zipfile.ZipFile(stream) as archive:
        archive.getinfo("xl/workbook.xml")
        limits.check_inflated(path, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            # Formatting alone can make empty cells far out, but telling those apart takes longer.
            for filled_only in (False, True):
                with archive.open(member) as xml:
                    rows, columns = _extent(iter(lambda: xml.read(_PIECE_BYTES), b""), filled_only)
                if rows * columns <= MAX_SHEET_CELLS:
                    break
            else:
                raise LimitError(
                    f"A sheet of {path} spans {rows:,} rows and {columns:,} columns, and the limit is "
                    f"{MAX_SHEET_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV."
                )


def _extent(pieces: Iterator[bytes], filled_only: bool) -> tuple[int, int]:
    """The furthest row and column among the cells, such as ``<c r="AB12">``."""
    rows, columns, tail = 0, 0, b""
    for piece in pieces:
        text = np.frombuffer(tail + piece + b">" * 16, np.uint8)
        tail = piece[-256:]
        equals = np.flatnonzero(text == ord("="))
        starts = equals[(text.take(equals - 1) == ord("r")) & (text.take(equals - 2) <= ord(" "))] + 2
        if filled_only:
            closings = np.flatnonzero(text == ord(">"))
            ends = closings[closings.searchsorted(starts)]
            starts = starts[(text[ends - 1] != ord("/")) & (ends < len(text) - 16)]
        row, column, is_open = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64), starts > 0
        for step in range(14):
            character = text[step:].take(starts)
            is_digit, is_letter = character - 48 < 10, (character | 32) - 97 < 26
            if not (is_open := is_open & (is_digit | is_letter)).any():
                break
            row = np.where(is_open & is_digit, row * 10 + (character & 15), row)
            column = np.where(is_open & is_letter, np.minimum(column, 2**32) * 26 + (character & 31), column)
        rows, columns = int(row[column > 0].max(initial=rows)), int(column.max(initial=columns))
    return rows, columns
