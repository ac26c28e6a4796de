"""Folds beside iterative-stratification and scikit-multilearn-ng, and describe, audit and plot."""

import os
import statistics
import tempfile
from pathlib import Path

import numpy as np
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from scipy import sparse
from skmultilearn.model_selection import IterativeStratification

import mldata
from benchmarks.harness import (
    Section,
    best_time,
    command,
    fresh_process,
    mean_ratio,
    megabytes,
    ratio,
    seconds,
)
from mldata._support.tables import Figure, Table
from mldata.errors import DownloadError
from mldata.model_selection import (
    fold_quality,
    make_folds,
)

DATASETS = [
    *("flags", "foodtruck", "cal500", "emotions", "birds", "genbase", "medical", "enron", "scene", "yeast"),
    *("slashdot", "yahoo-arts", "corel5k", "rcv1-s1", "bibtex", "stackex-cs", "corel16k-s1", "ohsumed"),
    *("delicious", "tmc2007-500"),
]
TOO_SLOW_FOR_PAIRS = {"delicious"}


def iterstrat(Y):
    return list(MultilabelStratifiedKFold(10, shuffle=True, random_state=0).split(Y, Y))


def skmultilearn(Y, order):
    # Given a seed, it returns indices into a shuffled copy. So shuffle here, and map the indices back.
    turn = np.random.RandomState(0).permutation(len(Y))
    np.random.seed(0)  # noqa: NPY002
    return [(turn[train], turn[test]) for train, test in IterativeStratification(10, order).split(Y, Y[turn])]


def measured(Y, split, pairs=False):
    """The quality of the folds that ``split`` makes, and its best time."""
    results = []
    elapsed = best_time(lambda: results.append(list(split(Y))), repeats=3, budget=0.5)
    return fold_quality(Y, results[0], pairs=pairs), elapsed


def joined(*values, format="{:,}"):
    return Figure(" / ".join(map(format.format, values)))


def against_both_peers():
    quality, speed, distributions, speedups = [], [], [], []
    for name in DATASETS:
        Y = mldata.load(name).Y
        runs = [measured(Y, split) for split in (make_folds, iterstrat, lambda Y: skmultilearn(Y, 1))]
        found, times = zip(*runs, strict=True)
        ours = found[0]
        distributions.append(found[1].label_distribution / ours.label_distribution)
        speedups.append([times[1] / times[0], times[2] / times[0]])
        quality.append(
            [
                name,
                joined(*(each.size_spread for each in found)),
                ours.label_deviation_floor,
                joined(*(each.label_deviation for each in found), format="{:.3f}"),
                ours.empty_cells_floor,
                joined(*(each.empty_cells for each in found)),
                ratio(distributions[-1]),
            ]
        )
        speed.append([name, *Y.shape, *map(seconds, times), *map(ratio, speedups[-1])])
    quality.append(["geometric mean", *[None] * 5, mean_ratio(distributions)])
    speed.append(["geometric mean", *[None] * 5, *map(mean_ratio, zip(*speedups, strict=True))])
    yield Section(
        "Evenness of ten folds",
        "Seed 0. Three figures are mldata / iterative-stratification / scikit-multilearn-ng. Deviation is "
        "the mean of |count - total / 10|. Empty cells are fold-label cells without a positive. The last "
        "column is iterative-stratification's label distribution measure over mldata's.",
        Table(["dataset", "size spread", "floor", "deviation", "floor", "empty cells", "LD"], quality, 3),
    )
    yield Section(
        "Speed of ten folds",
        "From a dense Y to a list of (train, test) indices, with compiled code loaded. Best of three.",
        Table(
            [
                "dataset",
                "rows",
                "labels",
                "mldata",
                "iterstrat",
                "skmultilearn",
                "vs iterstrat",
                "vs skmultilearn",
            ],
            speed,
        ),
    )


def whole_registry():
    pairs = []
    for name in mldata.list_datasets():
        try:
            Y = mldata.load(name).Y
        except DownloadError:
            continue
        pairs.append((make_folds(Y).quality, fold_quality(Y, iterstrat(Y))))

    def count(holds):
        return sum(holds(ours, peer) for ours, peer in pairs)

    def at_floor(quality):
        return quality.label_deviation <= quality.label_deviation_floor + 1e-9

    distribution = statistics.geometric_mean(
        peer.label_distribution / ours.label_distribution for ours, peer in pairs
    )
    rows = [
        ["datasets", len(pairs)],
        ["mldata's deviation is at the floor", count(lambda ours, _: at_floor(ours))],
        ["iterative-stratification's is", count(lambda _, peer: at_floor(peer))],
        [
            "mldata's deviation is the higher",
            count(lambda a, b: a.label_deviation > b.label_deviation + 1e-9),
        ],
        [
            "mldata has more empty cells than the floor",
            count(lambda a, _: a.empty_cells > a.empty_cells_floor),
        ],
        ["LD, iterative-stratification over mldata (geometric mean)", Figure(f"{distribution:.2f}x")],
    ]
    return Section(
        "Ten folds of every dataset",
        "Every registry dataset whose files were at hand, seed 0. Where both tools reach the floor on rare "
        "labels, LD has little room to differ, so its ratio depends on the choice of datasets.",
        Table(["", "result"], rows),
    )


