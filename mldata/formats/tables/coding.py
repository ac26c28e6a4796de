"""What a column that is not plainly numeric holds: numbers, dates, categories, text or identifiers."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mldata._support.arrow import arrow_array
from mldata._support.matrices import Array
from mldata.errors import FormatError
from mldata.formats.assemble import MIN_ROWS_OF_IDENTIFIER
from mldata.formats.columns import Column, Kind
from mldata.formats.label_values import meaning
from mldata.formats.tables import values
from mldata.formats.tables.roles import Role
from mldata.formats.tables.source import Source, numpy_values
from mldata.formats.tables.spelling import MISSING, names_identifier, names_text, unguarded
from mldata.formats.tables.words import (
    Words,
    any_cell,
    arrow_parts,
    as_strings,
    is_list,
    is_number,
    one_spelling,
    words_of,
)
from mldata.formats.vectors import Numbers

DISTINCT_SHARE_OF_IDENTIFIER = 0.9
MIN_WORDS_OF_TEXT = 3
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+")


def code(sources: Sequence[Source], index: int, role: Role) -> list[tuple[Column, Any]]:
    """One column of all the sources as numbers or as codes of levels. A column of vectors gives several."""
    name, held = sources[0].names[index], [source.columns[index] for source in sources]
    if role not in ("id", "text", "category") and all(
        isinstance(part, Numbers) and part.positions is not None for part in held
    ):
        return [(Column(name), Numbers.joined(held))]
    parts = arrow_parts(sources, index)
    try:
        if any(is_list(part.type) for part in parts):
            return _lists(name, parts, sources)
        if role in ("id", "text") or (role == "open" and _is_identifier(name, parts)):
            return [_verbatim(name, "string" if role == "text" else "id", parts, sources[0])]
        if role != "category" and (numbers := _numbers(name, parts, sources, role)):
            return [numbers]
        if role == "open" and name.casefold().endswith("text") and names_text(name):
            return [_verbatim(name, "string", parts, sources[0])]
        return [_from_words(name, parts, sources[0], role)]
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise FormatError(
            f"the column {name!r} is of type {parts[0].type}, which is not numbers, dates or text. "
            "Drop it, or name the columns to use in features=.",
            sources[0].path,
        ) from error


def _is_identifier(name: str, parts: list[Any]) -> bool:
    """A name such as "id" is not enough, since it may be a word whose occurrences are counted."""
    if not names_identifier(name) or any(pa.types.is_boolean(part.type) for part in parts):
        return False
    # A train and a test table may each number their rows from 0.
    distinct = sum(len(as_strings(part).unique().drop_null()) for part in parts)
    is_index = not name or name.startswith("Unnamed: ")
    if not distinct or not (is_index or distinct >= DISTINCT_SHARE_OF_IDENTIFIER * sum(map(len, parts))):
        return False
    return not any_cell(as_strings(parts[0][:100]), r"^[-+]?\d*[.,]\d*[1-9]\d*(e[-+]?\d+)?$")


def _numbers(name: str, parts: list[Any], sources: Sequence[Source], role: Role) -> tuple[Column, Any] | None:
    found = [_part_as_numbers(name, part, source, role) for part, source in zip(parts, sources, strict=True)]
    kinds = {each[0] for each in found if each}
    with_numbers = (
        [each and not np.isnan(numpy_values(each[1])).all() for each in found] if not all(found) else []
    )
    if any(with_numbers) and role != "label":
        raise FormatError(
            f"the column {name!r} holds numbers in one of the train and the test table, and text in the "
            "other. Correct it, or name it in categories=, texts= or ids=.",
            sources[-1].path,
        )
    if not all(found) or (role == "open" and names_text(name) and all(map(_holds_nothing, parts))):
        return None
    chunks = [chunk.cast(pa.float64(), safe=False) for each in found if each for chunk in each[1].chunks]
    return Column(name, "date" if "date" in kinds else "numeric"), pa.chunked_array(chunks, pa.float64())


def _sample(strings: Any) -> tuple[list[str], Array]:
    words = words_of([strings[: values.CELLS_TO_JUDGE_BY]])
    return words.levels, words.counts()


def _holds_nothing(part: Any) -> bool:
    return not is_number(part.type) and all(
        level.strip().casefold() in MISSING - {"nan"} for level in words_of([part]).levels[:20]
    )


def _part_as_numbers(name: str, part: Any, source: Source, role: Role) -> tuple[Kind, Any] | None:
    kind = part.type
    if is_number(kind) or pa.types.is_null(kind):
        return "numeric", part if is_number(kind) else part.cast(pa.float64())
    if pa.types.is_temporal(kind):
        part = part.cast(pa.timestamp("ms")) if pa.types.is_date(kind) else part
        ticks = numpy_values(part.cast(pa.int64() if part.type.bit_width == 64 else pa.int32()))
        return "date", pa.chunked_array([arrow_array(ticks / _TICKS_PER_SECOND[part.type.unit])])
    if pa.types.is_dictionary(kind):
        return None
    strings = as_strings(part)
    if (numbers := values.plain_numbers(strings, source.decimal)) is not None:
        return "numeric", numbers
    if not values.kind_of(*_sample(strings)):
        return None
    words = words_of([strings])

    def blame(level: int, problem: str) -> FormatError:
        row = int(np.argmax(words.codes == level))
        advice = " If the column is something else, name it in categories=, texts= or ids=."
        cell = f"{words.levels[level][:60]!r} in the column {name!r}"
        return source.error(f"{cell} {problem}{advice if source.has_options else ''}", row)

    # A label may be "1" in one row and "yes" in the next, and a title may be "1984".
    is_lenient = role == "label" or (role == "open" and names_text(name))
    parsed = values.parse(words.levels, words.counts(), source.decimal, None if is_lenient else blame)
    return parsed and (parsed[0], pa.chunked_array([arrow_array(words.looked_up(parsed[1]).values)]))


def _verbatim(name: str, kind: Kind, parts: list[Any], source: Source) -> tuple[Column, Numbers]:
    """Each row is a level of its own: finding the few repeats of a text would only take time."""
    cells: list[str] = []
    for strings in map(as_strings, parts):
        strings = pc.ascii_trim(strings, " ") if source.has_stray_spaces else strings
        found = strings.to_pylist()
        found = [cell or "" for cell in found] if strings.null_count else found
        is_guarded = source.typed_by_hand and pc.any(pc.starts_with(strings, "'")).as_py()
        cells += map(unguarded, found) if is_guarded else found
    return Column(name, kind, tuple(cells)), Numbers(len(cells), np.arange(len(cells), dtype=np.float64))


def _from_words(name: str, parts: list[Any], source: Source, role: Role) -> tuple[Column, Numbers]:
    words = words_of(parts)
    if role == "label":
        return Column(name, "nominal", tuple(words.levels)), words.looked_up(np.arange(len(words.levels)))
    if role != "category" and all(pa.types.is_dictionary(part.type) for part in parts):
        declared = words_of(
            [pa.chunked_array([c.dictionary]) for part in parts for c in part.chunks[:1]]
        ).levels
        codes = {level: code for code, level in enumerate(dict.fromkeys(declared + words.levels))}
        return Column(name, "nominal", tuple(codes)), words.looked_up(
            [codes[level] for level in words.levels]
        )
    if role == "open" and (kind := _free_text_kind(name, words)):
        return _verbatim(name, kind, parts, source)
    spellings = one_spelling(words.levels, words.counts(), name, source)
    meanings = [np.nan if spelling is None else meaning(spelling) for spelling in spellings]
    if role != "category" and None not in meanings:
        return Column(name), words.looked_up(meanings)
    codes = {level: code for code, level in enumerate(sorted(filter(None, set(spellings))))}
    return Column(name, "nominal", tuple(codes)), words.looked_up(
        [codes.get(s or "", np.nan) for s in spellings]
    )


def _free_text_kind(name: str, words: Words) -> Kind | None:
    """Text and identifiers seldom repeat, and categories do."""
    if names_text(name) and 2 * len(words.levels) > len(words.codes):
        return "string"
    sample = [level for level in words.levels[:200] if level]
    lengths = [len(_WORD.findall(level[:200])) for level in sample]
    is_varied = 2 * len(words.levels) > words.counts()[[bool(level) for level in words.levels]].sum()
    if sample and sum(lengths) >= MIN_WORDS_OF_TEXT * len(sample) and (is_varied or len(words.levels) > 200):
        return "string"
    return "id" if is_varied and len(words.levels) >= MIN_ROWS_OF_IDENTIFIER else None


def _lists(name: str, parts: list[Any], sources: Sequence[Source]) -> list[tuple[Column, Any]]:
    """Vectors of numbers become a column for each position, and lists of words become text."""
    parts = [
        part.cast(pa.large_list(next(p.type.value_type for p in parts if is_list(p.type)))) for part in parts
    ]
    lists = pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
    if not is_number(lists.type.value_type):
        space = pa.scalar(" ", pa.large_string())
        joined = pc.binary_join(lists.cast(pa.large_list(pa.large_string())), space)
        return [_verbatim(name, "string", [joined], sources[0])]
    lengths = numpy_values(pc.list_value_length(lists))
    present = ~np.isnan(lengths)
    if len(sizes := np.unique(lengths[present])) > 1:
        raise FormatError(
            f"the lists in the column {name!r} have from {sizes[0]:g} to {sizes[-1]:g} numbers, so they are "
            "not a vector of features. Drop the column, or name the columns to use in features=.",
            sources[0].path,
        )
    cells = np.full((len(lists), int(sizes.max(initial=0))), np.nan, order="F")
    cells[present] = numpy_values(pc.list_flatten(lists)).reshape(present.sum(), cells.shape[1])
    return [(Column(f"{name}[{i}]"), Numbers(len(lists), cells[:, i])) for i in range(cells.shape[1])]
