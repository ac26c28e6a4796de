"""``mldata export``."""

import copy
import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mldata._support.names import choose
from mldata.cli import options

if TYPE_CHECKING:
    from mldata.dataset import Dataset
    from mldata.model_selection import Folds


def export_command(
    dataset: options.DatasetArgument,
    format: Annotated[
        str,
        typer.Option(
            "--format", "-f", help="mulan (or arff), meka, libsvm, xc, mat, csv, tsv, npz or parquet."
        ),
    ] = "mulan",
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write to.")] = Path(),
    folds: options.FoldsOption = None,
    fold_file: Annotated[
        Path | None, typer.Option("--fold-file", help="Like --folds, but always a file, whatever its name.")
    ] = None,
    seed: options.SeedOption = 0,
    splits: Annotated[
        bool, typer.Option("--splits", help="Also write a file for each published split.")
    ] = False,
    rows: Annotated[
        str | None, typer.Option("--rows", help="ARFF: dense or sparse. By default, as X is stored.")
    ] = None,
    metadata: Annotated[
        bool, typer.Option("--metadata", help="ARFF: add ids and texts as attributes.")
    ] = False,
    compress: Annotated[str | None, typer.Option("--compress", help="gz, bz2 or xz.")] = None,
    overwrite: options.OverwriteOption = False,
    labels: options.LabelsOption = None,
    encoding: options.EncodingOption = None,
    sparse: options.SparseOption = False,
    read: options.ReadOption = None,
    test: Annotated[
        Path | None, typer.Option("--test", help="The test file, if DATASET is a train file.")
    ] = None,
) -> None:
    """Write a dataset, and its folds or splits, for another tool.

    With --folds, each fold gets a train and a test file. The files' paths are printed.
    """
    import numpy as np

    from mldata._support.atomic import refuse_existing
    from mldata.formats import reading, writing

    name = writing.output_name(format)
    if folds is not None and fold_file:
        raise typer.BadParameter("Pass --folds or --fold-file, not both.")
    if (rows or metadata) and name not in ("mulan", "meka"):
        raise typer.BadParameter("--rows and --metadata are for the formats mulan and meka.")
    chosen: dict[str, Any] = {"metadata": True} if metadata else {}
    if rows:
        chosen["sparse"] = choose(rows, ("dense", "sparse"), "row form") == "sparse"
    extension = writing.OUTPUTS[name].extension
    if compress:
        extension += "." + choose(compress.lstrip("."), ("gz", "bz2", "xz"), "compression")

    keywords = options.reading(labels, encoding, sparse, read)
    ds = reading.read((dataset, test), **keywords) if test else options.open_dataset(dataset, keywords)
    if splits and not ds.splits:
        raise typer.BadParameter(f"{ds.name} has no published splits. Pass --folds instead.")
    parts = _split_parts(ds) if splits else {}
    if (partition := fold_file or folds) is not None:
        parts |= _fold_parts(options.open_folds(partition, ds, seed))

    whole = writing.files_of(out / f"{ds.name}{extension}", name)
    paths = {out / f"{ds.name}-{part}{extension}": members for part, members in parts.items()}
    if not overwrite:
        for path in [*whole, *paths]:
            refuse_existing(path)

    if splits and "splits" not in writing.OUTPUTS[name].holds:
        ds = copy.copy(ds)
        ds.splits = {}
    if name in ("mulan", "meka", "libsvm", "xc") and not isinstance(ds.X, np.ndarray):
        ds = ds.convert(sparse=True)  # Otherwise each file would search a dense Y for its ones again.
    writing.write(ds, whole[0], format=name, overwrite=overwrite, **chosen)
    print(*whole, sep="\n")
    # The whole has had its warnings, and Mulan needs its one XML file only.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for path, members in paths.items():
            writing.write(ds[members], path, format=name, overwrite=overwrite, xml=False, **chosen)
            print(path)


def _split_parts(ds: "Dataset") -> dict[str, Any]:
    """A split's name comes from a file, so it may not be fit for a path."""
    parts = {re.sub(r"[^\w-]", "_", split): members for split, members in ds.splits.items()}
    if len({part.casefold() for part in parts}) < len(ds.splits):
        raise typer.BadParameter(f"The splits {', '.join(ds.splits)} would share a file's name. Rename them.")
    return parts


def _fold_parts(folds: "Folds") -> dict[str, Any]:
    """The names say how many folds there are, so that files left by another export cannot pass for these."""
    parts: dict[str, Any] = {}
    for index, (train, test) in enumerate(folds):
        repeat, fold = divmod(index, folds.k)
        stem = f"fold{fold + 1:0{len(str(folds.k))}}of{folds.k}"
        stem = f"repeat{repeat + 1}of{folds.repeats}-{stem}" if folds.repeats > 1 else stem
        parts |= {f"{stem}-train": train, f"{stem}-test": test}
    return parts
