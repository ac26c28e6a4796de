"""The learners of an experiment: from names, import paths or estimators."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from mldata._support.estimators import seeded
from mldata._support.names import choose, normalise
from mldata._support.settings import parse_settings, split_outside_brackets
from mldata.dataset import Dataset
from mldata.errors import InputError, MLDataError
from mldata.learners import make

Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Entrant:
    """``name`` is the key under which results are kept, and ``title`` is what tables print."""

    name: str
    title: str
    estimator: Any
    grid: list[dict[str, Any]] = field(default_factory=list)


def entrants(learners: Any, grids: Mapping[str, Grid] | None, seed: int) -> list[Entrant]:
    """Read a mapping of names to learners, a list of learners, or one learner."""
    if isinstance(learners, Mapping):
        pairs = [(str(name), learner) for name, learner in learners.items()]
    elif isinstance(learners, str):
        pairs = [_named(text) for text in split_outside_brackets(learners, ",")]
    else:
        listed = learners if isinstance(learners, Iterable) and not hasattr(learners, "fit") else [learners]
        pairs = [_named(learner) for learner in listed]
    names = [name for name, _ in pairs]
    if not names:
        raise InputError("Name at least one learner.")
    spellings = list(map(normalise, names))
    if repeated := [name for name in names if spellings.count(normalise(name)) > 1]:
        raise InputError(f"Two learners are called {repeated[0]!r}. Give each a name, as in near=mlknn:k=5.")
    grid_of = {choose(name, names, "learner for a grid"): grid for name, grid in (grids or {}).items()}
    found = []
    for name, learner in pairs:
        estimator = _estimator(learner, seed)
        title = _title(name, learner, estimator)
        found.append(Entrant(name, title, estimator, _candidates(name, estimator, grid_of.get(name), seed)))
    return found


def _named(learner: Any) -> tuple[str, Any]:
    if not isinstance(learner, str):
        return (learner if isinstance(learner, type) else type(learner)).__name__, learner
    own_name = re.fullmatch(r"([^:=]+)=(.+)", learner, re.S)
    return (own_name[1].strip(), own_name[2]) if own_name else (learner, learner)


def _title(name: str, learner: Any, estimator: Any) -> str:
    """A class's own title, such as "INVA-style", replaces any name but one that the user made up."""
    title = getattr(estimator, "title", None)
    if not isinstance(title, str) or not (
        name == learner or normalise(name) == normalise(type(estimator).__name__)
    ):
        return name
    settings = parse_settings(learner)[1] if isinstance(learner, str) else {}
    return (
        f"{title} ({', '.join(f'{key}={value}' for key, value in settings.items())})" if settings else title
    )


def _estimator(learner: Any, seed: int) -> Any:
    """An unfitted copy in which every random choice is seeded."""
    estimator = _from_text(learner, seed) if isinstance(learner, str) else learner
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        given = learner if isinstance(learner, str) else type(learner).__name__
        raise InputError(f"{given!r} is not a learner: it needs fit(X, Y) and predict(X).")
    return _seeded_copy(estimator, seed)


def _seeded_copy(original: Any, seed: int) -> Any:
    try:
        estimator = clone(original() if isinstance(original, type) else original, safe=False)
    except Exception as error:
        raise InputError(
            f"Could not make a fresh {_named(original)[0]} for each fold: {type(error).__name__}: {error}. "
            "Its __init__ should store each parameter unchanged, under the same name, and leave the rest "
            "to fit."
        ) from error
    return seeded(estimator, seed)


def _from_text(text: str, seed: int) -> Any:
    name, settings = parse_settings(text)
    settings = {
        key: _from_text(value, seed) if _is(key, "estimator") and isinstance(value, str) else value
        for key, value in settings.items()
    }
    if ":" not in name and "." not in name:
        built_in = make(name, **settings)
        is_settled = "random_state" in settings or "random_state" not in built_in.get_params()
        return built_in if is_settled else built_in.set_params(random_state=seed)
    module, _, attribute = name.rpartition(":" if ":" in name else ".")
    nested = {key: settings.pop(key) for key in list(settings) if "__" in key}
    try:
        found = getattr(import_module(module), attribute)
        if hasattr(found, "fit") and not isinstance(found, type):
            return with_parameters(clone(found, safe=False), settings | nested)
        return with_parameters(found(**settings), nested)
    except MLDataError:
        raise
    except Exception as error:
        raise InputError(
            f"Could not make the learner {text!r}: {type(error).__name__}: {error}. "
            "Write it as importable.module:Class, followed by any :key=value."
        ) from error


def _candidates(name: str, estimator: Any, grid: Grid | None, seed: int) -> list[dict[str, Any]]:
    def prepared(key: str, value: Any) -> Any:
        value = _from_text(value, seed) if _is(key, "estimator") and isinstance(value, str) else value
        return _seeded_copy(value, seed) if hasattr(value, "fit") and not isinstance(value, type) else value

    if not grid:
        return []
    try:
        candidates = [
            {key: prepared(key, value) for key, value in point.items()} for point in ParameterGrid(grid)
        ]
        for candidate in candidates:
            with_parameters(clone(estimator), candidate)
    except (TypeError, ValueError) as error:
        raise InputError(f"The grid of {name} does not fit it: {error}") from error
    return candidates


def _is(key: str, parameter: str) -> bool:
    return key.rpartition("__")[2] == parameter


def parameters(estimator: Any, *, deep: bool = True) -> dict[str, Any]:
    return dict(estimator.get_params(deep=deep)) if hasattr(estimator, "get_params") else {}


def shown_parameters(estimator: Any) -> dict[str, Any]:
    """An unfitted learner's settings. Without ``get_params``, they are its public attributes."""
    if hasattr(estimator, "get_params"):
        return parameters(estimator, deep=False)
    return {key: value for key, value in getattr(estimator, "__dict__", {}).items() if key[:1] != "_"}


def description(estimator: Any) -> str:
    """One line that is the same in every process."""
    text = repr(estimator)
    if text == object.__repr__(estimator):
        settings = ", ".join(f"{key}={value!r}" for key, value in shown_parameters(estimator).items())
        text = f"{type(estimator).__name__}({settings})"
    return " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", text).split())


def with_parameters(estimator: Any, settings: Mapping[str, Any]) -> Any:
    if settings:
        estimator.set_params(**settings)
    return estimator


def settings_for(estimator: Any, dataset: Dataset) -> dict[str, Any]:
    """What a dataset supplies for parameters left at None, at any depth: its preset and its label tree."""
    known = parameters(estimator)
    settings: dict[str, Any] = {}
    for key in (key for key, value in known.items() if value is None):
        owner = known.get(key.rpartition("__")[0], estimator)
        if _is(key, "preset") and dataset.name in getattr(owner, "presets", ()):
            settings[key] = dataset.name
        names = key.removesuffix("hierarchy") + "label_names"
        if _is(key, "hierarchy") and dataset.hierarchy and names in known:
            settings |= {key: dataset.hierarchy, names: dataset.label_names}
    return settings
