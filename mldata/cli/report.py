"""`mldata report`: a paper's tables from a results folder."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from mldata._support.escaping import one_line
from mldata.cli import options


def report_command(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="A results folder. Default: the last run that named none."),
    ] = None,
    out: Annotated[
        list[Path] | None,
        typer.Option("--out", "-o", help="Write this file, in the format of its extension. May be repeated."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--format", "-f", help="text, markdown, csv, json, latex, html, svg (the diagrams) or bibtex."
        ),
    ] = None,
    metrics: options.MetricsOption = None,
    published: Annotated[str | None, typer.Option(help="Set a paper's columns beside yours: inva.")] = None,
    control: Annotated[
        str | None,
        typer.Option(
            help="The learner to test against the others. Default: the first, or the paper's method."
        ),
    ] = None,
    alpha: Annotated[float, typer.Option(help="The level of the significance tests.")] = 0.05,
    digits: Annotated[int, typer.Option(help="Decimals of a mean.")] = 4,
    overwrite: options.OverwriteOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Write tables of mean ± std, significance tests, critical-difference diagrams and BibTeX."""
    from mldata.experiment.report.composing import compose
    from mldata.experiment.report.rendering import format_name, render
    from mldata.experiment.results import load_results
    from mldata.experiment.store import last_run

    if folder is None and last_run().exists:
        folder = last_run().folder
        print(f"Reporting the last run, from {folder}.", file=sys.stderr)
    if folder is None and published is None:
        raise typer.BadParameter("Name a results folder, or run `mldata bench` first.")
    results = None if folder is None else load_results(folder)
    document = compose(
        results, metrics=metrics, published=published, control=control, alpha=alpha, digits=digits
    )
    format = "json" if as_json else format
    for path, name in [(path, format_name(format, path)) for path in out or []]:
        render(document, path, format=name, overwrite=overwrite)
        print(f"Wrote {path}.", file=sys.stderr)
    if not out:
        print(render(document, format=format), end="")
    for problem in results.problems() if results else []:
        print(f"warning: {one_line(problem)}", file=sys.stderr)
