"""`load`: a dataset by name."""

import warnings
from typing import Any, Literal, overload

from numpy.typing import DTypeLike

from mldata._support.atomic import StrPath
from mldata._support.matrices import Matrix
from mldata._support.names import choose
from mldata.dataset import Dataset
from mldata.errors import InputError
from mldata.hub import matrix_file
from mldata.hub.cache import Cache
from mldata.hub.cache_keys import NOMINAL_CODINGS, decoded_path
from mldata.hub.recipes import TEXT_RECIPE
from mldata.hub.registry import card_of, find, names_a_file
from mldata.hub.spec import Spec
from mldata.hub.texts import BLIND_FEATURES, LABEL_FEATURES, with_text_features


@overload
def load(
    name: str,
    *,
    split: str | None = ...,
    sparse: bool | None = ...,
    nominal: str = ...,
    dtype: DTypeLike | None = ...,
    return_X_y: Literal[False] = ...,
    features: str | None = ...,
    n_features: int | float | None = ...,
) -> Dataset: ...
@overload
def load(
    name: str,
    *,
    split: str | None = ...,
    sparse: bool | None = ...,
    nominal: str = ...,
    dtype: DTypeLike | None = ...,
    return_X_y: Literal[True],
    features: str | None = ...,
    n_features: int | float | None = ...,
) -> tuple[Matrix, Matrix]: ...
def load(
    name: str,
    *,
    split: str | None = None,
    sparse: bool | None = None,
    nominal: str = "onehot",
    dtype: DTypeLike | None = None,
    return_X_y: bool = False,
    features: str | None = None,
    n_features: int | float | None = None,
) -> Dataset | tuple[Matrix, Matrix]:
    """Return a registry dataset, after downloading, verifying and caching it on first use.

    Parameters
    ----------
    name
        A name or alias from `list_datasets`. Letter case and ``_`` against ``-`` do not matter.
    split
        One published split, such as ``"train"``. By default all rows come, with ``ds.splits``.
    sparse
        True makes X and Y both CSR, and False both dense. By default Y is dense, and X is CSR
        if under a fifth of its cells are non-zero.
    nominal
        ``"onehot"`` gives a nominal feature one column for each level; ``"codes"`` keeps one column.
    dtype
        float64 (the default) or float32, for X.
    return_X_y
        Return ``(X, Y)`` in place of the Dataset.
    features
        For a dataset with texts. ``"tfidf"`` and ``"counts"`` keep the words in the most texts.
        ``"infogain"`` and ``"chi2"`` are tf-idf of words chosen by the labels of the split ``train`` alone,
        whichever rows are returned. To cross-validate those, pass ``features`` to `benchmark` instead.
    n_features
        The number of words, or a fraction of all: by default 0.02, or 1000 if chosen by labels.

    >>> X, Y = load("yeast", split="train", return_X_y=True)
    >>> X.shape, Y.shape
    ((1500, 103), (1500, 14))
    """
    spec = find(name)
    nominal = choose(nominal, NOMINAL_CODINGS, "nominal coding")
    split = _published_split(spec, split)
    features = _text_features(spec, features, n_features)
    dataset = _all_rows(spec, "onehot")
    if features is not None:
        dataset = with_text_features(dataset, features, n_features)
    dataset = _part(dataset, split)
    if nominal != "onehot" and features is None:
        fingerprint = dataset.fingerprint
        dataset = _part(_all_rows(spec, nominal), split)
        dataset._declare_fingerprint(fingerprint)
    dataset = dataset._as_asked(sparse, dtype)
    dataset.info = card_of(spec)
    return (dataset.X, dataset.Y) if return_X_y else dataset


def _published_split(spec: Spec, split: str | None) -> str | None:
    if split is not None and not spec.card.splits:
        raise InputError(
            f"{spec.name} has no published split. Load it whole, and split it with mldata.make_folds or "
            "mldata.model_selection.train_test_split."
        )
    return None if split is None else choose(split, spec.card.splits, f"split of {spec.name}")


def _text_features(spec: Spec, features: str | None, n_features: float | None) -> str | None:
    if features is None:
        if n_features is None:
            return None
        if spec.derivation and spec.derivation.recipe == TEXT_RECIPE:
            return "tfidf"
        raise InputError("n_features goes with features=, which is for datasets with texts, such as first3.")
    features = choose(features, [*BLIND_FEATURES, *LABEL_FEATURES], "features")
    if features in LABEL_FEATURES and "train" not in spec.card.splits:
        raise InputError(
            f"features={features!r} looks at labels, and {spec.name} has no training split to fit it on. "
            'If it has texts, mldata.benchmark(..., features="infogain") fits them inside each fold.'
        )
    return features


def _all_rows(spec: Spec, nominal: str) -> Dataset:
    dataset = matrix_file.restore(decoded_path(Cache.current(), spec, nominal))
    if dataset is None:
        from mldata.hub.building import builder

        with builder() as job:
            dataset = job.dataset(spec, nominal)
    dataset.name = spec.name
    return dataset


def _part(dataset: Dataset, split: str | None) -> Dataset:
    return dataset if split is None else dataset[dataset.splits[split]]


def as_dataset(
    source: Dataset | StrPath,
    *,
    labels: Any = None,
    encoding: str | None = None,
    sparse: bool | None = None,
    **read_options: Any,
) -> Dataset:
    """Open a registry name or a path, or pass a Dataset on. All options but ``sparse`` are for files."""
    if isinstance(source, Dataset):
        return source if sparse is None else source.convert(sparse=sparse)
    if not names_a_file(source):
        given = {"labels": labels, "encoding": encoding, **read_options}
        if unused := [option for option, value in given.items() if value is not None]:
            warnings.warn(
                f"{source} is a registry dataset, so {unused[0]}= has no effect on it.", stacklevel=2
            )
        return load(str(source), sparse=sparse)
    from mldata.formats import read

    return read(source, labels=labels, encoding=encoding, sparse=sparse, **read_options)
