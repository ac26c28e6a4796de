"""Excel workbooks, through python-calamine. Formulas give the values that Excel last stored."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from mldata._support.arrow import arrow_array, arrow_columns, string_array
from mldata._support.extras import needs
from mldata._support.names import choose
from mldata.dataset import Dataset
from mldata.errors import FormatError
from mldata.formats.binary import damage_reported, open_seekable
from mldata.formats.options import ReadOptions
from mldata.formats.tables import TableChoices, grid
from mldata.formats.tables.assembly import read_tables
from mldata.formats.tables.roles import verbatim_columns
from mldata.formats.tables.source import Source
from mldata.formats.tables.spelling import decimal_mark, unguarded
from mldata.formats.xlsx_size import check_size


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
    columns, decimal = _columns(
        [row for _, row in numbered[found.start :]], len(names), verbatim(names), decimal
    )
    source = Source(names, columns, len(lines), path, lines.__getitem__, typed_by_hand=True, decimal=decimal)
    return replace(source, ignores_case=True, has_stray_spaces=True, has_header=found.names is not None)


def _columns(
    rows: list[list[Any]], width: int, as_text: set[int], decimal: str | None
) -> tuple[list[Any], str | None]:
    """The columns, and the decimal mark that was given or that the cells of text show."""
    if rows and _are_numbers(chain.from_iterable(rows)):  # Row by row, cells lie in the order of memory.
        matrix = np.fromiter(chain.from_iterable(rows), np.float64).reshape(len(rows), -1)
        return [pa.chunked_array([column]) for column in arrow_columns(matrix)], decimal
    columns = []
    for index, cells in enumerate(zip(*rows, strict=True) if rows else [()] * width):
        if _are_numbers(cells):
            columns.append(arrow_array(np.array(cells, dtype=np.float64)))
            continue
        if index not in as_text:
            decimal = decimal or decimal_mark(cell for cell in cells if isinstance(cell, str))
        columns.append(string_array(_text(cell, exact=index not in as_text) for cell in cells))
    return [pa.chunked_array([column]) for column in columns], decimal


def _are_numbers(cells: Iterable[Any]) -> bool:
    return {*map(type, cells)} <= {float, int}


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
        check_size(stream, path)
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
