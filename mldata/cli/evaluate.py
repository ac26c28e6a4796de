"""`mldata evaluate`: the metrics of a file of scores."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mldata.cli import options
from mldata.errors import FormatError, InputError, MLDataError

if TYPE_CHECKING:
    from mldata._support.matrices import Matrix
    from mldata.metrics.score_files import LabelTable


def evaluate_command(
    dataset: Annotated[
        str,
        typer.Argument(
            metavar="DATASET",
            help="The true labels: a registry name, a data file, or a table of labels alone.",
        ),
    ],
    scores: Annotated[
        Path,
        typer.Argument(
            metavar="SCORES", help="Rows x labels, as .csv, .xlsx, .parquet, .npy or sparse .npz."
        ),
    ],
    predictions: Annotated[Path | None, typer.Option(help="A file of 0/1 predictions, like SCORES.")] = None,
    split: Annotated[str | None, typer.Option(help="The split that was scored, such as test.")] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Where to cut the scores. Default: 0.5, if they lie in [0, 1].")
    ] = None,
    metrics: options.MetricsOption = None,
    convention: options.ConventionOption = "default",
    per_label: Annotated[
        bool, typer.Option("--per-label", help="Print a row for each label instead.")
    ] = False,
    labels: options.LabelsOption = None,
    encoding: options.EncodingOption = None,
    sparse: options.SparseOption = False,
    read: options.ReadOption = None,
    format: options.TableFormatOption = "text",
    as_json: options.JsonOption = False,
) -> None:
    """Score a file of scores against the true labels.

    Columns are matched to labels by name if the file has the labels' names, and otherwise by position.
    Propensity-scored metrics take their propensities from the dataset's train split.
    """
    from mldata import metrics as measures
    from mldata._support.tables import to_json
    from mldata.metrics.score_files import lined_up, read_table
    from mldata.metrics.selection import choose_metrics

    format, keywords = options.table_format(format, as_json), options.reading(labels, encoding, sparse, read)
    given = read_table(scores, encoding)
    width = given.values.shape[1]
    is_plain = labels is None and split is None and not read
    truth, training = _numbers(dataset, encoding) if is_plain else None, None
    # A table as wide as the scores has no room for features, so it holds the labels alone.
    if truth is None or truth.values.shape[1] != width:
        try:
            truth, training = _of_dataset(dataset, split, keywords)
        except MLDataError as error:
            if truth is None:
                raise
            found = f"{dataset} has {truth.values.shape[1]:,} columns, and {scores} has {width:,}"
            raise InputError(f"{found}, so it was read as a data file. {error}") from error
    predicted = (
        None if predictions is None else lined_up(read_table(predictions, encoding), truth, predictions)
    )
    arrays = truth.values, lined_up(given, truth, scores), predicted
    if per_label:
        table = measures.per_label(
            *arrays, label_names=truth.names, convention=convention, threshold=threshold
        )
        print(table.render(format))
        return
    try:
        if training is None:
            raise InputError("Propensities come from training labels. Give a dataset that has a train split.")
        chances = measures.propensities(training)
    except InputError:
        # Training labels that are absent or partly unknown matter only to a metric asked for by name.
        chosen = choose_metrics(metrics, truth.values.shape[1], available=["scores"])
        if any(choice.needs_propensities for choice in chosen):
            raise
        chances = None
    result = measures.evaluate(
        *arrays, metrics=metrics, convention=convention, threshold=threshold, propensities=chances
    )
    print(
        to_json({**result, "skipped": result.skipped}) if format == "json" else result.table().render(format)
    )


def _numbers(source: str, encoding: str | None) -> "LabelTable | None":
    """The file's contents, if it is a table of nothing but numbers."""
    from mldata.metrics.score_files import read_table

    if Path(source).suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".npy", ".npz"):
        with suppress(FormatError):
            return read_table(Path(source), encoding)
    return None


def _of_dataset(
    source: str, split: str | None, keywords: dict[str, Any]
) -> "tuple[LabelTable, Matrix | None]":
    """The labels of the scored rows, and those of the train split."""
    from mldata._support.names import choose
    from mldata.metrics.score_files import LabelTable

    whole = options.open_dataset(source, keywords)
    part = whole if split is None else whole[whole.splits[choose(split, whole.splits, f"split of {source}")]]
    training = whole.Y[whole.splits["train"]] if "train" in whole.splits else None
    return LabelTable(part.Y, part.label_names, part.ids), training
