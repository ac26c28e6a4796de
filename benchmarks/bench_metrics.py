"""The metrics beside scikit-learn's, through the API and the command line."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn import metrics as sk

from benchmarks.harness import (
    Section,
    best_time,
    command,
    fresh_process,
    mean_ratio,
    megabytes,
    ratio,
    seconds,
    traced_peak,
)
from mldata import metrics
from mldata._support.tables import Table

# Rows, labels, and labels a row.
SHAPES = {
    "yeast": (2417, 14, 4.237),
    "bibtex": (7395, 159, 2.402),
    "tmc2007-500": (28596, 22, 2.22),
    "delicious": (16105, 983, 19.02),
}


def problem(rows, labels, cardinality):
    """Random labels, and scores in [0, 1] that are right about as often as a fair learner's."""
    random = np.random.default_rng(0)
    Y = (random.random((rows, labels)) < cardinality / labels).astype(np.int32)
    return Y, 1 / (1 + np.exp(2 - 2 * Y - random.normal(size=Y.shape)))


def scikit_learns_five(Y, scores):
    return {
        "hamming_loss": sk.hamming_loss(Y, scores > 0.5),
        "coverage": sk.coverage_error(Y, scores),
        "ranking_loss": sk.label_ranking_loss(Y, scores),
        "average_precision": sk.label_ranking_average_precision_score(Y, scores),
        "macro_auc": sk.roc_auc_score(Y, scores),
    }


def standard_six():
    rows, ratios = [], []
    for name, shape in SHAPES.items():
        Y, scores = problem(*shape)
        expected = {}
        theirs = best_time(lambda: expected.update(scikit_learns_five(Y, scores)))  # noqa: B023
        found = metrics.evaluate(Y, scores, convention="sklearn")
        assert all(np.isclose(found[key], value) for key, value in expected.items())
        six = partial(metrics.evaluate, Y, scores)
        ours, tied = best_time(six), best_time(partial(metrics.evaluate, Y, scores.round(1)))
        ratios.append(theirs / ours)
        times = map(seconds, (theirs, ours))
        rows.append([name, *shape[:2], *times, ratio(ratios[-1]), seconds(tied), megabytes(traced_peak(six))])
    rows.append(["geometric mean", None, None, None, None, mean_ratio(ratios), None, None])
    return Section(
        "The six standard metrics",
        "`evaluate` beside scikit-learn's five (it has no one-error), on random data of each dataset's shape "
        "and density. The values are checked to agree. With ties, the scores are rounded to one decimal.",
        Table(
            ["shape of", "rows", "labels", "scikit-learn", "mldata", "ratio", "with ties", "peak memory"],
            rows,
        ),
    )


def top_scores(rows, labels):
    random = np.random.default_rng(0)
    columns = random.integers(0, labels, (rows, 25))
    truth = sparse.csr_array(
        (np.ones(5 * rows), columns[:, :5].ravel(), np.arange(rows + 1) * 5), (rows, labels)
    )
    kept = (random.random(20 * rows), columns[:, -23:-3].ravel(), np.arange(rows + 1) * 20)
    return truth > 0, sparse.csr_array(kept, (rows, labels))


def growth():
    cases = {
        "dense, 200 labels": lambda rows: problem(rows, 200, 5),
        "sparse, top 20 of 500,000 labels": lambda rows: top_scores(rows, 500_000),
    }
    table = []
    for name, make in cases.items():
        for rows in (10_000, 100_000):
            Y, scores = make(rows)
            call = partial(metrics.evaluate, Y, scores, metrics="all", propensities=metrics.propensities(Y))
            table.append([name, rows, seconds(best_time(call, repeats=2)), megabytes(traced_peak(call))])
    return Section(
        "Every metric at ten times the size",
        '`evaluate(..., metrics="all")`, with the propensity-scored ones.',
        Table(["scores", "rows", "time", "peak memory"], table),
    )


def from_files():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        truth, given = Path(folder, "truth.csv"), Path(folder, "scores.csv")
        script = (
            "import numpy as np; from sklearn.metrics import *\n"
            f"Y, S = (np.loadtxt(path, delimiter=',') for path in {[str(truth), str(given)]})\n"
            "hamming_loss(Y, S > 0.5), coverage_error(Y, S), label_ranking_loss(Y, S), roc_auc_score(Y, S)\n"
            "label_ranking_average_precision_score(Y, S)"
        )
        for shape in [(200, 14, 4), (2000, 100, 3), (20_000, 100, 3)]:
            Y, scores = problem(*shape)
            np.savetxt(truth, Y, fmt="%d", delimiter=",")
            np.savetxt(given, scores, fmt="%.6f", delimiter=",")
            theirs, ours = fresh_process(script), fresh_process(command("evaluate", truth, given), repeats=2)
            times = [seconds(theirs[0]), seconds(ours[0]), ratio(theirs[0] / ours[0])]
            rows.append([*shape[:2], *times, megabytes(theirs[1]), megabytes(ours[1])])
    return Section(
        "`mldata evaluate`",
        "Two CSV files in a new process, imports included, beside `numpy.loadtxt` and scikit-learn.",
        Table(["rows", "labels", "script", "mldata", "ratio", "script's peak", "mldata's peak"], rows),
    )


def run():
    yield from (section() for section in (standard_six, growth, from_files))
