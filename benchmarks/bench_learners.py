"""Binary relevance, ML-kNN, the reference learner and the transformations."""

import time
import warnings

import numpy as np
from scipy import sparse
from sklearn import multioutput
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from skmultilearn import adapt, cluster, ensemble, problem_transform
from threadpoolctl import threadpool_limits

import mldata
from benchmarks.harness import (
    Section,
    best_time,
    megabytes,
    ratio,
    seconds,
    traced_peak,
)
from mldata._support.tables import Figure, Table
from mldata.experiment import fold_parts
from mldata.learners import make


def parts(name, labels=None):
    """Two thirds of the rows to train on, and the rest. Labels with one class stop some peers."""
    ds = mldata.load(name)
    train = np.arange(len(ds)) % 3 > 0
    Y = ds.Y[:, ds.Y[train].any(axis=0)][:, :labels]
    return ds.X[train], Y[train], ds.X[~train], Y[~train]


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def timed(call):
    """The best time of a call, and what it returns."""
    results = []
    return best_time(lambda: results.append(call()), budget=0.6), results[-1]


def objective(X, Y, weights, intercepts):
    logits = X @ weights.T + intercepts
    return (np.logaddexp(0, logits) - Y * logits).sum() + (weights**2).sum() / 2


def relevance_row(name, labels=None):
    X, Y, new, _ = parts(name, labels)
    learners = [make("br"), OneVsRestClassifier(LogisticRegression(max_iter=1000))]
    calls = [lambda learner=learner: learner.fit(X, Y).predict_proba(new) for learner in learners]
    (mine, _), (theirs, _) = map(timed, calls)
    ours, peers = learners[0], learners[1].estimators_
    fitted = np.vstack([peer.coef_ for peer in peers]), np.concatenate([peer.intercept_ for peer in peers])
    gap = objective(X, Y, ours.coef_, ours.intercept_) / objective(X, Y, *fitted) - 1
    peaks = [megabytes(traced_peak(call)) if theirs < 1.5 else None for call in calls]
    job = f"{name}, {Y.shape[1]} labels"
    return [job, seconds(mine), seconds(theirs), ratio(theirs / mine), Figure(f"{gap:+.0e}"), *peaks]


def relevance():
    jobs = [("emotions",), ("yeast",), ("scene",), ("medical",), ("enron",), ("corel16k-s1",), ("bibtex",)]
    jobs += [("tmc2007-500",), ("delicious", 100), ("rcv1subset1", 16), ("yahoo-arts-full", 16)]
    return Section(
        "Binary relevance",
        "Fit on two thirds of the rows and score the rest, on one thread. The peer is scikit-learn's "
        "`OneVsRestClassifier(LogisticRegression())`, allowed 1,000 iterations so that it converges. A "
        "negative objective gap means that mldata ends nearer the optimum.",
        Table(
            ["job", "mldata", "peer", "ratio", "objective gap", "mldata's peak", "peer's peak"],
            [relevance_row(*job) for job in jobs],
        ),
    )


class Clocked(LogisticRegression):
    """Adds up the time spent inside the base estimator."""

    spent = 0.0

    def fit(self, X, y):
        return self._clocked(super().fit, X, y)

    def predict(self, X):
        return self._clocked(super().predict, X)

    def _clocked(self, method, *arguments):
        start = time.perf_counter()
        result = method(*arguments)
        Clocked.spent += time.perf_counter() - start
        return result


def base_share(name, X, Y, new):
    Clocked.spent = 0.0
    params = {"n_chains": 2} if name == "ecc" else {}
    total = best_time(
        lambda: make(name, estimator=Clocked(max_iter=1000), **params).fit(X, Y).predict(new), repeats=1
    )
    return Figure(f"{Clocked.spent / total:.0%}")