def label_pairs():
    rows, speedups = [], []
    for name in DATASETS:
        if name in TOO_SLOW_FOR_PAIRS:
            continue
        Y = mldata.load(name).Y
        ours, our_time = measured(Y, lambda Y: make_folds(Y, order=2), pairs=True)
        peer, peer_time = measured(Y, lambda Y: skmultilearn(Y, 2), pairs=True)
        speedups.append(peer_time / our_time)
        deviations = joined(ours.pair_deviation, peer.pair_deviation, format="{:.3f}")
        rows.append(
            [
                name,
                ours.pair_deviation_floor,
                deviations,
                seconds(our_time),
                seconds(peer_time),
                ratio(speedups[-1]),
            ]
        )
    rows.append(["geometric mean", *[None] * 4, mean_ratio(speedups)])
    return Section(
        "Label pairs (order 2)",
        "Deviation is over the pairs that occur: mldata / scikit-multilearn-ng. Left out, because "
        f"scikit-multilearn-ng is too slow there: {', '.join(sorted(TOO_SLOW_FOR_PAIRS))}.",
        Table(["dataset", "floor", "pair deviation", "mldata", "skmultilearn", "speed-up"], rows, 3),
    )


def generated(rows, labels, per_row, seed=0):
    """A sparse matrix whose columns have Zipf's frequencies."""
    chances = 1 / np.arange(1, labels + 1)
    columns = np.random.default_rng(seed).choice(labels, rows * per_row, p=chances / chances.sum())
    matrix = sparse.csr_array(
        (np.ones(len(columns), bool), columns, np.arange(rows + 1) * per_row), (rows, labels)
    )
    matrix.sum_duplicates()
    return matrix


def fresh_processes(folder):
    empty_cache = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "numba")}
    rows = []

    def add(job, code, **options):
        elapsed, peak = fresh_process(code, **options)
        rows.append([job, seconds(elapsed), megabytes(peak)])

    for name, repeats in (("yeast", 3), ("cal500", 2), ("tmc2007-500", 2), ("delicious", 1)):
        np.save(folder / "Y.npy", mldata.load(name).Y)
        start = f"import numpy; Y = numpy.load({str(folder / 'Y.npy')!r}); "
        ours = start + "import mldata; list(mldata.make_folds(Y))"
        peer = (
            start
            + "from iterstrat.ml_stratifiers import MultilabelStratifiedKFold as K; list(K(10).split(Y, Y))"
        )
        add(f"{name}: first call ever", ours, env=empty_cache)
        if name == "delicious":
            add(f"{name}: compiled code cached", ours, env=empty_cache)
        add(f"{name}: iterative-stratification", peer, repeats=repeats)
    for size in (100_000, 1_000_000):
        sparse.save_npz(folder / "Y.npz", generated(size, 10_000, 5), compressed=False)
        code = f"import mldata, scipy.sparse; Y = scipy.sparse.load_npz({str(folder / 'Y.npz')!r}); "
        code += "mldata.make_folds(Y).quality"
        add(f"sparse {size:,} x 10,000, up to 5 labels a row", code, env=empty_cache)
    for name in ("yeast", "delicious"):
        for verb, out in (("folds", "folds.csv"), ("describe", None), ("audit", None), ("plot", "plot.png")):
            arguments = ["--out", folder / out, "--overwrite"] if out else []
            add(f"mldata {verb} {name}", command(verb, name, *arguments), env=empty_cache)
    return Section(
        "Folds and analysis in a fresh process",
        "Wall time with the interpreter's start and all imports. A first call ever has an empty numba cache: "
        "delicious is large enough to compile, and the others run interpreted.",
        Table(["job", "time", "peak resident"], rows),
    )


def run():
    large = generated(100_000, 100, 5)
    for method in ("balanced", "iterative"):  # A large job loads the compiled loops for all that follow.
        make_folds(large, method=method)
    yield from against_both_peers()
    yield whole_registry()
    yield label_pairs()
    with tempfile.TemporaryDirectory() as folder:
        yield fresh_processes(Path(folder))
