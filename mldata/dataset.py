"""The one type that every reader returns and every tool accepts."""

import copy
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from mldata._support import fingerprints, sparse
from mldata._support.matrices import Array, Matrix, to_csr, to_dense, with_dtype
from mldata._support.names import some_of
from mldata._support.validation import label_matrix, numeric_matrix
from mldata.errors import InputError

if TYPE_CHECKING:
    from mldata.card import Card


class Dataset:
    """Features ``X`` (rows x features) and labels ``Y`` (rows x labels), with their names.

    ``X`` and ``Y`` may be arrays, sparse matrices, or pandas or Arrow tables of numbers, whose column
    names are used. Sparse input stays sparse, as CSR. ``X`` becomes float64, with NaN for a missing
    value. ``Y`` becomes int32: 0, 1, or -1 for an unknown label.

    ``splits`` maps a name to row indices. ``texts``, ``ids`` and ``weights`` have one entry per row.
    ``hierarchy`` maps each label to its parent label, or to None at the top. ``info`` is the card of
    the registry dataset that the rows came from.

    >>> ds = Dataset([[0.5], [1.5], [2.5]], [[1, 0], [1, 1], [0, 0]], label_names=["rain", "wind"])
    >>> ds[1:].Y.tolist()
    [[1, 1], [0, 0]]
    """

    X: Matrix
    Y: Matrix
    feature_names: list[str]
    label_names: list[str]
    name: str | None = None
    splits: dict[str, Array]
    texts: list[str] | None = None
    ids: list[str] | None = None
    weights: Array | None = None
    hierarchy: dict[str, str | None] | None = None
    info: "Card | None" = None
    # A fingerprint that is not the hash of the present values, and their checksum when it was given.
    _declared: tuple[str, int] | None = None
    # X was chosen with the training split's labels, so cross-validating it would leak them.
    _features_saw_labels: bool = False

    def __init__(
        self,
        X: Any,
        Y: Any,
        feature_names: Iterable[str] | None = None,
        label_names: Iterable[str] | None = None,
        *,
        name: str | None = None,
        splits: Mapping[str, ArrayLike] | None = None,
        texts: Iterable[str] | None = None,
        ids: Iterable[object] | None = None,
        weights: ArrayLike | None = None,
        hierarchy: Mapping[str, str | None] | None = None,
    ) -> None:
        self.X = numeric_matrix(X, "X", np.float64)
        self.Y = label_matrix(Y, user=None)
        rows = self.X.shape[0]
        if self.Y.shape[0] != rows:
            advice = " It looks transposed: pass Y.T." if self.Y.shape[1] == rows else ""
            raise InputError(f"X has {rows:,} rows, but Y has {self.Y.shape[0]:,}.{advice}")
        self.feature_names = _names(feature_names, X, self.X.shape[1], "feature")
        self.label_names = _names(label_names, Y, self.Y.shape[1], "label")
        if len(set(self.label_names)) < len(self.label_names):
            ((repeated, _),) = Counter(self.label_names).most_common(1)
            raise InputError(f"label_names has {repeated!r} twice. Give each label its own name.")
        self.name = name
        self.splits = {split: _row_indices(members, rows) for split, members in (splits or {}).items()}
        self.texts = None if texts is None else _texts(texts, rows)
        self.ids = None if ids is None else _strings(ids, rows, "ids", "rows")
        if weights is not None:
            self.weights = np.asarray(weights, dtype=np.float64)
            if self.weights.shape != (rows,):
                raise InputError(f"weights has shape {self.weights.shape}, but there are {rows:,} rows.")
        if hierarchy is not None:
            if strangers := {*hierarchy, *hierarchy.values()} - {None, *self.label_names}:
                raise InputError(f"hierarchy names {min(map(repr, strangers))}, which is not a label.")
            self.hierarchy = {label: hierarchy.get(label) for label in self.label_names}

    def __setattr__(self, name: str, value: Any) -> None:
        # Transformers return DataFrames and every kind of sparse matrix, and the tools expect only two types.
        if name in ("X", "Y") and type(value) is not np.ndarray and type(value) is not sparse.csr_array:
            value = numeric_matrix(value, "X", np.float64) if name == "X" else label_matrix(value, user=None)
        super().__setattr__(name, value)

    @classmethod
    def _from_decoded(
        cls, X: Matrix, Y: Matrix, feature_names: list[str], label_names: list[str], **attributes: Any
    ) -> Self:
        """Wrap values that a reader has already checked, without a copy or a second pass over them."""
        dataset = cls.__new__(cls)
        dataset.X, dataset.Y, dataset.splits = X, Y, {}
        dataset.feature_names, dataset.label_names = feature_names, label_names
        vars(dataset).update(attributes)
        return dataset

    @property
    def fingerprint(self) -> str:
        """A versioned hash of X and Y as decoded by default, whatever their names, storage and type.

        It follows the values: once you change ``X`` or ``Y``, it is the hash of what they now hold.
        """
        return self._declared_fingerprint() or fingerprints.of_values(self.X, self.Y)

    def _declare_fingerprint(self, fingerprint: str) -> None:
        """Name the fingerprint of values that were rounded, recoded or computed in floating point."""
        self._declared = (fingerprint, fingerprints.memory_checksum(self.X, self.Y))

    def _declared_fingerprint(self) -> str | None:
        if self._declared and self._declared[1] == fingerprints.memory_checksum(self.X, self.Y):
            return self._declared[0]
        return None

    def _hold_as(self, X: Matrix, Y: Matrix) -> None:
        """Take the same values in another storage, keeping a fingerprint that was declared for them."""
        fingerprint = self._declared_fingerprint()
        self.X, self.Y = X, Y
        if fingerprint:
            self._declare_fingerprint(fingerprint)

    def _as_asked(self, sparse: bool | None, dtype: DTypeLike | None = None) -> Self:
        """`convert` with the default of `load` and `read`: X is stored as it is, and Y is dense."""
        dataset = self if sparse is None and dtype is None else self.convert(sparse=sparse, dtype=dtype)
        if sparse is None and not isinstance(dataset.Y, np.ndarray):
            dataset._hold_as(dataset.X, to_dense(dataset.Y, "Y"))
        return dataset

    def convert(self, *, sparse: bool | None = None, dtype: DTypeLike | None = None) -> Self:
        """Return the same data with X and Y both CSR or both dense, and X in another floating-point type.

        Arrays that need no conversion are shared with this Dataset.
        """
        converted = copy.copy(self)
        fingerprint = self._declared_fingerprint()
        if dtype is not None and _float_type(dtype) != self.X.dtype:
            fingerprint = fingerprint or self.fingerprint
            try:
                with np.errstate(over="raise"):
                    converted.X = with_dtype(self.X, dtype)
            except FloatingPointError:
                raise InputError(f"X has values too large for {np.dtype(dtype)}. Use float64.") from None
        if sparse:
            converted.X, converted.Y = to_csr(converted.X), to_csr(self.Y)
        elif sparse is not None:
            converted.X, converted.Y = to_dense(converted.X, "X"), to_dense(self.Y, "Y")
        if fingerprint:
            converted._declare_fingerprint(fingerprint)
        return converted

    def to_pandas(self) -> Any:
        """Copy the data into a DataFrame: the features, then the labels.

        The columns ``id``, ``text`` and ``sample_weight`` come first, where the dataset has them. A sparse
        matrix gives sparse columns. An unknown label is NaN. Splits are not included.

        >>> Dataset([[0.5], [1.5]], [[1], [0]], ["size"], ["rain"]).to_pandas()
           size  rain
        0   0.5     1
        1   1.5     0
        """
        from mldata.conversion import to_pandas

        return to_pandas(self)

    def to_arrow(self) -> Any:
        """Copy the data into an Arrow table, from which `mldata.read` restores all of it.

        A dense matrix gives a column for each feature or label, with null for an unknown label. A sparse
        one gives columns of lists: ``feature_indices`` and ``feature_values``, or ``label_indices``.

        >>> Dataset([[0.5], [1.5]], [[1], [0]], ["size"], ["rain"]).to_arrow().to_pydict()
        {'size': [0.5, 1.5], 'rain': [1, 0]}
        """
        from mldata.conversion import to_arrow

        return to_arrow(self)

    def __len__(self) -> int:
        return int(self.X.shape[0])

    def __getitem__(self, rows: Any) -> Self:
        """Copy the rows named by indices, a slice or a boolean mask into a Dataset without splits."""
        indices = _row_indices(rows, len(self))
        subset = copy.copy(self)
        subset.X, subset.Y, subset.splits, subset._declared = self.X[indices], self.Y[indices], {}, None
        subset.feature_names, subset.label_names = list(self.feature_names), list(self.label_names)
        if self.texts is not None:
            subset.texts = [self.texts[row] for row in indices.tolist()]
        if self.ids is not None:
            subset.ids = [self.ids[row] for row in indices.tolist()]
        if self.weights is not None:
            subset.weights = self.weights[indices]
        if whole := self._declared_fingerprint():
            subset._declare_fingerprint(fingerprints.of_recipe(whole, fingerprints.of_values(indices[None])))
        return subset

    # Without this, Python would iterate through __getitem__, and `X, Y = ds` would fail obscurely.
    __iter__ = None

    def _facts(self) -> list[tuple[str, str]]:
        def layout(matrix: Matrix) -> str:
            storage = "dense" if isinstance(matrix, np.ndarray) else "sparse"
            return f"{matrix.shape[0]:,} x {matrix.shape[1]:,}, {storage} {matrix.dtype}"

        extras = [
            name for name in ("texts", "ids", "weights", "hierarchy") if getattr(self, name) is not None
        ]
        facts = [
            ("X", layout(self.X)),
            ("Y", layout(self.Y)),
            ("features", some_of(self.feature_names, width=None)),
            ("labels", some_of(self.label_names, width=None)),
            ("splits", ", ".join(f"{split} {len(rows):,}" for split, rows in self.splits.items())),
            ("also", ", ".join(extras)),
        ]
        return [(heading, text) for heading, text in facts if text]

    def __repr__(self) -> str:
        shown = (f"{heading}: {text}" for heading, text in self._facts() if heading in ("X", "Y", "splits"))
        return f"<Dataset{f' {self.name!r}' if self.name else ''} | {' | '.join(shown)}>"

    def _repr_html_(self) -> str:
        from mldata._support.tables import Table

        return Table(["Dataset", self.name or ""], self._facts()).render("html")


