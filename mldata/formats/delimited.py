"""CSV and TSV. Arrow reads a tidy file; the csv module takes over where that fails, and names the line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple, Unpack

from mldata.dataset import Dataset
from mldata.errors import FormatError, InputError
from mldata.formats.contents import Contents
from mldata.formats.files import decode
from mldata.formats.options import ReadOptions
from mldata.formats.tables import TableChoices, grid, tidy_csv
from mldata.formats.tables.assembly import read_tables
from mldata.formats.tables.roles import verbatim_columns
from mldata.formats.tables.source import Source
from mldata.formats.tables.spelling import decimal_mark, unguarded

# In order of preference where two fit equally: a comma may also be a decimal mark.
DELIMITERS = "\t;,|"
_SAMPLE_CHARACTERS = 2**15
_SEPARATOR_LINE = re.compile(rb'"?sep=([ !#-~\t])"?[,;\t]*(?=[\r\n])', re.I)
_THOUSANDS_POINT = re.compile(rb'(?<![^;\r\n])[ "]*+(-?[1-9]\d{0,2}\.\d{3})[ "]*+(?![^;\r\n])')
_BINARY_STARTS = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx", b"PAR1": "parquet"}


class _Record(NamedTuple):
    """``end`` is the number of characters read up to the end of the record."""

    line: int
    cells: list[str]
    text: str
    end: int


def read_delimited(
    paths: list[Path],
    options: ReadOptions,
    *,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    **choices: Unpack[TableChoices],
) -> Dataset:
    sources = [
        load_delimited(
            path,
            lambda names: verbatim_columns(names, options, choices),
            encoding=options.encoding,
            delimiters=DELIMITERS if delimiter is None else _one_character(delimiter),
            decimal=decimal,
            header=header,
        )
        for path in paths
    ]
    return read_tables(sources, options, choices)


def _one_character(delimiter: object) -> str:
    if not (isinstance(delimiter, str) and re.fullmatch(r"[\t !#-~]", delimiter)):
        raise InputError(f'delimiter= must be one character, such as ";" or "\\t", not {delimiter!r}.')
    return delimiter


def load_delimited(
    path: Path,
    verbatim: Callable[[list[str]], set[int]],
    *,
    encoding: str | None,
    delimiters: str,
    decimal: str | None,
    header: bool | None,
) -> Source:
    """``verbatim(names)`` gives the columns that must stay text, such as identifiers with leading zeros."""
    grid.check_decimal(decimal)
    text, stated = _text(path, encoding)
    # The csv module's limit on a field is global, and shorter than some documents.
    csv.field_size_limit(2**31 - 1)
    delimiter, sample = _sample(text, stated or delimiters)
    found = _header(sample, header, delimiter)
    body = [record.cells for record in sample[found.start :]]
    names = grid.column_names(found, body)
    as_text = verbatim(names)
    may_be_numbers = (
        column for index, column in enumerate(zip_longest(*body, fillvalue="")) if index not in as_text
    )
    decimal = decimal or decimal_mark(chain.from_iterable(may_be_numbers))

    def rows() -> Iterator[tuple[int, list[str]]]:
        return (record[:2] for record in islice(_records(text, delimiter), found.start, None))

    # Where semicolons separate, a point is as likely to group thousands.
    if decimal is None and delimiter == ";" and ord(".") in text and _THOUSANDS_POINT.search(text.read()):
        decimal = _settled_mark(rows(), as_text, path)

    def line_of(row: int) -> int:
        return next(islice(rows(), row, None), (0,))[0]

    characters = sample[found.start - 1].end if found.start else 0
    offset = len(text.read(4 * characters).decode(errors="ignore")[:characters].encode())
    columns = tidy_csv.parse(text.after(offset), body, len(names), as_text, delimiter, decimal or ".")
    if columns is None:
        source = grid.from_rows(names, rows(), path, decimal, as_text)
    else:
        source = Source(names, columns, len(columns[0]), path, line_of, typed_by_hand=True, decimal=decimal)
    return replace(
        source, ignores_case=True, has_stray_spaces=not found.is_exact, has_header=found.names is not None
    )


def _settled_mark(rows: Iterator[tuple[int, list[str]]], as_text: set[int], path: Path) -> str | None:
    """The decimal mark that any row shows. If none does, a number such as 1.200 is refused."""
    doubt = None
    for line, row in rows:
        cells = [cell for index, cell in enumerate(row) if index not in as_text]
        if mark := decimal_mark(cells):
            return mark
        if doubt is None and (found := _THOUSANDS_POINT.search(";".join(cells).encode())):
            problem = (
                f'the point in {found[1].decode()} may mark decimals or thousands. Pass decimal="." or ",".'
            )
            doubt = FormatError(problem, path, line)
    if doubt:
        raise doubt
    return None


def _text(path: Path, encoding: str | None) -> tuple[Contents, str | None]:
    """The file's text, and the delimiter if a first line such as ``sep=;`` tells it to Excel."""
    text = Contents.as_utf8(path, encoding)
    start = text.read(_SAMPLE_CHARACTERS)
    if real_format := _BINARY_STARTS.get(start[:4]):
        raise FormatError(f'this is not text. Rename it, or pass format="{real_format}".', path)
    stated = _SEPARATOR_LINE.match(start)
    return (text.after(stated.end()), stated[1].decode()) if stated else (text, None)


