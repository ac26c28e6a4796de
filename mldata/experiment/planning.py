"""From datasets and learners to the list of folds to run, each under the hash of all that it depends on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from mldata import __version__
from mldata._support import fingerprints
from mldata._support.validation import label_matrix
from mldata.dataset import Dataset
from mldata.errors import InputError
from mldata.experiment import identity
from mldata.experiment.entrants import Entrant, description, settings_for, with_parameters
from mldata.experiment.fitting import Search, Task
from mldata.experiment.parts import Source
from mldata.experiment.protocols import Split
from mldata.experiment.records import TIMES, DatasetFacts, Design, Json, LearnerFacts, Plan, Run
from mldata.metrics.selection import EVERYTHING, choose_metrics
from mldata.model_selection.columns import refuse_label_chosen_features
from mldata.model_selection.groups import duplicate_groups


@dataclass(frozen=True)
class Job:
    """``about`` is stored with the fold's outcome, to say where it came from."""

    task: Task
    source: Source
    about: Json


@dataclass
class Planner:
    """Collects a `Plan` and its jobs, one dataset at a time. ``search`` is the pattern for every grid."""

    plan: Plan
    learners: Sequence[Entrant]
    search: Search
    max_folds: int | None
    jobs: dict[str, Job] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for learner in self.learners:
            search = self._search(learner)
            described = description(learner.estimator)
            if search is not None:
                described += f", the best of {len(search.candidates)} settings by {search.metric}"
            self.plan.learners[learner.name] = LearnerFacts(
                title=learner.title,
                fingerprint=identity.fingerprint([learner.estimator, search and vars(search)]),
                description=described,
            )

    def _search(self, learner: Entrant) -> Search | None:
        return replace(self.search, candidates=learner.grid) if learner.grid else None

    def add(self, name: str, dataset: Dataset, splits: list[Split]) -> None:
        design = self.plan.design
        source, fingerprint = _source(name, dataset, design), dataset.fingerprint
        layout = [type(source.X).__name__, type(source.Y).__name__, str(source.X.dtype), source.X.shape]
        inputs = fingerprints.of_recipe(fingerprint, layout, source.scaled, source.texts, source.n_features)
        self.plan.datasets[name] = _facts(dataset, fingerprint, inputs, splits)
        # The usual metrics cost little beside a fit, so all are kept, and a later report can choose.
        kept = ["all", *(key for key in self.plan.metrics if key not in TIMES)]
        metrics = choose_metrics(kept, dataset.Y.shape[1], available=EVERYTHING)
        jobs = []
        for learner in self.learners:
            settings = settings_for(learner.estimator, dataset)
            estimator = with_parameters(clone(learner.estimator, safe=False), settings)
            code = self.plan.learners[learner.name].fingerprint
            preset = dataset.name if dataset.name in settings.values() else None
            run = Run(dataset=name, learner=learner.name, preset=preset, keys=[])
            self.plan.runs.append(run)
            for number, split in enumerate(splits[: self.max_folds], 1):
                recipe = [__version__, inputs, split.fingerprint, code, settings, design.convention]
                run.keys.append(fingerprints.of_recipe(*recipe).partition(":")[2])
                task = Task(estimator, split, metrics, design.convention, self._search(learner))
                about = {"dataset": name, "learner": learner.name, "fold": number, "design": vars(design)}
                hashes = {"dataset": fingerprint, "fold": split.fingerprint, "learner": code}
                jobs.append((run.keys[-1], Job(task, source, about | {"fingerprints": hashes})))
        # Fold by fold, so that learners share a fold's text features, and a stopped run can compare them.
        self.jobs.update(sorted(jobs, key=lambda pair: pair[1].about["fold"]))


def _source(name: str, dataset: Dataset, design: Design) -> Source:
    label_matrix(dataset.Y, user="benchmark", name=name)
    scaled = design.protocol == "dela"
    if design.features is None:
        if design.protocol != "published":
            refuse_label_chosen_features(dataset)
        if not dataset.X.shape[1] and dataset.texts is not None:
            raise InputError(
                f'{name} has texts but no features. Pass features="infogain" (--features infogain).'
            )
        return Source(dataset.X, dataset.Y, scaled)
    if dataset.texts is None:
        raise InputError(f"{name} has no texts, so its features cannot be chosen by information gain.")
    return Source(dataset.X[:, :0], dataset.Y, scaled, dataset.texts, design.n_features)


def _facts(dataset: Dataset, fingerprint: str, inputs: str, splits: list[Split]) -> DatasetFacts:
    groups: Any = duplicate_groups(dataset)
    seen = sum(int(np.isin(groups[split.test], groups[split.train], kind="table").sum()) for split in splits)
    return DatasetFacts(
        fingerprint=fingerprint,
        inputs=fingerprints.of_recipe(inputs, [split.fingerprint for split in splits]),
        rows=len(dataset),
        features=dataset.X.shape[1],
        labels=dataset.Y.shape[1],
        in_registry=dataset.info is not None and dataset.info.fingerprint in (None, fingerprint),
        bibtex="" if dataset.info is None else dataset.info.bibtex,
        weighted=dataset.weights is not None,
        folds=len(splits),
        tested=sum(len(split.test) for split in splits),
        seen_in_training=seen,
    )
