"""Jobs of splitting, describing, scoring and running experiments."""

import io
from functools import partial

import numpy as np
from iterstrat.ml_stratifiers import MultilabelStratifiedShuffleSplit
from scipy import stats
from sklearn import metrics as sk
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_validate
from skmultilearn.model_selection import IterativeStratification

import mldata
from benchmarks.bench_folds import iterstrat
from benchmarks.bench_metrics import scikit_learns_five
from benchmarks.inventory.job import Job
from mldata import analysis, experiment, metrics, model_selection


def iterstrat_holdout(Y):
    return list(MultilabelStratifiedShuffleSplit(1, test_size=0.25, random_state=0).split(Y, Y))


def folds(peer=iterstrat, peer_name="iterstrat", **options):
    return Job("Y", lambda Y: list(mldata.make_folds(Y, **options)), peer_name, peer)


def cross_validated(ds):
    def five(estimator, X, Y):
        return scikit_learns_five(Y, estimator.decision_function(X))

    return cross_validate(RidgeClassifier(), ds.X, ds.Y, cv=iterstrat(ds.Y), scoring=five)


_PEERS = {
    "hamming_loss": sk.hamming_loss,
    "subset_accuracy": sk.accuracy_score,
    "jaccard": partial(sk.jaccard_score, average="samples"),
    "coverage": sk.coverage_error,
    "ranking_loss": sk.label_ranking_loss,
    "average_precision": sk.label_ranking_average_precision_score,
    "macro_auc": sk.roc_auc_score,
    "micro_auc": partial(sk.roc_auc_score, average="micro"),
    "example_auc": partial(sk.roc_auc_score, average="samples"),
    "ndcg_at_k": partial(sk.ndcg_score, k=5, ignore_ties=True),
} | {
    f"{ours}_{kind}": partial(getattr(sk, f"{kind}_score"), average=theirs)
    for ours, theirs in (("example", "samples"), ("micro", "micro"), ("macro", "macro"))
    for kind in ("precision", "recall", "f1")
}


def metric(name):
    function, peer = getattr(metrics, name), _PEERS.get(name)
    takes = f"Y {metrics.catalogue.METRICS[name].reads}"
    if name.startswith("ps_"):
        return Job(takes, lambda Y, scores: function(Y, scores, propensities=np.full(Y.shape[1], 0.5)))
    return Job(takes, function, peer and "sklearn", peer)


JOBS = {
    "make_folds": folds(),
    "make_folds, iterative": folds(method="iterative"),
    "make_folds, order 2": folds(
        lambda Y: list(IterativeStratification(10, 2).split(Y, Y)), "skmultilearn", order=2
    ),
    "make_folds, duplicates": Job("sparse_ds", partial(mldata.make_folds, groups="duplicates")),
    "MultilabelKFold": Job(
        "Y", lambda Y: [*model_selection.MultilabelKFold().split(Y, Y)], "iterstrat", iterstrat
    ),
    "MultilabelShuffleSplit": Job(
        "Y",
        lambda Y: [*model_selection.MultilabelShuffleSplit(1).split(Y, Y)],
        "iterstrat",
        iterstrat_holdout,
    ),
    "train_test_split": Job("Y", model_selection.train_test_split, "iterstrat", iterstrat_holdout),
    "fold_quality": Job("Y folds", model_selection.fold_quality),
    "Folds, save": Job("folds out", lambda folds, path: folds.save(path, overwrite=True)),
    "load_folds": Job("fold_file ds", mldata.load_folds),
    "duplicate_groups": Job(
        "X", model_selection.duplicate_groups, "numpy", partial(np.unique, axis=0, return_inverse=True)
    ),
    "describe": Job("ds", mldata.describe),
    "description_table": Job("ds", lambda ds: analysis.description_table([mldata.describe(ds)]).render()),
    "audit": Job("ds", mldata.audit),
    "audit, sparse": Job("sparse_ds", mldata.audit),
    "plot": Job("ds", lambda ds: analysis.plot(ds).savefig(io.BytesIO())),
    "evaluate": Job("Y scores", metrics.evaluate, "sklearn", scikit_learns_five),
    "evaluate, all": Job("Y scores", partial(metrics.evaluate, metrics="all")),
    "per_label": Job(
        "Y predictions", lambda Y, P: metrics.per_label(Y, None, P), "sklearn", sk.classification_report
    ),
    **{name: metric(name) for name in metrics.names()},
    "propensities": Job("Y", metrics.propensities),
    "scorer": Job("fitted X Y", metrics.scorer("macro_auc"), "sklearn", sk.get_scorer("roc_auc")),
    "scorers": Job("fitted X Y", lambda *given: [score(*given) for score in metrics.scorers().values()]),
    "names": Job("", lambda: (metrics.names(), mldata.learners.names())),
    "lower_is_better": Job("", partial(metrics.lower_is_better, "precision@5")),
    "benchmark": Job("ds", lambda ds: mldata.benchmark(ds, RidgeClassifier()), "sklearn", cross_validated),
    "fold_parts": Job("ds", lambda ds: list(experiment.fold_parts(ds, "dela"))),
    "load_results": Job("results_folder", mldata.load_results),
    "Results, report": Job("results", lambda results: results.report(format="latex")),
    # For the significance tests, a row is a dataset.
    "wilcoxon": Job(
        "X",
        lambda X: experiment.wilcoxon(X[:, 0], X[:, 1]),
        "scipy",
        lambda X: stats.wilcoxon(X[:, 0], X[:, 1], method="exact"),
        0.002,
    ),
    "friedman": Job(
        "X",
        lambda X: experiment.friedman(X[:, :7]),
        "scipy",
        lambda X: stats.friedmanchisquare(*X.T[:7]),
        0.002,
    ),
    "holm": Job("scores", lambda scores: experiment.holm(scores[:, 0]), share=0.002),
}
