"""The part of an ARFF file before its rows."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mldata._support.matrices import Array
from mldata.errors import LimitError
from mldata.formats import limits
from mldata.formats.arff.dates import DEFAULT_PATTERN, DateFormat
from mldata.formats.arff.lexer import Tokens
from mldata.formats.chunks import Fault, shown
from mldata.formats.columns import Kind
from mldata.formats.tokens import distinct, interleave, tokens_before

_GAPS = bytes(range(ord(" ") + 1)) + b","
_DATA = re.compile(rb"@[dD][aA][tT][aA](?![^\0- ,%{])")
_FIRST_WORD = re.compile(rb"(?:[\0- ,]++|%[^\r\n]*+)*+([^\0- ,%'\"]{0,41})")
_SIMPLE_KINDS: dict[str, Kind] = {
    "numeric": "numeric",
    "real": "numeric",
    "integer": "numeric",
    "string": "string",
}
_TYPES = "numeric, string, date or a list of values such as {0,1}"


class AttributeType(NamedTuple):
    kind: Kind
    levels: tuple[str, ...] = ()
    date_format: DateFormat | None = None


@dataclass
class Header:
    """Attribute i has the type ``types[type_indices[i]]``. The rows start at the offset ``end``."""

    relation: str
    names: list[str]
    types: list[AttributeType]
    type_indices: Array
    end: int


def parse_header(text: bytes, path: Path) -> Header:
    first = _FIRST_WORD.match(text)
    assert first
    if first[1].lower() != b"@relation":
        found = shown(first[1]) if first[1] else "none" if text else "nothing: it is empty"
        raise Fault(
            f"an ARFF file starts with @relation, but this has {found}. Check the file.", first.start(1)
        )
    data = _find_data(text)
    if not data and len(text) > limits.MAX_HEADER_BYTES:
        raise LimitError(
            f"{path} has no @data within the limit of {limits.MAX_HEADER_BYTES / 2**20:g} MiB for a header. "
            "Check that the line is there."
        )
    tokens = Tokens(text[: data.start()] if data else text)
    lines = np.flatnonzero(np.diff(tokens.line_bounds))
    firsts, stops, ends = tokens.line_bounds[lines], tokens.line_bounds[lines + 1], tokens.line_ends[lines]
    if stops[0] != 2:
        raise tokens.fault("@relation takes one name. Put quotes around a name with spaces.", 0)
    _check_braces(tokens, ends[0])
    firsts, stops, ends = firsts[1:], stops[1:], ends[1:]

    # Thousands of attributes share a few declarations, so each distinct one is parsed once.
    keywords = interleave(tokens.edges[2 * firsts], tokens.edges[2 * firsts + 1])
    examples, _ = distinct(tokens.text, keywords, stops - firsts > 1)
    strays = (each for each in examples if not _is_attribute(tokens, firsts[each], stops[each]))
    count = next(strays, len(firsts))
    name_tokens = firsts[:count] + 1
    declarations = interleave(tokens.edges[2 * name_tokens + 1], ends[:count])
    examples, numbers = distinct(tokens.text, declarations, np.zeros(count, dtype=int))
    parsed = [_parse_type(tokens, name_tokens[each], stops[each], ends[each]) for each in examples]
    if count < len(firsts):
        line = tokens.text[tokens.edges[2 * firsts[count]] : ends[count]]
        raise tokens.fault(f"expected '@attribute NAME TYPE' or '@data', not {shown(line)}.", firsts[count])
    if not data:
        raise Fault("the file ends before @data. It may be cut short.", len(text.rstrip()))
    if not count:
        raise Fault("no attributes are declared before @data.", data.start())

    names = tokens.words(name_tokens)
    if len(set(names)) < len(names):
        position = _first_repeat(names)
        raise tokens.fault(f"a second attribute is named {names[position]!r}. Rename one.", firsts[position])
    types = {each: index for index, each in enumerate(dict.fromkeys(parsed))}
    type_indices = np.array([types[each] for each in parsed])[numbers]
    return Header(tokens.word(1), names, list(types), type_indices, data.end())


def _find_data(text: bytes) -> re.Match[bytes] | None:
    searched = 0
    for found in _DATA.finditer(text, 0, limits.MAX_HEADER_BYTES):
        before = text[searched : found.start()]
        if any(line_break in before[len(before.rstrip(_GAPS)) :] for line_break in b"\r\n"):
            return found
        searched = found.start()
    return None


def _check_braces(tokens: Tokens, relation_end: int) -> None:
    """A brace opens after an attribute's name or later, and closes before the next one opens."""
    opens, closes = tokens.opens, tokens.closes
    words = tokens_before(tokens.edges, opens) - tokens.line_bounds[tokens.line_ends.searchsorted(opens)]
    stray = opens[(words < 2) | (opens < relation_end)]
    unopened = closes[opens.searchsorted(closes) <= np.arange(len(closes))]
    nested = opens[1:][
        np.diff(closes.searchsorted(opens)) + np.diff(tokens.line_ends.searchsorted(opens)) == 0
    ]
    if (misplaced := np.concatenate([stray, unopened, nested])).size:
        raise Fault(
            "a brace is out of place. Put quotes around a name or value that has one.", misplaced.min()
        )


def _is_attribute(tokens: Tokens, first: int, stop: int) -> bool:
    return stop - first > 1 and tokens.raw(first).lower() == b"@attribute"


def _first_repeat(words: list[str]) -> int:
    seen: set[str] = set()
    return next(position for position, word in enumerate(words) if word in seen or seen.add(word))  # type: ignore[func-returns-value]


def _parse_type(tokens: Tokens, name: int, stop: int, line_end: int) -> AttributeType:
    """The type after the token ``name``. Like Weka, this ignores what follows, such as a weight or range."""

    def refuse(problem: str) -> Fault:
        return tokens.fault(f"the attribute {tokens.word(name)!r} {problem}", name)

    def before_next(braces: Array) -> int | None:
        following = braces[braces.searchsorted(tokens.edges[2 * name + 1]) :][:1]
        return (
            int(tokens_before(tokens.edges, following)[0])
            if following.size and following[0] < line_end
            else None
        )

    opened = before_next(tokens.opens)
    if opened == name + 1:
        if (closed := before_next(tokens.closes)) is None:
            raise refuse("has no } after its values. They must all be on one line.")
        levels = tokens.words(np.arange(opened, closed))
        if len(set(levels)) < len(levels):
            raise refuse(f"declares the value {levels[_first_repeat(levels)]!r} twice. Remove one.")
        return AttributeType("nominal", tuple(levels))

    words = tokens.words(np.arange(name + 1, opened or stop)[:2])
    if not words:
        raise refuse(f"has no type. Add {_TYPES}.")
    kind = words[0].lower()
    if kind in _SIMPLE_KINDS:
        return AttributeType(_SIMPLE_KINDS[kind])
    if kind == "relational":
        raise refuse("is relational. Relational (multi-instance) attributes are not supported: flatten it.")
    if kind != "date":
        raise refuse(f"has the type {words[0]!r}, not {_TYPES}. Put quotes around a name with spaces.")
    pattern = words[1] if len(words) > 1 else DEFAULT_PATTERN
    try:
        return AttributeType("date", date_format=DateFormat(pattern))
    except ValueError as error:
        raise refuse(f"has the date format {pattern[:60]!r}, and {error}.") from None
