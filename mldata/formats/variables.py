"""Finding the features and labels among the named matrices of a MATLAB, NumPy or R file."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mldata._support.matrices import Matrix
from mldata._support.names import some_of
from mldata.dataset import Dataset, default_names
from mldata.errors import FormatError, InputError
from mldata.formats import limits
from mldata.formats.arrays import feature_matrix, is_matrix, label_codes
from mldata.formats.assemble import stacked_matrices
from mldata.formats.options import Labels

# A matrix, a list of strings, or a word for something that cannot be data, such as "function".
Variables: TypeAlias = Mapping[str, Any]
Names: TypeAlias = str | Sequence[str] | None

MOST_CELLS_OF_MATRICES = 10
_TRANSPOSED = "'"
_PARTS = {
    "train": ("train", "training", "tr", "trn"),
    "validation": ("validation", "valid", "val"),
    "test": ("test", "testing", "te", "ts", "tst", "t"),
    "": ("",),
}
_NAMED_PARTS = {1: ("",), 2: ("train", "test"), 3: ("train", "validation", "test")}
_FEATURE_WORDS = ("data", "x", "features", "feature", "fea", "1", "2")
_LABEL_WORDS = ("target", "targets", "y", "labels", "label", "1", "2")
_USUAL_PAIRS = {("data", "target"), ("data", "targets"), ("x", "y"), ("1", "2")}
_NAME_LISTS = {
    "feature": ("featurenames", "featurename", "attributenames"),
    "label": ("labelnames", "labelname", "targetnames", "classnames", "classname", "labels"),
}


class _Layout(NamedTuple):
    """For each split ("" for the whole), the variable of the features and that of the labels."""

    features: dict[str, str]
    labels: dict[str, str]
    is_usual: bool = True


def find_dataset(variables: Variables, path: Path, *, features: Names, labels: Labels | None) -> Dataset:
    """The Dataset that the variables hold. ``features`` and ``labels`` name variables, where needed."""
    matrices = {name: value for name, value in variables.items() if is_matrix(value)}
    # Other formats are told how many labels there are. Here a count can only be checked.
    count = abs(labels) if isinstance(labels, int) else None
    named = None if count else _named(labels, "labels", matrices, variables, path)
    given = _named(features, "features", matrices, variables, path)
    for name in [*(named or {}).values(), *(given or {}).values()]:
        if name not in matrices:  # B' is the transpose of B, as in MATLAB.
            matrices[name] = matrices[name[:-1]].T
    layouts = [each for each in _layouts(matrices, given, named) if _turns(each, matrices)]
    usual = [layout for layout in layouts if layout.is_usual] or layouts
    if len(usual) != 1:
        problem = "more than one set of variables could be" if usual else "no variables of matching size are"
        raise _ambiguous(f"{problem} the features and the labels", variables, path)
    (layout,) = usual
    turns = _turns(layout, matrices)
    if len(turns) > 1 and turns[0][0] == turns[1][0] and named is None:
        names = list(layout.labels.values())
        raise FormatError(
            f"{names[0]} is square, so it could be transposed. Pass {_labels_option(names)} if its rows are "
            f"the examples, and {_labels_option([name + _TRANSPOSED for name in names])} if its columns are. "
            f"{_listing(variables)}",
            path,
        )
    dataset = _stack(layout, turns[0], matrices, variables, path)
    if count and count != dataset.Y.shape[1]:
        raise FormatError(f"it has {dataset.Y.shape[1]:,} labels, not {count:,}. Leave out labels=.", path)
    return dataset


def _labels_option(names: list[str]) -> str:
    return f'labels={json.dumps(names if names[1:] else names[0])} (--labels "{",".join(names)}")'


def _named(
    names: Any, option: str, matrices: Variables, variables: Variables, path: Path
) -> dict[str, str] | None:
    if names is None:
        return None
    listed = [str(name) for name in names] if isinstance(names, list | tuple) else [str(names)]
    for name in listed:
        if name.removesuffix(_TRANSPOSED) not in matrices:
            raise _ambiguous(f"there is no matrix {name!r}", variables, path)
    if len(listed) not in _NAMED_PARTS:
        raise InputError(f"For {path}, {option}= takes one variable's name, or a (train, test) pair.")
    return dict(zip(_NAMED_PARTS[len(listed)], listed, strict=True))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _by_word(matrices: Variables, words: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """For each word, the variable of that name, and the variables of that name in train, test and so on."""
    groups, plain = [], {name: _plain(name) for name in matrices}
    for word in words:
        if not any(word in spelling for spelling in plain.values()):
            continue
        parts = {}
        for part, spellings in _PARTS.items():
            wanted = {joined for each in spellings for joined in (each + word, word + each)}
            if word.isdigit() and not part:  # the elements of a cell pair, such as train{1}
                continue
            parts[part] = [
                name for name in matrices if plain[name] in wanted and (not word.isdigit() or "{" in name)
            ]
        groups += [(word, {"": name}) for name in parts.pop("", [])]
        present = {part: names for part, names in parts.items() if names}
        if present:
            groups += [(word, dict(zip(present, each, strict=True))) for each in product(*present.values())]
    return groups[:100]


def _layouts(
    matrices: Variables, features: dict[str, str] | None, labels: dict[str, str] | None
) -> list[_Layout]:
    feature_groups = [("", features)] if features else _by_word(matrices, _FEATURE_WORDS)
    label_groups = [("", labels)] if labels else _by_word(matrices, _LABEL_WORDS)
    # Once one side is named, the other may be any matrix that fits, failing a conventional name.
    others = [("?", {"": name}) for name in matrices] if bool(features) != bool(labels) else []
    (label_groups if features else feature_groups).extend(others)
    layouts = []
    for (feature_word, inputs), (label_word, outputs) in product(feature_groups, label_groups):
        shared = {name.removesuffix(_TRANSPOSED) for name in inputs.values()}
        if inputs.keys() == outputs.keys() and shared.isdisjoint(
            n.removesuffix(_TRANSPOSED) for n in outputs.values()
        ):
            words = (feature_word, label_word)
            layouts.append(
                _Layout(inputs, outputs, words in _USUAL_PAIRS or ("" in words and "?" not in words))
            )
    return layouts


def _turns(layout: _Layout, matrices: Variables) -> list[tuple[bool, bool]]:
    """The ways of transposing X and Y that make all their sizes agree, the likeliest first."""
    turns = []
    for turn_x, turn_y in product((False, True), repeat=2):
        x_shapes = [matrices[name].shape[:: -1 if turn_x else 1] for name in layout.features.values()]
        y_shapes = [matrices[name].shape[:: -1 if turn_y else 1] for name in layout.labels.values()]
        rows, widths = zip(*x_shapes, strict=True)
        label_rows, label_widths = zip(*y_shapes, strict=True)
        # With fewer examples than labels, a transposed X more likely means two matrices that do not match.
        plausible = not turn_x or sum(rows) > label_widths[0]
        if plausible and rows == label_rows and len(set(widths)) == len(set(label_widths)) == 1:
            turns.append((turn_x, turn_y))
    return turns


def _stack(
    layout: _Layout, turn: tuple[bool, bool], matrices: Variables, variables: Variables, path: Path
) -> Dataset:
    def upright(names: dict[str, str], transposed: bool) -> list[Matrix]:
        return [matrices[name].T if transposed else matrices[name] for name in names.values()]

    inputs, outputs = upright(layout.features, turn[0]), upright(layout.labels, turn[1])
    names = {
        kind: _column_names(kind, parts[0].shape[1], variables, path)
        for kind, parts in (("feature", inputs), ("label", outputs))
    }
    decoded = [
        label_codes(part, name, names["label"], path)
        for part, name in zip(outputs, layout.labels.values(), strict=True)
    ]
    ends = np.cumsum([part.shape[0] for part in inputs])
    splits = dict(zip(layout.features, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
    return Dataset._from_decoded(
        feature_matrix(inputs),
        stacked_matrices(decoded),
        names["feature"],
        names["label"],
        splits=splits if len(splits) > 1 else {},
    )


def _column_names(kind: str, count: int, variables: Variables, path: Path) -> list[str]:
    limits.check_dimensions(path, columns=count)
    for name, value in variables.items():
        fits = isinstance(value, list) and len(value) == count and _plain(name) in _NAME_LISTS[kind]
        if fits and (kind == "feature" or len(set(value)) == count):
            return list(value)
    return default_names(kind, count)


def _listing(variables: Variables) -> str:
    def about(value: Any) -> str:
        if isinstance(value, str | list):
            return value if isinstance(value, str) else "text"
        return " x ".join(f"{side:,}" for side in value.shape) or "scalar"

    shown = [f"{name} ({about(value)})" for name, value in variables.items()]
    return f"Its variables are {some_of(shown, 30, None) or 'none'}."


def _ambiguous(problem: str, variables: Variables, path: Path) -> FormatError:
    return FormatError(
        f'{problem}. {_listing(variables)} Name them with features="A" and labels="B" (--labels B), or with '
        "a (train, test) pair of names for each.",
        path,
    )