def peer_predictions(name, ours, X, Y, new):
    """What the fastest Python peer predicts, given the same orders or subsets of labels as ``ours``."""
    base, needs_dense = LogisticRegression(max_iter=1000), [not sparse.issparse(X), True]
    if name == "cc":
        return multioutput.ClassifierChain(base).fit(X, Y).predict(new)
    if name == "ecc":
        chains = [multioutput.ClassifierChain(base, order=chain.order_) for chain in ours.chains_]
        return np.mean([chain.fit(X, Y).predict_proba(new) for chain in chains], axis=0) > 0.5
    X, new = (sparse.csr_matrix(part) if sparse.issparse(part) else part for part in (X, new))
    if name == "mlknn":
        peer = adapt.MLkNN(ignore_first_neighbours=1)
    elif name == "lp":
        peer = problem_transform.LabelPowerset(base, needs_dense)
    elif name == "rakel":
        subsets = cluster.FixedLabelSpaceClusterer(ours.subsets_)
        peer = ensemble.MajorityVotingClassifier(
            problem_transform.LabelPowerset(base, needs_dense), subsets, needs_dense
        )
    else:
        return make(name, estimator=base).fit(X, Y).predict(new)
    return dense(peer.fit(X, Y).predict(new))


def peer_row(name, dataset):
    X, Y, new, truth = parts(dataset)
    ours = make(name, **({"bootstrap": False} if name == "ecc" else {}))
    mine, predicted = timed(lambda: ours.fit(X, Y).predict(new))
    theirs, expected = timed(lambda: peer_predictions(name, ours, X, Y, new))
    losses = Figure(f"{(predicted != truth).mean():.4f} / {(expected != truth).mean():.4f}")
    share = None if name == "mlknn" else base_share(name, X, Y, new)
    peak = megabytes(traced_peak(lambda: ours.fit(X, Y).predict(new)))
    return [f"{name}, {dataset}", seconds(mine), seconds(theirs), ratio(theirs / mine), losses, share, peak]


def beside_peers():
    jobs = [("mlknn", dataset) for dataset in ("emotions", "yeast", "scene", "medical", "yahoo-arts")]
    jobs += [
        (name, dataset) for name in ("cc", "ecc", "lp", "rakel", "clr") for dataset in ("yeast", "slashdot")
    ]
    return Section(
        "ML-kNN and the transformations",
        "Fit on two thirds of the rows and predict the rest, on one thread, with logistic regression as the "
        "base. The peers are scikit-learn's `ClassifierChain` for `cc` and `ecc` (without the bootstrap) and "
        "scikit-multilearn-ng for `mlknn`, `lp` and `rakel`. Its ML-kNN is told to skip the nearest row, "
        "which it then does for test rows too, so its loss differs. Neither has `clr`, so its peer is `clr` "
        "on scikit-learn's `LogisticRegression`. The share is the time spent inside that estimator when it "
        "is passed as the base.",
        Table(
            ["job", "mldata", "peer", "ratio", "Hamming loss, both", "base's share", "mldata's peak"],
            [peer_row(*job) for job in jobs],
        ),
    )


def generated(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 50))
    hidden = np.tanh(X @ rng.normal(size=(50, 6)) / 7)
    return X, hidden @ rng.normal(size=(6, 12)) + rng.normal(size=(rows, 12)) > 2


def reference():
    def row(job, X, Y, new):
        learner, measured = make("reference"), []
        peak = traced_peak(
            lambda: measured.append(best_time(lambda: learner.fit(X, Y).predict_proba(new), repeats=1))
        )
        return [
            job,
            Figure(f"{X.shape[0]:,} x {X.shape[1]:,} x {Y.shape[1]}"),
            seconds(measured[0]),
            megabytes(peak),
        ]

    rows = []
    for name in ("yeast", "rcv1-s1", "corel16k-s1", "delicious"):
        train, _, test = next(iter(fold_parts(name, "dela")))
        rows.append(row(f"{name}, a fold of DELA's protocol", *train, test[0]))
    rows += [row(name, *parts(name)[:3]) for name in ("flags", "rcv1subset1")]
    for count in (10_000, 100_000):
        X, Y = generated(count)
        rows.append(row("generated", X, Y, X[::10]))
    return Section(
        "The reference learner",
        "Fit and score on all cores, while memory is traced. It has no peer.",
        Table(["job", "rows x features x labels", "time", "peak"], rows),
    )


def run():
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        sections = [relevance(), beside_peers()]
    yield from sections
    yield reference()
