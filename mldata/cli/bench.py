"""`mldata bench`: learners on shared folds of datasets."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from mldata._support.settings import parse_value, split_outside_brackets
from mldata.cli import options


def bench_command(
    datasets: options.DatasetsArgument = None,
    collection: options.CollectionOption = None,
    learners: Annotated[
        list[str] | None,
        typer.Option(
            "--learners",
            "-l",
            help="Learners, with commas between: mlknn, mlknn:k=5, my.module:Class, or any of them after a "
            "name of your own, as in near=mlknn:k=5. Default: br,mlknn.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", help="The results folder. Default: the cache, which reports the last run."
        ),
    ] = None,
    protocol: Annotated[str, typer.Option(help="kfold (stratified), published or dela.")] = "kfold",
    folds: options.FoldsOption = "10",
    repeats: Annotated[int, typer.Option(help="How often to repeat the cross-validation.")] = 1,
    max_folds: Annotated[int | None, typer.Option(help="Run only the first so many folds.")] = None,
    groups: Annotated[str | None, typer.Option(help="duplicates: keep equal rows in one fold.")] = None,
    seed: options.SeedOption = 0,
    metrics: options.MetricsOption = None,
    convention: options.ConventionOption = "default",
    grid: Annotated[
        list[str] | None,
        typer.Option(help="Values to choose among inside each fold, as in mlknn:k=5,10,20. May be repeated."),
    ] = None,
    select_by: Annotated[str, typer.Option(help="The metric that decides a grid.")] = "average_precision",
    inner_folds: Annotated[int, typer.Option(help="Folds of the training rows that try a grid.")] = 3,
    features: Annotated[
        str | None, typer.Option(help="infogain: choose words from the texts on each fold's training rows.")
    ] = None,
    n_features: Annotated[int | None, typer.Option(help="How many words --features keeps.")] = None,
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", help="Processes to use; -1 for all cores.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    labels: options.LabelsOption = None,
    encoding: options.EncodingOption = None,
    sparse: options.SparseOption = False,
    read: options.ReadOption = None,
    format: options.TableFormatOption = "text",
    as_json: options.JsonOption = False,
) -> None:
    """Run learners on the same folds of datasets, and print their scores.

    Each fold is stored as it ends, so repeating a command resumes it. The exit status is 1 if a fold failed
    or a dataset could not be fetched.
    """
    from mldata.experiment.report.composing import compose
    from mldata.experiment.report.rendering import format_name, render
    from mldata.experiment.running import DEFAULT_LEARNERS, benchmark
    from mldata.experiment.store import last_run
    from mldata.hub.cache import Cache

    format = format_name("json" if as_json else format)
    if format in ("svg", "bibtex"):
        raise typer.BadParameter(
            f"bench prints tables. `mldata report` writes {format}.", param_hint="--format"
        )
    # As under `python -m`, a learner's module may lie in the current folder.
    sys.path.append(os.fspath(Path.cwd()))
    names = options.dataset_names(datasets, collection)
    keywords = options.reading(labels, encoding, sparse, read)
    with _printing_to_stderr():
        results = benchmark(
            # Without options a name is passed on, so that a failed download does not stop the others.
            [options.open_dataset(name, keywords) if keywords else name for name in names],
            ",".join(learners) if learners else DEFAULT_LEARNERS,
            out=out or (last_run() if Cache.current().is_writable() else None),
            protocol=protocol,
            folds=options.parse_folds(str(folds)),
            repeats=repeats,
            max_folds=max_folds,
            groups=groups,
            random_state=seed,
            metrics=metrics,
            convention=convention,
            grids=_grids(grid or []),
            select_by=select_by,
            inner_folds=inner_folds,
            features=features,
            n_features=n_features,
            n_jobs=jobs,
            scheduler=scheduler,
        )
    print(render(compose(results, brief=True), format=format), end="")
    if results.problems():
        raise typer.Exit(1)


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Keep what learners print out of the table. The descriptor serves compiled code and worker processes."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def _grids(texts: list[str]) -> dict[str, dict[str, list[Any]]]:
    grids: dict[str, dict[str, list[Any]]] = {}
    for text in texts:
        *name, setting = split_outside_brackets(text, ":") or [""]
        key, _, values = setting.partition("=")
        if not (name and key and values):
            raise typer.BadParameter(
                f"Cannot read {text!r}. Write LEARNER:key=value,value.", param_hint="--grid"
            )
        choices = [parse_value(value) for value in split_outside_brackets(values, ",")]
        grids.setdefault(":".join(name), {})[key.strip()] = choices
    return grids
