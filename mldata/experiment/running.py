"""`benchmark`: plan the folds, run those that are not stored yet, and keep each as it ends."""

import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from mldata._support.atomic import StrPath
from mldata._support.checks import check_count, check_jobs
from mldata._support.names import choose
from mldata._support.progress import progress_bar
from mldata.dataset import Dataset
from mldata.errors import DownloadError, InputError
from mldata.experiment import workers
from mldata.experiment.entrants import Grid, entrants
from mldata.experiment.fitting import Search
from mldata.experiment.planning import Job, Planner
from mldata.experiment.protocols import PROTOCOLS, split_rows
from mldata.experiment.records import TIMES, Design, Outcome, Plan, metric_keys
from mldata.experiment.results import Results
from mldata.experiment.store import Store
from mldata.hub import as_dataset
from mldata.metrics.conventions import convention_name
from mldata.metrics.evaluation import evaluate
from mldata.metrics.selection import choose_metric
from mldata.model_selection.folds import Folds
from mldata.model_selection.seeds import resolve_seed

DEFAULT_LEARNERS = ("br", "mlknn")

DatasetLike = Dataset | StrPath


def benchmark(
    datasets: DatasetLike | Iterable[DatasetLike] | Mapping[str, DatasetLike],
    learners: Any = DEFAULT_LEARNERS,
    *,
    out: StrPath | Store | None = None,
    protocol: str = "kfold",
    folds: int | Folds | StrPath = 10,
    repeats: int = 1,
    max_folds: int | None = None,
    groups: str | None = None,
    random_state: int = 0,
    metrics: str | Iterable[str] | None = None,
    convention: str | None = None,
    grids: Mapping[str, Grid] | None = None,
    select_by: str = "average_precision",
    inner_folds: int = 3,
    features: str | None = None,
    n_features: int | float | None = None,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Results:
    """Run every learner on the same folds of every dataset.

    Parameters
    ----------
    datasets
        Registry names, files' paths or Datasets: one, a list, or a mapping from names of your choice.
    learners
        Estimators, or texts such as ``"mlknn:k=5"`` and ``"my.module:Class"``: one, a list, or a mapping.
        A ``preset`` left at None is filled in by the dataset's name, and a ``random_state`` by the seed.
    out
        A folder in which each fold is stored as it ends. Folds already there are not run again, unless the
        data, the folds, a parameter or the learner's code has changed. Without it nothing is stored.
    protocol
        ``"kfold"`` (stratified), ``"published"`` (the train and test split) or ``"dela"``.
    folds, repeats, groups
        The number of folds, or ready `Folds` or their file. ``groups="duplicates"`` keeps rows with
        equal features together; for groups of your own, pass the `Folds` from `make_folds`.
    max_folds
        Run only the first so many folds. Reports say so.
    metrics, convention
        As in `mldata.metrics.evaluate`. All the usual metrics are kept; ``metrics`` are the ones shown.
    grids, select_by, inner_folds
        ``{"mlknn": {"k": [5, 10]}}`` chooses ``k`` in each fold by the metric ``select_by``, on the
        protocol's validation rows or else on ``inner_folds`` folds of the training rows.
    features, n_features
        ``"infogain"`` rebuilds the features from ``ds.texts`` on each fold's training rows.
    n_jobs, scheduler
        The number of local processes (-1: one per core), or the address of a Dask scheduler.
    progress
        Whether to show a progress bar. By default it shows on a terminal and in a notebook.

    A learner that fails, or a dataset that cannot be fetched, is recorded and warned of, and the rest go on.

    >>> results = benchmark("yeast", "mlknn", protocol="published")
    >>> round(results.mean("yeast", "mlknn", "hamming_loss"), 4)
    0.198
    """
    protocol, seed = choose(protocol, PROTOCOLS, "protocol"), resolve_seed(random_state)
    if n_features is not None and features is None:
        raise InputError('n_features needs features="infogain" (--features infogain).')
    if not isinstance(groups, str | None):
        raise InputError('groups may be "duplicates". For your own, pass folds=make_folds(ds, groups=...).')
    if check_jobs(n_jobs) is not None and scheduler is not None:
        raise InputError("Pass n_jobs (--jobs) or scheduler, not both: a cluster has its own processes.")
    design = Design(
        protocol=protocol,
        folds=int(folds) if isinstance(folds, Integral) and protocol != "published" else None,
        repeats=check_count("repeats", repeats),
        random_state=seed,
        groups=None if groups is None else choose(groups, ["duplicates"], "groups"),
        features=None if features is None else choose(features, ["infogain"], "features"),
        n_features=np.asarray(n_features).item(),
        convention=convention_name(convention),
    )
    search = Search(
        [],
        choose_metric(select_by).key,
        check_count("inner_folds", inner_folds, least=2),
        seed,
        design.groups,
    )
    limit = None if max_folds is None else check_count("max_folds", max_folds)
    entered = entrants(learners, grids, seed)
    opened, unavailable = _opened(datasets)
    shown = metric_keys(metrics, min(dataset.Y.shape[1] for dataset in opened.values()))
    plan = Plan(design=design, metrics=shown, datasets={}, learners={}, runs=[], unavailable=unavailable)
    planner = Planner(plan, entered, search, limit)
    for name, dataset in opened.items():
        _try_metrics([*plan.metrics, search.metric], dataset)
        splits = split_rows(dataset, protocol, folds=folds, repeats=repeats, random_state=seed, groups=groups)
        planner.add(name, dataset, splits)

    store = out if out is None or isinstance(out, Store) else Store(out)
    if store is not None:
        store.announce(plan)
    results = Results(plan, _run(planner.jobs, store, n_jobs, scheduler, progress))
    for problem in results.problems():
        warnings.warn(problem, stacklevel=2)
    return results


def _opened(datasets: Any) -> tuple[dict[str, Dataset], dict[str, str]]:
    """The datasets by name, and the reason for each that could not be fetched."""
    listed = [datasets] if isinstance(datasets, Dataset | str | os.PathLike) else datasets
    opened: dict[str, Dataset] = {}
    unavailable = {}
    for given, source in listed.items() if isinstance(listed, Mapping) else ((None, each) for each in listed):
        if not isinstance(source, Dataset | str | os.PathLike):
            raise InputError(f"Cannot use a {type(source).__name__} as a dataset. Pass mldata.Dataset(X, Y).")
        try:
            dataset = as_dataset(source)
        except DownloadError as error:
            unavailable[str(given or source)] = str(error)
            continue
        name = str(given or dataset.name or f"dataset{len(opened) + 1}")
        if name in opened and opened[name].fingerprint != dataset.fingerprint:
            raise InputError(f"Two datasets are called {name!r}. Rename one, or pass a mapping of names.")
        opened[name] = dataset
    if not opened:
        raise (
            DownloadError(next(iter(unavailable.values()))) if unavailable else InputError("Name a dataset.")
        )
    for reason in unavailable.values():
        warnings.warn(reason, stacklevel=3)
    return opened, unavailable


def _try_metrics(keys: list[str], dataset: Dataset) -> None:
    """Refuse a metric's bad option now, not after the first fit."""
    sample = np.eye(2, dataset.Y.shape[1])
    with warnings.catch_warnings(action="ignore"):
        evaluate(
            sample, sample, metrics={"hamming_loss", *keys} - {*TIMES}, propensities=np.ones(sample.shape[1])
        )


def _run(
    jobs: dict[str, Job],
    store: Store | None,
    n_jobs: int | None,
    scheduler: str | None,
    progress: bool | None,
) -> dict[str, Outcome]:
    outcomes, waiting, scored_before = {}, {}, set()
    for key, job in jobs.items():
        stored = (store and store.outcome(key)) or Outcome()
        asked = {choice.key for choice in job.task.metrics}
        if asked <= stored.metrics.keys():
            outcomes[key] = stored
            continue
        # A fold that runs again for a new metric keeps those that earlier runs added.
        earlier = [choose_metric(name) for name in stored.metrics if name not in {*asked, *TIMES}]
        waiting[key] = replace(job.task, metrics=[*job.task.metrics, *earlier]), job.source
        if stored.metrics:
            scored_before.add(key)
    if not waiting:
        return outcomes
    finished = (
        workers.run_on_cluster(waiting, scheduler) if scheduler else workers.run_locally(waiting, n_jobs)
    )
    failed = set()
    with progress_bar("Folds", len(jobs), show=progress) as advance, closing(finished):
        advance(len(outcomes))
        for key, outcome in finished:
            outcomes[key] = outcome
            if store is not None and not (outcome.error and key in scored_before):
                store.save(key, jobs[key].about, outcome)
            advance(1)
            # The rest may take hours, so a learner's first failure is told at once.
            if (
                outcome.error
                and len(outcomes) < len(jobs)
                and (learner := jobs[key].about["learner"]) not in failed
            ):
                failed.add(learner)
                warnings.warn(f"{learner} failed, and the run goes on: {outcome.error}", stacklevel=3)
    return outcomes
