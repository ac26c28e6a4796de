"""`read`: choose the format's reader and hand it the options."""

import inspect
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import DTypeLike

from mldata._support.atomic import user_path
from mldata._support.names import choose
from mldata.dataset import Dataset
from mldata.errors import FormatError, InputError, MLDataError
from mldata.formats.files import without_compression
from mldata.formats.options import FORMAT_OPTIONS, Labels, ReadOptions
from mldata.formats.tables import TableChoices


class Format(NamedTuple):
    """``reader`` is ``module:function``, called as ``function(paths, options, **its_own_options)``."""

    extensions: tuple[str, ...]
    reader: str


FORMATS = {
    "arff": Format((".arff",), "arff.reader:read_arff"),
    "libsvm": Format((".svm", ".libsvm", ".svmlight", ".txt"), "libsvm.reader:read_libsvm"),
    "mat": Format((".mat",), "matlab.reader:read_matlab"),
    "rdata": Format((".rda", ".rdata", ".rds"), "rdata.reader:read_rdata"),
    "csv": Format((".csv",), "delimited:read_delimited"),
    "tsv": Format((".tsv", ".tab"), "delimited:read_delimited"),
    "xlsx": Format((".xlsx", ".xlsm"), "xlsx:read_xlsx"),
    "jsonl": Format((".jsonl", ".ndjson", ".json"), "jsonl:read_jsonl"),
    "parquet": Format((".parquet", ".pq"), "parquet:read_parquet"),
    "npz": Format((".npz",), "npz:read_npz"),
    "sgml": Format((".sgm", ".sgml"), "reuters:read_sgml"),
}
_IN_MEMORY_READER = "frames:read_in_memory"
_ALIASES = {"mulan": "arff", "meka": "arff", "xc": "libsvm", "matlab": "mat"} | {
    extension[1:]: name for name, each in FORMATS.items() for extension in each.extensions
}

_OPTION_WITHOUT_FLAG = re.compile(rf" ({'|'.join([*FORMAT_OPTIONS, 'format', 'nominal'])})=(?! is not)")


def read(
    source: Any,
    *,
    labels: Labels | None = None,
    format: str | None = None,
    encoding: str | None = None,
    sparse: bool | None = None,
    nominal: str = "onehot",
    dtype: DTypeLike | None = None,
    ids: str | Sequence[str] | None = None,
    **format_options: Any,
) -> Dataset:
    """Read a file, a ``(train, test)`` pair of files or an in-memory table as a Dataset.

    A pair is stacked, coded together, and gets the splits ``train`` and ``test``. Files may be
    compressed with gzip, bzip2 or xz.

    ``labels`` chooses the label columns, which keep the file's order: names, a glob, a Mulan XML file's
    path, or a count (n for the first n columns, -n for the last n). Without it, a Mulan XML beside the
    file or the file's own declaration is used. ``format`` is needed only if the extension does not tell,
    and ``encoding`` only for text that is not UTF-8.

    X is sparse if the file is, and Y dense; ``sparse=True`` or ``False`` makes both so. ``dtype`` is
    float64 or float32, for X. A nominal feature of three or more levels is one-hot, or one column of
    level indices with ``nominal="codes"``. ``ids`` names columns that go to ``ds.ids`` instead of X.
    Further options belong to one format, such as ``index_base`` for LIBSVM.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sky.svm")
    ...     _ = path.write_text("0,1 1:12.5\\n1 2:80\\n")
    ...     ds = read(path, sparse=False)
    >>> ds.X.tolist(), ds.Y.tolist()
    ([[12.5, 0.0], [0.0, 80.0]], [[1, 1], [0, 1]])
    """
    nominal = choose(nominal, ("onehot", "codes"), "nominal coding")
    options = ReadOptions(labels=labels, encoding=encoding, sparse=sparse, nominal=nominal, ids=ids)
    paths = _paths(source)
    if paths is None:
        reader = format_function(_IN_MEMORY_READER, "reading a table", format_options)
        dataset: Dataset = reader(source, options, **format_options)
    else:
        with _command_line_advice():
            name = format_name(paths, format)
            if ids and name in ("mat", "npz"):
                raise InputError(f"ids= names columns, and a {name} file holds matrices. Leave it out.")
            reader = format_function(FORMATS[name].reader, f"reading {name}", format_options)
            dataset = reader(paths, options, **format_options)
        dataset.name = _dataset_name(paths)
    return dataset._as_asked(sparse, dtype)


@contextmanager
def _command_line_advice() -> Iterator[None]:
    """Where an error suggests an option that commands have no flag for, add how to give it to one."""
    try:
        yield
    except MLDataError as error:
        problem = error.problem if isinstance(error, FormatError) else str(error)
        if option := _OPTION_WITHOUT_FLAG.search(problem):
            problem += f" On the command line, that is --read {option[1]}=..."
            error.args = (problem, *error.args[1:])
            if isinstance(error, FormatError):
                error.problem = problem
        raise


def _paths(source: Any) -> list[Path] | None:
    given = source if isinstance(source, list | tuple) and source else [source]
    if not all(isinstance(each, str | os.PathLike) for each in given):
        return None
    if len(given) > 2:
        raise InputError(f"Give one file or a (train, test) pair, not {len(given)} files.")
    paths = list(map(user_path, given))
    for path in paths:
        if not os.path.exists(path) or path.is_dir():  # noqa: PTH110 (is False for a name that is too long)
            raise InputError(f"There is no file {path}. Check the path; mldata.load takes a dataset's name.")
    return paths


def format_name(paths: list[Path], format: str | None) -> str:
    if format is not None:
        return _ALIASES.get(str(format).lower().lstrip(".")) or choose(format, FORMATS, "format")
    names = {_ALIASES.get(without_compression(path).suffix.lower()[1:]) for path in paths}
    if len(names) > 1 or not (name := names.pop()):
        raise InputError(
            f"The extension of {' and '.join(map(str, paths))} does not name one format. "
            f"Rename the file, or pass format= with one of {', '.join(FORMATS)}."
        )
    return name


def format_function(address: str, task: str, given: dict[str, Any]) -> Callable[..., Any]:
    """Import a format's reader or writer, and check that it takes the options given."""
    module, function = address.split(":")
    reader: Callable[..., Dataset] = getattr(import_module(f"mldata.formats.{module}"), function)
    parameters = inspect.signature(reader).parameters
    own = [each.name for each in parameters.values() if each.kind is each.KEYWORD_ONLY]
    own += TableChoices.__annotations__ if "choices" in parameters else []
    for option in given:
        if option not in own:
            others = f" Its own options are {', '.join(own)}." if own else ""
            raise InputError(f"{option}= is not an option for {task}.{others}")
    return reader


def _dataset_name(paths: list[Path]) -> str:
    """The file's stem, or what the stems of a pair have in common."""
    stems = [without_compression(path).stem for path in paths]
    if len(stems) == 1:
        return stems[0]
    shared = "".join(
        ours for ours, _ in takewhile(lambda pair: pair[0] == pair[1], zip(*stems, strict=False))
    )
    # "-train" and "-test" also share their "t".
    return re.sub(r"(^|[-_. ])[tT]?$", "", shared) or stems[0]
