"""One learner on one fold: the work that a worker does."""

import inspect
import math
import time
import traceback
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from mldata._support.estimators import gives_scores, label_scores
from mldata.dataset import Dataset
from mldata.errors import InputError
from mldata.experiment.entrants import shown_parameters, with_parameters
from mldata.experiment.identity import versions
from mldata.experiment.parts import Parts, Source
from mldata.experiment.protocols import Split
from mldata.experiment.records import Outcome
from mldata.metrics import propensities
from mldata.metrics.case import Case
from mldata.metrics.catalogue import Score
from mldata.metrics.selection import Choice, choose_metric
from mldata.model_selection import make_folds

_LONGEST_PARAMETER = 500


@dataclass(frozen=True)
class Search:
    """A choice among ``candidates`` by ``metric``, on the validation rows or else on inner folds."""

    candidates: list[dict[str, Any]]
    metric: str
    folds: int
    random_state: int
    groups: str | None


@dataclass(frozen=True, eq=False)
class Task:
    estimator: Any
    split: Split
    metrics: list[Choice]
    convention: str
    search: Search | None


def run_task(task: Task, source: Source) -> Outcome:
    """Fit, predict and score. Whatever the learner raises comes back as the outcome's ``error``."""
    try:
        parts = source.parts(task.split)
        start = time.perf_counter()
        chosen = {} if task.search is None else _search(task, task.search, source)
        estimator = _configured(task, chosen)
        settings = _shown(shown_parameters(estimator))
        chances = _propensities(parts, task.metrics)
        _fit(estimator, parts)
        fitted = time.perf_counter()
        predictions = _predict(estimator, parts)
        times = {"fit_seconds": fitted - start, "predict_seconds": time.perf_counter() - fitted}
        case = Case(parts.test[1], _scores(estimator, parts), predictions, convention=task.convention)
        scores = {choice.key: _score(choice, case, chances) for choice in task.metrics}
    except (Exception, SystemExit) as error:
        return failure(error)
    return Outcome(
        metrics={key: None if math.isnan(score.value) else score.value for key, score in scores.items()}
        | times,
        skipped={key: score.skipped for key, score in scores.items() if score.skipped},
        parameters=settings,
        chosen=_shown(chosen),
        versions=versions(),
    )


def failure(error: BaseException) -> Outcome:
    return Outcome(
        error=f"{type(error).__name__}: {error}",
        traceback="".join(traceback.format_exception(error)),
        versions=versions(),
    )


def _shown(settings: dict[str, Any]) -> dict[str, str]:
    return {key: repr(value)[:_LONGEST_PARAMETER] for key, value in settings.items()}


def _configured(task: Task, settings: dict[str, Any]) -> Any:
    copies = {key: clone(value, safe=False) for key, value in settings.items()}
    return with_parameters(clone(task.estimator, safe=False), copies)


def _fit(estimator: Any, parts: Parts) -> None:
    watches = parts.validation is not None and "validation" in inspect.signature(estimator.fit).parameters
    estimator.fit(*parts.train, **({"validation": parts.validation} if watches else {}))


def _predict(estimator: Any, parts: Parts) -> Any:
    # A learner may transform its input in place, and the scores are taken from the same rows afterwards.
    predictions = estimator.predict(parts.test[0].copy())
    return np.reshape(predictions, (-1, 1)) if np.ndim(predictions) == 1 else predictions


def _scores(estimator: Any, parts: Parts) -> Any:
    return label_scores(estimator, parts.test[0]) if gives_scores(estimator) else None


def _propensities(parts: Parts, metrics: list[Choice]) -> Any:
    return propensities(parts.train[1]) if any(choice.needs_propensities for choice in metrics) else None


def _score(choice: Choice, case: Case, chances: Any) -> Score:
    if choice.metric.reads == "scores" and not (case.has_scores and case.rows.size):
        return Score(math.nan, 0, 0)
    return choice.score(case, chances)


def _search(task: Task, search: Search, source: Source) -> dict[str, Any]:
    """The best candidate, or the first of the best. No test row takes part."""
    train, choice = task.split.train, choose_metric(search.metric)
    if task.split.validation is not None:
        splits = [Split(train, task.split.validation, task.split.validation)]
    else:
        rows = Dataset(source.X, source.Y, texts=source.texts)[train]
        inner = make_folds(rows, search.folds, random_state=search.random_state, groups=search.groups)
        splits = [Split(train[kept], train[held]) for kept, held in inner]

    def value(settings: dict[str, Any], split: Split) -> float:
        estimator, parts = _configured(task, settings), source.parts(split)
        chances = _propensities(parts, [choice])
        _fit(estimator, parts)
        ranks = choice.metric.reads == "scores"
        outputs = (_scores(estimator, parts), None) if ranks else (None, _predict(estimator, parts))
        return _score(choice, Case(parts.test[1], *outputs, convention=task.convention), chances).value

    means = np.mean([[value(settings, split) for split in splits] for settings in search.candidates], axis=1)
    if np.isnan(means).all():
        raise InputError(
            f"{search.metric} is undefined for every point of the grid. Select by another metric."
        )
    return search.candidates[int(np.nanargmin(means if choice.metric.lower_is_better else -means))]
