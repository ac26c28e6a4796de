"""``mldata describe``, ``mldata audit`` and ``mldata plot``."""

from pathlib import Path
from typing import Annotated

import typer

from mldata._support.names import choose
from mldata._support.tables import Table, to_json
from mldata.cli import options

_PICTURE_FORMATS = ("png", "pdf", "svg")


def _stacked(tables: list[tuple[str | None, Table]]) -> Table:
    """Several datasets' tables as one, with the dataset's name in front."""
    rows = [[name, *row] for name, table in tables for row in table.rows]
    return Table(["dataset", *tables[0][1].columns], rows) if len(tables) > 1 else tables[0][1]


def describe_command(
    datasets: options.DatasetsArgument = None,
    collection: options.CollectionOption = None,
    per_label: Annotated[
        bool,
        typer.Option("--per-label", help="List each label's count, IRLbl and commonest partner instead."),
    ] = False,
    format: options.TableFormatOption = "text",
    as_json: options.JsonOption = False,
    labels: options.LabelsOption = None,
    encoding: options.EncodingOption = None,
    sparse: options.SparseOption = False,
    read: options.ReadOption = None,
) -> None:
    """Print a table of datasets' sizes, label statistics and imbalance."""
    from mldata.analysis import describe, description_table

    format = options.table_format(format, as_json)
    names = options.dataset_names(datasets, collection)
    keywords = options.reading(labels, encoding, sparse, read)
    described = [describe(options.open_dataset(name, keywords)) for name in names]
    if per_label:
        print(_stacked([(each.name, each.label_table()) for each in described]).render(format))
    elif format == "json":
        print(to_json([each.to_dict() for each in described]))
    else:
        print(description_table(described).render(format))


def audit_command(
    datasets: options.DatasetsArgument = None,
    collection: options.CollectionOption = None,
    k: options.FoldCountOption = 10,
    format: options.TableFormatOption = "text",
    as_json: options.JsonOption = False,
    labels: options.LabelsOption = None,
    encoding: options.EncodingOption = None,
    sparse: options.SparseOption = False,
    read: options.ReadOption = None,
) -> None:
    """Report what in a dataset would distort an experiment, and what to do about it."""
    from mldata.analysis import audit

    format = options.table_format(format, as_json)
    names = options.dataset_names(datasets, collection)
    keywords = options.reading(labels, encoding, sparse, read)
    reports = [audit(options.open_dataset(name, keywords), k=k) for name in names]
    if format == "json":
        print(to_json([{"name": report.name, "findings": report.records()} for report in reports]))
    elif format == "text":
        print("\n\n\n".join(map(repr, reports)))
    else:
        print(_stacked([(report.name, report.table()) for report in reports]).render(format))


def plot_command(
    dataset: options.DatasetArgument,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A .png, .pdf or .svg file.  [default: DATASET.png]")
    ] = None,
    kind: Annotated[
        str, typer.Option("--kind", help="all, frequencies, labels-per-row, cooccurrence or folds.")
    ] = "all",
    folds: options.FoldsOption = None,
    top: Annotated[int, typer.Option("--top", help="How many labels are shown by name.")] = 30,
    overwrite: options.OverwriteOption = False,
    labels: options.LabelsOption = None,
    encoding: options.EncodingOption = None,
    sparse: options.SparseOption = False,
    read: options.ReadOption = None,
) -> None:
    """Draw label frequencies, labels per row, co-occurrence and fold balance."""
    from mldata._support.atomic import atomic_path
    from mldata.analysis import plot

    out = out or Path(f"{Path(dataset).stem}.png")
    format = choose(
        out.suffix.removeprefix("."), _PICTURE_FORMATS, "picture format", "It is --out's extension."
    )
    ds = options.open_dataset(dataset, options.reading(labels, encoding, sparse, read))
    figure = plot(ds, kind, folds=options.open_folds(folds, ds) if folds else None, top=top)
    with atomic_path(out, overwrite=overwrite) as partial:
        figure.savefig(partial, format=format)
    typer.echo(f"Wrote {out}", err=True)
