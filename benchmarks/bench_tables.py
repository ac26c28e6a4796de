"""Large and wide tables, R files, large sparse files, and the export command."""

import os
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from scipy import sparse

import mldata
from benchmarks.harness import Section, best_time, command, fresh_process, megabytes, ratio, seconds
from benchmarks.inventory.data import split
from benchmarks.inventory.sample import LABELS
from mldata._support.tables import Table
from mldata.hub import registry

timed = partial(best_time, repeats=7, budget=1.0)


def dense_dataset(rows, features, *, binary=False):
    random = np.random.default_rng(rows)
    X = random.random((rows, features))
    return mldata.Dataset(X < 0.05 if binary else X.round(6), random.random((rows, LABELS)) < 0.2)


def sparse_dataset(rows, features, labels):
    random = np.random.default_rng(rows)

    def matrix(width, per_row):
        cells = (np.arange(rows).repeat(per_row), random.integers(width, size=rows * per_row))
        return sparse.csr_array((random.random(rows * per_row) + 0.01, cells), shape=(rows, width))

    return mldata.Dataset(matrix(features, 20), matrix(labels, 3) > 0)


def peak(code):
    return megabytes(fresh_process(f"import mldata\n{code}")[1])


def clean_csv(folder):
    rows = []
    for name, ds in {
        "2,500 x 100": dense_dataset(2500, 100),
        "25,000 x 100": dense_dataset(25_000, 100),
        "250,000 x 100": dense_dataset(250_000, 100),
        "7,500 x 2,000, binary": dense_dataset(7500, 2000, binary=True),
    }.items():
        path = folder / "clean.csv"
        mldata.write(ds, path, overwrite=True)
        # The first calls on the largest file mostly measure the machine handing out new memory.
        ours, bare, peer = (
            best_time(call, repeats=7, budget=4.0)
            for call in (
                partial(mldata.read, path, labels=-LABELS),
                partial(pyarrow.csv.read_csv, path),
                lambda path=path: split(pd.read_csv(path)),
            )
        )
        memory = peak(f"mldata.read({str(path)!r}, labels=-{LABELS})")
        size = megabytes(path.stat().st_size)
        rows.append(
            [name, size, seconds(ours), seconds(bare), f"{ours / bare:.2f}", ratio(peer / ours), memory]
        )
    return Section(
        "Reading a clean CSV file",
        f"Generated rows x features, with {LABELS} labels. Bare `pyarrow.csv.read_csv` stops at an Arrow "
        "table; `read` and pandas go on to X and Y. Memory is the peak of a whole process.",
        Table(["data", "file", "read", "bare pyarrow", "time over bare", "against pandas", "memory"], rows),
    )


def r_files():
    import rdata

    rows = []
    for name in ("slashdot", "20ng", "rcv1subset1"):
        path = Path(os.environ["MLDATA_MIRROR"], registry.find(name).sources[0].files[0].digest)
        ours = timed(partial(mldata.read, path, format="rdata"), budget=4)
        memory = peak(f"mldata.read({str(path)!r}, format='rdata')")
        theirs, their_memory = fresh_process(
            "import rdata, time, warnings; warnings.simplefilter('ignore')\n"
            f"rdata.read_rda({str(path)!r}, default_encoding='utf8')"
        )
        theirs -= fresh_process("import rdata")[0]
        rows.append(
            [name, seconds(ours), memory, seconds(theirs), megabytes(their_memory), ratio(theirs / ours)]
        )
    return Section(
        "Reading mldr's .rda files",
        f"Beside the rdata package ({rdata.__version__}), without either's imports. Memory is the peak of a "
        "whole process. Most of the time of `read` is xz's.",
        Table(["dataset", "read", "memory", "rdata", "its memory", "ratio"], rows),
    )


def large_sparse(folder):
    rows = []
    for count in (50_000, 500_000):
        ds = sparse_dataset(count, 100_000, 30_000)
        for name in ("parquet", "npz", "mat"):
            path = folder / f"large.{name}"
            writing = timed(partial(mldata.write, ds, path, overwrite=True))
            reading = timed(partial(mldata.read, path, sparse=True))
            memory = peak(
                f"mldata.write(mldata.read({str(path)!r}, sparse=True), {str(path)!r}, overwrite=True)"
            )
            rows.append(
                [name, count, megabytes(path.stat().st_size), seconds(writing), seconds(reading), memory]
            )
    return Section(
        "Large sparse data",
        "100,000 features and 30,000 labels, with 20 and 3 a row. Memory is the peak of a process that reads "
        "the file with `sparse=True` and writes it again.",
        Table(["format", "rows", "file", "write", "read", "memory"], rows),
    )


def commands(folder):
    quiet = "import warnings; warnings.simplefilter('ignore')\n"
    jobs = {}
    for arguments in (
        "yeast -f mulan",
        "yeast -f parquet",
        "yeast -f mulan --folds 10",
        "delicious -f mulan --folds 10",
    ):
        mldata.load(arguments.split()[0])
        jobs[f"mldata export {arguments}"] = quiet + command(
            "export", *arguments.split(), "-o", folder, "--overwrite"
        )
    runs = {name: fresh_process(code, repeats=2) for name, code in jobs.items()}
    return Section(
        "`mldata export`",
        "From the start of Python to its exit, with the datasets cached.",
        Table(
            ["job", "time", "memory"],
            [[name, seconds(time), megabytes(size)] for name, (time, size) in runs.items()],
        ),
    )


def run():
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        folder = Path(name)
        yield clean_csv(folder)
        yield r_files()
        yield large_sparse(folder)
        yield commands(folder)
