"""``mldata folds``."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mldata.cli import options


def folds_command(
    dataset: options.DatasetArgument,
    k: options.FoldCountOption = 10,
    seed: options.SeedOption = 0,
    repeats: Annotated[int, typer.Option("--repeats", help="How many different sets of k folds.")] = 1,
    order: Annotated[int, typer.Option("--order", help="1 balances labels, 2 also their pairs.")] = 1,
    groups: Annotated[
        str | None, typer.Option("--groups", help="duplicates: keep rows with equal features in one fold.")
    ] = None,
    method: Annotated[str, typer.Option("--method", help="balanced, iterative or random.")] = "balanced",
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Save the folds to this CSV file.")] = None,
    load: Annotated[
        Path | None,
        typer.Option("--load", help="Check this fold file against the dataset, instead of making folds."),
    ] = None,
    overwrite: options.OverwriteOption = False,
    labels: options.LabelsOption = None,
    encoding: options.EncodingOption = None,
    sparse: options.SparseOption = False,
    read: options.ReadOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Make stratified folds, show how even they are, and save them."""
    from mldata._support.atomic import refuse_existing
    from mldata._support.tables import to_json
    from mldata.model_selection import load_folds, make_folds

    if load and (k, seed, repeats, order, groups, method) != (10, 0, 1, 1, None, "balanced"):
        raise typer.BadParameter("--load takes the folds as they are. Leave out the options that make folds.")
    if out and not overwrite:
        refuse_existing(out)
    ds = options.open_dataset(dataset, options.reading(labels, encoding, sparse, read))
    if load:
        folds = load_folds(load, ds)
    else:
        folds = make_folds(
            ds, k, random_state=seed, repeats=repeats, order=order, groups=groups, method=method
        )
    if out:
        folds.save(out, overwrite=overwrite)
        typer.echo(f"Wrote {out}", err=True)
    if as_json:
        facts = {
            "dataset": ds.name,
            "rows": len(ds),
            "k": folds.k,
            "repeats": folds.repeats,
            **asdict(folds.recipe),
        }
        print(to_json({**facts, "fingerprint": folds.fingerprint, "quality": asdict(folds.quality)}))
    else:
        print(f"{folds!r}\n\nfingerprint {folds.fingerprint}")
