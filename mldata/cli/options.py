"""Arguments and options that several commands share, so that they are spelled alike."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mldata._support.names import choose
from mldata._support.tables import TABLE_FORMATS
from mldata.formats.options import SOURCE_OPTIONS

if TYPE_CHECKING:
    from mldata.dataset import Dataset
    from mldata.model_selection import Folds

DatasetArgument = Annotated[str, typer.Argument(metavar="DATASET", help="A registry name or a file's path.")]
DatasetsArgument = Annotated[
    list[str] | None, typer.Argument(metavar="DATASET", help="One or more registry names or files' paths.")
]
NamesArgument = Annotated[
    list[str] | None, typer.Argument(metavar="NAME", help="One or more registry names.")
]
CollectionOption = Annotated[
    list[str] | None,
    typer.Option("--collection", "-c", help="A collection of datasets, such as small or inva."),
]
LabelsOption = Annotated[
    str | None,
    typer.Option(
        "--labels",
        help="A file's label columns: names with commas between, a glob, a Mulan XML file, "
        "or a count (n: the first n columns; -n: the last n).",
    ),
]
EncodingOption = Annotated[
    str | None, typer.Option("--encoding", help="A file's text encoding, if not UTF-8.")
]
ReadOption = Annotated[
    list[str] | None,
    typer.Option(
        "--read",
        metavar="OPTION=VALUE",
        help="An option of mldata.read, such as sheet=Data. May be repeated.",
    ),
]
SparseOption = Annotated[bool, typer.Option("--sparse", help="Hold both X and Y as sparse matrices.")]
MetricsOption = Annotated[
    str | None,
    typer.Option(
        "--metrics",
        "-m",
        help="Metrics, with commas between: standard (the usual six), all, or names such as micro_f1, "
        "precision@3 and alpha_evaluation:alpha=2.",
    ),
]
ConventionOption = Annotated[
    str,
    typer.Option(
        "--convention", help="Whose rules for ties and empty rows: sklearn, mulan, meka, zhang or dela."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
TableFormatOption = Annotated[
    str, typer.Option("--format", "-f", help="text, markdown, csv, json, latex or html.")
]
FoldCountOption = Annotated[int, typer.Option("--folds", "-k", help="The number of folds.")]
FoldsOption = Annotated[
    str | None,
    typer.Option(
        "--folds",
        "-k",
        metavar="K|FILE",
        help="The number of folds, or a file from `mldata folds`.",
    ),
]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
SeedOption = Annotated[int, typer.Option("--seed", help="The seed of every random choice.")]


def parse_labels(text: str | None) -> int | str | list[str] | None:
    """Turn ``--labels`` into what ``labels=`` takes."""
    if text is None:
        return None
    if re.fullmatch(r"[+-]?\d+", text.strip()):
        return int(text)
    return comma_separated(text) if "," in text else text


def comma_separated(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def reading(
    labels: str | None, encoding: str | None, sparse: bool = False, read: list[str] | None = None
) -> dict[str, Any]:
    """The keywords of `mldata.read` that were given."""
    flags = {"labels": parse_labels(labels), "encoding": encoding, "sparse": sparse or None}
    return {key: value for key, value in flags.items() if value is not None} | dict(
        map(_read_option, read or [])
    )


def _read_option(text: str) -> tuple[str, Any]:
    option, equals, value = text.partition("=")
    option = option.strip().replace("-", "_")
    if not equals or option in ("", "source"):
        raise typer.BadParameter(f"--read takes OPTION=VALUE, such as sheet=Data, not {text!r}.")
    kind = bool if option == "sparse" else SOURCE_OPTIONS.get(option)
    if kind is bool:
        return option, choose(value, ("true", "false"), f"value of {option}") == "true"
    if kind is list:
        return option, parse_labels(value) if value else []
    return option, int(value) if kind is int and value.isdecimal() else value.replace(r"\t", "\t")


def open_dataset(source: str, keywords: dict[str, Any]) -> "Dataset":
    from mldata.hub import as_dataset

    return as_dataset(source, **keywords)


def parse_folds(text: str | Path) -> int | str | Path:
    return int(text) if isinstance(text, str) and text.lstrip("-").isdecimal() else text


def open_folds(text: str | Path, dataset: "Dataset", seed: int = 0) -> "Folds":
    from mldata.model_selection import load_folds, make_folds

    folds = parse_folds(text)
    return (
        make_folds(dataset, folds, random_state=seed)
        if isinstance(folds, int)
        else load_folds(folds, dataset)
    )


def table_format(format: str, as_json: bool) -> str:
    return "json" if as_json else choose(format, TABLE_FORMATS, "table format")


def dataset_names(datasets: list[str] | None, collections: list[str] | None) -> list[str]:
    """The datasets given one by one, then the members of the collections, each once."""
    from mldata.hub import list_datasets

    names = [*(datasets or []), *(name for each in collections or [] for name in list_datasets(each))]
    if not names:
        raise typer.BadParameter("Name a dataset, or pass --collection. `mldata list` shows them.")
    return list(dict.fromkeys(names))