def _float_type(dtype: DTypeLike) -> np.dtype[Any]:
    try:
        if np.dtype(dtype) in (np.float32, np.float64):
            return np.dtype(dtype)
    except TypeError:
        pass
    raise InputError(f"dtype must be float32 or float64, not {dtype!r}.")


def _strings(values: Iterable[object], count: int, argument: str, unit: str) -> list[str]:
    strings = [values] if isinstance(values, str) else [str(value) for value in values]
    if len(strings) != count:
        raise InputError(f"{argument} has {len(strings):,} entries, but there are {count:,} {unit}.")
    return strings


def _texts(values: Iterable[object], rows: int) -> list[str]:
    given = [values] if isinstance(values, str) else list(values)
    texts = _strings(given, rows, "texts", "rows")
    for row, (value, text) in enumerate(zip(given, texts, strict=True)):
        if text in ("None", "nan", "<NA>") and not isinstance(value, str):
            raise InputError(f'texts has no value at index {row}. Give "" for a text that is missing.')
    return texts


def _names(given: Iterable[str] | None, table: Any, count: int, kind: str) -> list[str]:
    if given is None:
        given = table.column_names if hasattr(table, "column_names") else getattr(table, "columns", None)
    if given is None:
        return default_names(kind, count)
    return _strings(given, count, f"{kind}_names", f"{kind}s")


def default_names(kind: str, count: int) -> list[str]:
    """The names of columns that have none: ``feature0``, ``feature1``, ... or ``label0``, ..."""
    return [f"{kind}{column}" for column in range(count)]


def _row_indices(rows: Any, count: int) -> Array:
    if isinstance(rows, slice):
        return np.arange(*rows.indices(count))
    indices = np.atleast_1d(rows)
    if indices.dtype == bool and indices.shape == (count,):
        return np.flatnonzero(indices)
    if isinstance(rows, tuple) or indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
        advice = f" For a split, use ds[ds.splits[{rows!r}]]." if isinstance(rows, str) else ""
        raise InputError(
            f"Rows are chosen by indices, a slice or a boolean mask of {count:,} entries.{advice}"
        )
    indices = indices.astype(np.intp)
    outside = indices[(indices < -count) | (indices >= count)]
    if outside.size:
        raise InputError(f"There is no row {outside[0]}: the dataset has {count:,} rows.")
    return np.where(indices < 0, indices + count, indices)