def _records(contents: Contents, delimiter: str) -> Iterator[_Record]:
    """The rows that are not blank."""
    held: list[str] = []

    def lines() -> Iterator[str]:
        try:
            with io.TextIOWrapper(contents.open(), encoding="utf-8", newline="") as stream:
                for line in stream:
                    held.append(line)
                    yield line
        except UnicodeDecodeError:
            decode(contents.read(), contents.path)

    number, end = 1, 0
    for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
        text = "".join(held)
        if len(held) > 1:
            # A quote that is never closed would swallow the rows below it.
            try:
                next(csv.reader(held, delimiter=delimiter, skipinitialspace=True, strict=True))
            except csv.Error:
                problem = 'a quote (") opens a value and is not closed. Write a quote within a value twice.'
                raise FormatError(problem, contents.path, number) from None
        end += len(text)
        if any(map(str.strip, cells)):
            yield _Record(number, cells, text, end)
        number += len(held)
        held.clear()


def _sample(text: Contents, delimiters: str) -> tuple[str, list[_Record]]:
    """The delimiter that gives the most rows the same width, and the first rows."""
    samples: dict[str, list[_Record]] = {}
    errors = []
    start = text.read(8 * _SAMPLE_CHARACTERS)
    for delimiter in [each for each in delimiters if each.encode() in start] or delimiters[:1]:
        sample: list[_Record] = []
        try:
            for record in islice(_records(text, delimiter), grid.ROWS_TO_FIND_HEADER):
                sample.append(record)
                if (
                    record.end > _SAMPLE_CHARACTERS
                    and len(sample) > 3
                    and len(record.cells) == len(sample[-3].cells)
                ):
                    break
        except FormatError as error:
            errors.append(error)
        if sample:
            samples[delimiter] = sample
    if not samples:
        raise errors[0] if errors else FormatError("the file is empty. Save or download it again.", text.path)

    def agreement(delimiter: str) -> int:
        widths = Counter(len(record.cells) for record in samples[delimiter] if len(record.cells) > 1)
        return max(widths.values(), default=0)

    best = max(samples, key=agreement)
    return best, samples[best]


def _header(sample: list[_Record], header: bool | None, delimiter: str) -> grid.Header:
    def all_quoted(record: _Record) -> bool:
        rebuilt = delimiter.join(quoted(cell) for cell in record.cells)
        return record.text.startswith('"') and record.text.rstrip("\r\n") == rebuilt

    # R and mldata quote every name and no number, and then names may look like anything.
    same_width = all(len(record.cells) == len(sample[0].cells) for record in sample[1:2])
    if header is not False and all_quoted(sample[0]) and same_width and not any(map(all_quoted, sample[1:2])):
        return grid.Header(1, [unguarded(name) for name in sample[0].cells], is_exact=True)
    found = grid.find_header([record.cells for record in sample], header)
    if found.names is not None:
        found.names = [unguarded(name.strip()) for name in found.names]
    return found


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
