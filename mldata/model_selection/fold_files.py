"""The fold file: a CSV table of each row's fold, under comment lines that say what it belongs to."""

import re
from dataclasses import asdict, dataclass
from itertools import count, takewhile

import numpy as np

from mldata._support import escaping, fingerprints
from mldata._support.atomic import StrPath, user_path, write_text
from mldata._support.matrices import Array
from mldata.errors import FormatError

FORMAT_VERSION = 1
_VERSION_KEY = "mldata_folds_format"
# A spreadsheet that saves the file again may quote a comment, pad it with separators or change them.
_PADDING = ' \t,;"'
_COMMENT = re.compile(r"#\s*(\w+)\s*:\s*(.*)")
_SEPARATORS = re.compile(f"[{_PADDING}]+")
_RESTORE = "Restore the file, or make the folds again."


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a set of folds was made. ``groups`` is None, "duplicates" or "given"."""

    method: str
    order: int
    random_state: int
    groups: str | None


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The data that folds belong to. Folds made from labels alone know only ``labels_fingerprint``."""

    dataset: str | None
    dataset_fingerprint: str | None
    labels_fingerprint: str


def assignment_fingerprint(assignments: Array) -> str:
    return fingerprints.of_values(assignments)


def write(path: StrPath, assignments: Array, recipe: Recipe, origin: Origin, *, overwrite: bool) -> None:
    repeats, rows = assignments.shape
    facts = {
        _VERSION_KEY: FORMAT_VERSION,
        **asdict(origin),
        "folds_fingerprint": assignment_fingerprint(assignments),
        "rows": rows,
        "k": assignments.max() + 1,
        **asdict(recipe),
    }
    # Without separators and quotes, a dataset's name cannot start a spreadsheet cell of its own.
    lines = [
        f"# {key}: {_SEPARATORS.sub(' ', escaping.one_line(str(value)))}"
        for key, value in facts.items()
        if value is not None
    ]
    lines.append(",".join(["row", *(f"repeat{repeat + 1}" for repeat in range(repeats))]))
    table = np.vstack([np.arange(rows), assignments]).T + 1
    body = (",".join(["%d"] * (repeats + 1)) + "\n") * rows % tuple(table.ravel().tolist())
    write_text(path, "\n".join([*lines, body]), overwrite=overwrite)


def read(path: StrPath) -> tuple[Array, Recipe, Origin]:
    try:
        lines = user_path(path).read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise FormatError(f"Could not read the fold file: {error.strerror}.", path) from error
    facts: dict[str, str] = {}
    for header, line in enumerate(lines):  # noqa: B007
        text = line.strip(_PADDING)
        if comment := _COMMENT.match(text):
            facts[comment[1].lower()] = comment[2] if comment[1].lower() == "dataset" else comment[2].lower()
        elif "repeat1" in text.lower():
            break

    def fact(key: str) -> str:
        if key not in facts:
            raise FormatError(f"The line '# {key}: ...' is missing. {_RESTORE}", path)
        return facts[key]

    def number(key: str) -> int:
        if not re.fullmatch("[0-9]{1,100}", fact(key)):
            raise FormatError(f"{key} must be a whole number, not {facts[key][:40]!r}. {_RESTORE}", path)
        return int(facts[key])

    if _VERSION_KEY not in facts:
        raise FormatError(
            f"This is not a fold file: it has no '# {_VERSION_KEY}' line in UTF-8. "
            "`mldata folds --out` writes one.",
            path,
        )
    if number(_VERSION_KEY) > FORMAT_VERSION:
        raise FormatError(
            f"The file has format {facts[_VERSION_KEY]}, and this release reads format {FORMAT_VERSION}. "
            "Upgrade mldata.",
            path,
        )
    table = _read_table(lines, header, path)
    if len(table) != number("rows"):
        raise FormatError(f"Expected {number('rows'):,} rows, but found {len(table):,}. {_RESTORE}", path)
    table = table[np.argsort(table[:, 0])] - 1
    assignments = np.ascontiguousarray(table[:, 1:].T)
    if (table[:, 0] != np.arange(len(table))).any() or assignment_fingerprint(assignments) != fact(
        "folds_fingerprint"
    ):
        raise FormatError(f"The table has changed: it does not match folds_fingerprint. {_RESTORE}", path)
    recipe = Recipe(
        method=fact("method"),
        order=number("order"),
        random_state=number("random_state"),
        groups=facts.get("groups"),
    )
    origin = Origin(
        dataset=facts.get("dataset"),
        dataset_fingerprint=facts.get("dataset_fingerprint"),
        labels_fingerprint=fact("labels_fingerprint"),
    )
    return assignments, recipe, origin


def _read_table(lines: list[str], header: int, path: StrPath) -> Array:
    """The columns row, repeat1, repeat2, ... under the line ``header``, wherever they stand."""
    separator = max(",;\t", key=lines[header].count)
    names = [name.strip(_PADDING).lower() for name in lines[header].split(separator)]
    repeats = takewhile(names.__contains__, (f"repeat{number}" for number in count(1)))
    wanted = ["row", *repeats]
    filled = [at for at in range(header + 1, len(lines)) if lines[at].lstrip(_PADDING)[:1] not in ("", "#")]
    if "row" not in names or len(wanted) < 2 or not filled:
        raise FormatError(f"The table, with the columns row and repeat1, is missing. {_RESTORE}", path)

    def parse(chosen: list[int]) -> Array | None:
        columns = [names.index(name) for name in wanted]
        try:
            values = np.loadtxt(
                [lines[at] for at in chosen], delimiter=separator, quotechar='"', usecols=columns, ndmin=2
            )
        except ValueError:
            return None
        whole = (values >= 1) & (values < 2**31) & (values == np.floor(values))
        return values.astype(np.int32) if whole.all() else None

    if (table := parse(filled)) is not None:
        return table
    while len(filled) > 1:  # Halve the lines until the first bad one is left.
        half = len(filled) // 2
        filled = filled[:half] if parse(filled[:half]) is None else filled[half:]
    found = lines[filled[0]][:40]
    raise FormatError(
        f"Expected {len(wanted)} whole numbers, but found {found!r}. {_RESTORE}", path, filled[0] + 1
    )
