"""Which columns are the labels."""

import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import compress
from numbers import Integral
from pathlib import Path

from mldata._support.atomic import user_path
from mldata.errors import FormatError, InputError, UnknownNameError
from mldata.formats import mulan_xml
from mldata.formats.options import Labels

HOW_TO_NAME_LABELS = (
    "Pass labels= (--labels): their names, a glob such as 'tag_*', a Mulan XML file, "
    "or a count (n for the first n columns, -n for the last n)."
)


def choose_labels(
    names: Sequence[str], labels: Labels | None, path: Path | None
) -> tuple[list[int], dict[str, str | None] | None]:
    """Return the label columns in the file's order, and their hierarchy if an XML file nests them.

    With no ``labels``, a Mulan XML beside ``path`` is used.
    """
    if labels is None and path is not None:
        labels = mulan_xml.find_beside(path, names)
    if labels is None:
        raise FormatError(f"nothing says which columns are the labels. {HOW_TO_NAME_LABELS}", path)
    if isinstance(labels, Integral) and not isinstance(labels, bool):
        count = int(labels)
        if not 0 < abs(count) <= len(names):
            problem = f"{abs(count):,} labels are asked for, and there are {len(names):,} columns."
            raise FormatError(f"{problem} {HOW_TO_NAME_LABELS}", path)
        return list(range(len(names))[:count] if count > 0 else range(len(names))[count:]), None
    if isinstance(labels, os.PathLike) or (
        isinstance(labels, str) and labels.lower().endswith(".xml") and labels not in names
    ):
        return _from_xml(names, user_path(labels), path)
    if not isinstance(labels, Iterable) or not (chosen := match_columns(names, labels, path)):
        raise InputError(f"labels={labels!r} names no columns. {HOW_TO_NAME_LABELS}")
    return chosen, None


def match_columns(names: Sequence[str], patterns: str | Iterable[str], path: Path | None) -> list[int]:
    """The columns that have these names, or else match them as globs, or else but for case and padding."""
    wanted = {patterns} if isinstance(patterns, str) else set(map(str, patterns))
    chosen = {index for index, name in enumerate(names) if name in wanted}
    unmatched = sorted(wanted.difference(names))
    plain = [name.strip().casefold() for name in names] if unmatched else []
    for pattern in unmatched:
        folded = pattern.strip().casefold()
        exact = [index for index, name in enumerate(names) if fnmatchcase(name, pattern)]
        loose = [index for index, name in enumerate(plain) if name == folded or fnmatchcase(name, folded)]
        # A label that a glob misses would become a feature. Brackets show that the case is meant.
        if exact and "[" not in pattern and (missed := set(loose).difference(exact, chosen)):
            raise InputError(
                f"In {path or 'the table'}, {pattern!r} matches {names[exact[0]]!r}, but "
                f"{names[min(missed)]!r} only in another letter case or spacing. Rename that column, list "
                "the names, or spell out the case in brackets: '[Tt]ag*' takes both cases, and '[t]ag*' one."
            )
        if not (found := exact or loose):
            raise UnknownNameError(
                f"{path or 'The table'} has no column {pattern!r}. {_hint(pattern, names)}"
            )
        chosen.update(found)
    return sorted(chosen)


def _hint(missing: str, names: Sequence[str]) -> str:
    from difflib import get_close_matches

    if near := get_close_matches(missing, names[:5000]):
        return f"Did you mean {' or '.join(map(repr, near))}?"
    shown = names if len(names) <= 12 else [*names[:6], "...", *names[-6:]]
    return f"Its columns are {', '.join(shown)}."


def _from_xml(
    names: Sequence[str], xml: Path, path: Path | None
) -> tuple[list[int], dict[str, str | None] | None]:
    parents = mulan_xml.read_labels(xml)
    chosen = list(compress(range(len(names)), map(parents.__contains__, names)))
    if absent := parents.keys() - {names[index] for index in chosen}:
        first = next(label for label in parents if label in absent)
        raise FormatError(
            f"{xml} names the label {first!r}, which is not a column here. Correct the XML, or choose the "
            "labels with labels= (--labels).",
            path,
        )
    nested = any(parent is not None for parent in parents.values())
    return chosen, {names[index]: parents[names[index]] for index in chosen} if nested else None
