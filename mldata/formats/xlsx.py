"""Excel workbooks, through python-calamine. Formulas give the values that Excel last stored."""

import warnings
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Unpack

import numpy as np
import pyarrow as pa

from mldata._support.arrow import arrow_array, string_array
from mldata._support.extras import needs
from mldata._support.names import choose
from mldata.dataset import Dataset
from mldata.errors import FormatError, LimitError
from mldata.formats import limits
from mldata.formats.binary import damage_reported, open_seekable
from mldata.formats.options import ReadOptions
from mldata.formats.tables import TableChoices, grid
from mldata.formats.tables.assembly import read_tables
from mldata.formats.tables.roles import verbatim_columns
from mldata.formats.tables.source import Source
from mldata.formats.tables.spelling import decimal_mark, unguarded

MAX_SHEET_CELLS = 2**25
_PIECE_BYTES = 2**19


def read_xlsx(
    paths: list[Path],
    options: ReadOptions,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    **choices: Unpack[TableChoices],
) -> Dataset:
    def verbatim(names: list[str]) -> set[int]:
        return verbatim_columns(names, options, choices)

    sources = [load_sheet(path, verbatim, sheet=sheet, decimal=decimal, header=header) for path in paths]
    return read_tables(sources, options, choices)


def load_sheet(
    path: Path,
    verbatim: Callable[[list[str]], set[int]],
    *,
    sheet: str | None,
    decimal: str | None,
    header: bool | None,
) -> Source:
    grid.check_decimal(decimal)
    numbered = [
        (line, row) for line, row in enumerate(_cells(path, sheet), 1) if not all(map(_is_blank, row))
    ]
    sample = [list(map(_text, row)) for _, row in numbered[: grid.ROWS_TO_FIND_HEADER]]
    if not sample:
        raise FormatError("the sheet is empty. Choose another with sheet=.", path)
    found = grid.find_header(sample, header)
    names = [unguarded(name.strip()) for name in found.names or ()] or [
        f"column{i}" for i in range(len(sample[0]))
    ]
    lines = [line for line, _ in numbered[found.start :]]
    as_text = verbatim(names)
    columns = []
    for index, cells in enumerate(
        zip(*(row for _, row in numbered[found.start :]), strict=True) if lines else [()] * len(names)
    ):
        if {*map(type, cells)} <= {float, int}:
            columns.append(pa.chunked_array([arrow_array(np.array(cells, dtype=np.float64))]))
            continue
        texts = [_text(cell, exact=index not in as_text) for cell in cells]
        if index not in as_text:
            decimal = decimal or decimal_mark(cell for cell in cells if isinstance(cell, str))
        columns.append(pa.chunked_array([string_array(texts)]))
    source = Source(names, columns, len(lines), path, lines.__getitem__, typed_by_hand=True, decimal=decimal)
    return replace(source, ignores_case=True, has_stray_spaces=True, has_header=found.names is not None)


def _is_blank(cell: Any) -> bool:
    return isinstance(cell, str) and not cell.strip()


def _text(cell: Any, *, exact: bool = False) -> str:
    """With ``exact``, a number among text is spelled in a way that no decimal mark can change."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    if exact and "." in text:
        digits, _, exponent = text.partition("e")
        whole, _, fraction = digits.partition(".")
        return f"{whole}{fraction}e{int(exponent or 0) - len(fraction)}"
    return text


def _cells(path: Path, sheet: str | None) -> list[list[Any]]:
    with needs("python-calamine", "Reading an Excel file"):
        import python_calamine as calamine

    # Newer releases of calamine warn about the default of an option that older ones lack.
    quiet = warnings.catch_warnings(action="ignore", category=DeprecationWarning)
    with open_seekable(path) as stream, damage_reported(path, "an .xlsx workbook"), quiet:
        _check_size(stream, path)
        stream.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(stream)
        if sheet is not None:
            return book.get_sheet_by_name(choose(sheet, book.sheet_names, "sheet")).to_python(
                skip_empty_area=False
            )
        shown = [
            book.get_sheet_by_name(each.name)
            for each in book.sheets_metadata
            if each.visible == calamine.SheetVisibleEnum.Visible
            and each.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        tables = [each for each in shown if each.height > 1 and each.width > 1] or [
            each for each in shown if each.height
        ][:1]
        if len(tables) > 1:
            names = ", ".join(repr(each.name) for each in tables)
            raise FormatError(f"several sheets hold a table: {names}. Choose one with sheet=.", path)
        return tables[0].to_python(skip_empty_area=False) if tables else []


def _check_size(stream: BinaryIO, path: Path) -> None:
    """calamine sets memory aside for every cell up to the furthest one, and ends the process if it cannot."""
    with zipfile.ZipFile(stream) as archive:
        archive.getinfo("xl/workbook.xml")
        limits.check_inflated(path, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with archive.open(member) as xml:
                rows, columns = _extent(iter(lambda: xml.read(_PIECE_BYTES), b""))
            if rows * columns > MAX_SHEET_CELLS:
                raise LimitError(
                    f"A sheet of {path} spans {rows:,} rows and {columns:,} columns, and the limit is "
                    f"{MAX_SHEET_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV."
                )


def _extent(pieces: Iterator[bytes]) -> tuple[int, int]:
    """The furthest row and column among the cells that have contents, such as ``<c r="AB12">``."""
    rows, columns, tail = 0, 0, b""
    for piece in pieces:
        text = np.frombuffer(tail + piece + b">" * 16, np.uint8)
        tail = piece[-256:]
        equals, closings = np.flatnonzero(text == ord("=")), np.flatnonzero(text == ord(">"))
        starts = equals[(text[equals - 1] == ord("r")) & (text[equals - 2] <= ord(" "))] + 2
        ends = closings[closings.searchsorted(starts)]
        starts = starts[(text[ends - 1] != ord("/")) & (ends < len(text) - 16)]
        row, column, is_open = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64), starts > 0
        for step in range(14):
            character = text[starts + step]
            is_digit, is_letter = character - 48 < 10, (character | 32) - 97 < 26
            if not (is_open := is_open & (is_digit | is_letter)).any():
                break
            row = np.where(is_open & is_digit, row * 10 + (character & 15), row)
            column = np.where(is_open & is_letter, np.minimum(column, 2**32) * 26 + (character & 31), column)
        rows, columns = int(row[column > 0].max(initial=rows)), int(column.max(initial=columns))
    return rows, columns
