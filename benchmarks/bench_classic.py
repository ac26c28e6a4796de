"""The tree, Rank-SVM, BP-MLL, LIFT, LLSF, Boutell's classifier and the two wrappers, on one thread."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import euclidean_distances
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import mldata
from benchmarks.harness import (
    Section,
    best_time,
    command,
    fresh_process,
    megabytes,
    ratio,
    seconds,
)
from mldata._support.estimators import label_scores
from mldata._support.tables import Figure, Table
from mldata.learners import BinaryRelevance, make
from mldata.metrics import average_precision, macro_f1

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
NAMES = ["mldt", "ranksvm", "bpmll", "lift", "llsf", "boutell", "thresholded", "hierarchy"]


class AssembledLIFT:
    """LIFT as one would put it together from scikit-learn."""

    def fit(self, X, Y):
        self.models = []
        for y in Y.T == 1:
            clusters = int(np.ceil(0.1 * min(y.sum(), (~y).sum())))
            sides = [KMeans(clusters, n_init=1, random_state=0).fit(X[side]) for side in (y, ~y)]
            centres = np.vstack([side.cluster_centers_ for side in sides])
            svm = CalibratedClassifierCV(SVC(kernel="linear"), ensemble=False)
            self.models.append((centres, svm.fit(euclidean_distances(X, centres), y)))
        return self

    def predict_proba(self, X):
        return np.column_stack(
            [svm.predict_proba(euclidean_distances(X, centres))[:, 1] for centres, svm in self.models]
        )


def split(name):
    ds = mldata.load(name)
    return ds[ds.splits["train"]], ds[ds.splits["test"]]


def measure(learner, train, test, metric):
    """The best time to fit and answer, and the score of the answers."""
    found = []

    def job():
        learner.fit(train.X, train.Y)
        found.append(learner.predict(test.X) if metric is macro_f1 else label_scores(learner, test.X))

    return best_time(job, budget=1), metric(test.Y, found[-1])


def beside_peers():
    def trees():
        peer = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=10, random_state=0)
        return make("mldt", confidence=None), peer, average_precision

    def svms():
        return make("boutell", scale=False), OneVsRestClassifier(SVC()), average_precision

    def cuts():
        tuned = TunedThresholdClassifierCV(LogisticRegression(max_iter=1000), scoring="f1", cv=3)
        return make("thresholded", criterion="per-label"), MultiOutputClassifier(tuned), macro_f1

    cases = [
        ("mldt", "emotions", *trees()),
        ("mldt", "yeast", *trees()),
        ("mldt", "enron", *trees()),
        ("boutell", "emotions", *svms()),
        ("boutell", "scene", *svms()),
        ("boutell", "yeast", *svms()),
        ("lift", "scene", make("lift"), AssembledLIFT(), average_precision),
        ("lift", "yeast", make("lift"), AssembledLIFT(), average_precision),
        ("thresholded, per-label", "scene", *cuts()),
    ]
    make("mldt").fit([[0], [1]] * 20, [[0], [1]] * 20)
    rows = []
    for title, name, ours, peer, metric in cases:
        train, test = split(name)
        (own_time, own_score), (peer_time, peer_score) = (
            measure(m, train, test, metric) for m in (ours, peer)
        )
        times = [seconds(own_time), seconds(peer_time), ratio(peer_time / own_time)]
        rows.append([title, name, *times, own_score, peer_score])
    return Section(
        "Classic learners beside scikit-learn",
        "Fitting on the published training rows and scoring the test rows, on one thread. The peers are "
        "`DecisionTreeClassifier` with entropy (neither tree is pruned), `OneVsRestClassifier(SVC())`, "
        "LIFT put together from `KMeans` and a calibrated linear `SVC`, and `TunedThresholdClassifierCV` on "
        "`LogisticRegression` for each label. The score is macro F1 for the thresholds, and else average "
        "precision. Rank-SVM, BP-MLL, LLSF and the hierarchy wrapper have no counterpart in scikit-learn or "
        "scikit-multilearn-ng.",
        Table(["learner", "dataset", "mldata", "peer", "faster", "score", "peer's score"], rows),
    )


def time_within(job, owner, *methods):
    """The seconds that ``job`` takes, and those that it spends in these methods of a class."""
    spent = []

    def clocked(method):
        def call(*arguments):
            start = time.perf_counter()
            result = method(*arguments)
            spent.append(time.perf_counter() - start)
            return result

        return call

    with mock.patch.multiple(owner, **{name: clocked(getattr(owner, name)) for name in methods}):
        return best_time(job, repeats=1), sum(spent)


def shares():
    yeast, (train, test) = mldata.load("yeast"), split("rcv1-s1")
    folds = list(mldata.make_folds(yeast, 10))
    tree = {label: (label - 1) // 3 for label in range(1, train.Y.shape[1])}

    def lift():
        for fitted, tested in folds:
            make("lift").fit(yeast.X[fitted], yeast.Y[fitted]).predict_proba(yeast.X[tested])

    measured = [("lift, ten folds of yeast", "k-means", *time_within(lift, KMeans, "fit"))]
    wrappers = {
        f"thresholded, {criterion}": make("thresholded", criterion=criterion)
        for criterion in ("T", "C", "cardinality", "per-label")
    } | {"hierarchy, a ternary tree": make("hierarchy", hierarchy=tree, add_ancestors=True)}
    for title, wrapper in wrappers.items():
        job = partial(fit_and_predict, wrapper, train.X, train.Y, test.X)
        measured.append(
            (f"{title}, rcv1-s1", "br", *time_within(job, BinaryRelevance, "fit", "predict_proba", "predict"))
        )
    rows = [
        [title, part, seconds(whole), seconds(within), Figure(f"{whole / within:.2f}")]
        for title, part, whole, within in measured
    ]
    return Section(
        "Time beyond the inner method",
        "Fitting and predicting, and the part of that same run spent in k-means or in the wrapped learner.",
        Table(["job", "inner method", "whole", "inner", "whole / inner"], rows),
    )


def fit_and_predict(learner, X, Y, new):
    return learner.fit(X, Y).predict(new)


def first_calls():
    train, _ = split("yeast")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "yeast.npz")
        np.savez(data, X=train.X, Y=train.Y)
        load = f"import numpy as np; X, Y = np.load({str(data)!r}).values()\n"
        peer = "from sklearn.tree import DecisionTreeClassifier as Tree\n"
        peer += "Tree(criterion='entropy', min_samples_leaf=10)"
        whole, peak = fresh_process(f"{load}{peer}.fit(X, Y).predict(X)", env=ONE_THREAD, repeats=2)
        rows.append(["scikit-learn's tree", seconds(whole), megabytes(peak), None, None])
        for name in NAMES:
            settings = ", hierarchy={}" if name == "hierarchy" else ""
            code = f"{load}from mldata.learners import make; make({name!r}{settings}).fit(X, Y).predict(X)"
            whole, peak = fresh_process(code, env=ONE_THREAD, repeats=2)
            compiling = bench = None
            if name in ("mldt", "ranksvm", "bpmll"):
                uncached = ONE_THREAD | {"NUMBA_CACHE_DIR": str(Path(folder, "numba"))}
                compiling = seconds(fresh_process(code, env=uncached)[0])
            if name != "hierarchy":
                arguments = [
                    "bench",
                    "yeast",
                    "--protocol",
                    "published",
                    "-l",
                    name,
                    "--out",
                    Path(folder, name),
                ]
                bench = seconds(fresh_process(command(*arguments), env=ONE_THREAD)[0])
            rows.append([name, seconds(whole), megabytes(peak), compiling, bench])
    return Section(
        "Classic learners in a new process",
        "Starting Python, importing, and one fit and prediction on yeast's 1,500 training rows. Three "
        "learners compile a loop once after installation. The last column is `mldata bench yeast --protocol "
        "published`.",
        Table(["learner", "time", "peak", "when compiling", "command"], rows),
    )


def run():
    for section in (beside_peers, shares, first_calls):
        with threadpool_limits(1):
            made = section()
        yield made
