"""The figures by which the literature characterises a multi-label dataset."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mldata._support.columnwise import column_totals
from mldata._support.matrices import Array, Csr, Matrix, stored_values, to_csr, to_dense
from mldata._support.tables import Table
from mldata.analysis.inputs import Source, dataset_with_rows, known_positives
from mldata.hub.measuring import attribute_count
from mldata.model_selection.groups import duplicate_groups

_HEADINGS = {
    "name": "dataset",
    "rows": "rows",
    "features": "features",
    "labels": "labels",
    "sparsity": "sparsity",
    "cardinality": "cardinality",
    "density": "density",
    "distinct_labelsets": "labelsets",
    "single_labelsets": "single",
    "mean_ir": "MeanIR",
    "cvir": "CVIR",
    "scumble": "SCUMBLE",
    "tcs": "TCS",
    "unknown_labels": "unknown",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Description:
    """What `describe` measured.

    - ``sparsity``: the share of X's cells that are zero.
    - ``cardinality``, ``density``: the mean number of labels a row, and that over the number of labels.
    - ``distinct_labelsets``, ``single_labelsets``: the different rows of Y, and those that occur once.
    - ``label_counts``, ``irlbl``: per label, its positives, and the commonest label's positives over them.
      A label that never occurs has NaN, and stays out of ``mean_ir`` and ``cvir``.
    - ``mean_ir``, ``cvir``: the mean of ``irlbl``, and its sample standard deviation over that mean.
    - ``scumble``: the mean over rows of one less the ratio of the geometric to the arithmetic mean of
      their labels' ``irlbl``. A row without labels counts as 0.
    - ``tcs``: ln(``attributes`` x labels x distinct labelsets), where ``attributes`` counts the file's
      columns before nominal ones are coded.
    - ``unknown_labels``: the cells of Y that are unknown. The other figures count known positives.
    """

    name: str | None
    rows: int
    features: int
    attributes: int
    labels: int
    sparsity: float
    cardinality: float
    density: float
    distinct_labelsets: int
    single_labelsets: int
    mean_ir: float
    cvir: float
    scumble: float
    tcs: float
    unknown_labels: int
    label_names: list[str]
    label_counts: Array
    irlbl: Array
    _positives: Csr = field(repr=False)
    _dense: bool = field(repr=False)

    @cached_property
    def cooccurrence(self) -> Matrix:
        """The rows that each two labels share (labels x labels), with their counts on the diagonal.

        It is computed on first use, and is sparse if the dataset's Y is.
        """
        shared = to_csr(self._positives.T @ self._positives)
        return to_dense(shared, "co-occurrence matrix") if self._dense else shared

    def to_dict(self) -> dict[str, Any]:
        """The figures that are one number each, and the name."""
        return {key: getattr(self, key) for key in [*_HEADINGS, "attributes"]}

    def label_table(self) -> Table:
        """Each label's count, share and IRLbl, and the label that it most often occurs with."""
        shared = to_csr(self._positives.T @ self._positives)
        rows = []
        for label, (name, count) in enumerate(zip(self.label_names, self.label_counts.tolist(), strict=True)):
            cells = slice(*shared.indptr[label : label + 2])
            together = np.where(shared.indices[cells] == label, 0, shared.data[cells])
            most = int(together.max(initial=0))
            partner = self.label_names[shared.indices[cells][together.argmax()]] if most else None
            rows.append([name, count, count / self.rows, float(self.irlbl[label]), partner, most])
        return Table(["label", "count", "share", "IRLbl", "most often with", "together"], rows)

    def _upright(self) -> Table:
        table = description_table([self])
        heading, *rows = zip(table.columns, table.rows[0], strict=True)
        return Table([heading[0], heading[1] or ""], rows)

    def __repr__(self) -> str:
        return self._upright().render()

    def _repr_html_(self) -> str:
        return self._upright().render("html")


def description_table(descriptions: Iterable[Description]) -> Table:
    """A table with a row for each dataset, whose ``render`` gives "text", "markdown", "csv" or "latex".

    >>> from mldata import Dataset
    >>> ds = Dataset([[0.0], [1.0]], [[1, 0], [1, 1]], name="tiny")
    >>> description_table([describe(ds)]).records()[0]["cardinality"]
    1.5
    """
    described = list(descriptions)
    keys = [
        key for key in _HEADINGS if key != "unknown_labels" or any(getattr(each, key) for each in described)
    ]
    return Table(
        [_HEADINGS[key] for key in keys], [[getattr(each, key) for key in keys] for each in described]
    )


def describe(source: Source) -> Description:
    """Measure a Dataset, or the dataset of a registry name or a path. `Description` defines the figures.

    >>> from mldata import Dataset
    >>> found = describe(Dataset([[0.0], [1.0], [2.0]], [[1, 0], [1, 1], [1, 0]]))
    >>> found.irlbl.tolist(), found.mean_ir, found.distinct_labelsets
    ([1.0, 3.0], 2.0, 2)
    >>> found.cooccurrence.tolist()
    [[3, 1], [1, 1]]
    """
    ds = dataset_with_rows(source, "describe")
    Y, unknown = known_positives(ds)
    (rows, features), labels = ds.X.shape, Y.shape[1]
    counts = column_totals(Y)
    irlbl = counts.max() / np.where(counts > 0, counts, np.nan)
    ratios = irlbl[counts > 0]
    labelsets = np.bincount(duplicate_groups(Y))
    attributes = attribute_count(ds) if ds.info is None else ds.info.attributes or features
    return Description(
        name=ds.name,
        rows=rows,
        features=features,
        attributes=attributes,
        labels=labels,
        sparsity=1 - int(np.count_nonzero(stored_values(ds.X) != 0)) / (rows * features)
        if features
        else math.nan,
        cardinality=Y.nnz / rows,
        density=Y.nnz / (rows * labels),
        distinct_labelsets=len(labelsets),
        single_labelsets=int(np.count_nonzero(labelsets == 1)),
        mean_ir=float(ratios.mean()) if ratios.size else math.nan,
        cvir=float(ratios.std(ddof=1) / ratios.mean()) if ratios.size > 1 else math.nan,
        scumble=_scumble(Y, irlbl),
        tcs=math.log(attributes * labels * len(labelsets)) if attributes else math.nan,
        unknown_labels=unknown,
        label_names=list(ds.label_names),
        label_counts=counts,
        irlbl=irlbl,
        _positives=Y,
        _dense=isinstance(ds.Y, np.ndarray),
    )


def _scumble(Y: Csr, irlbl: Array) -> float:
    lengths = np.diff(Y.indptr)
    mixed = lengths > 1
    # Logarithms, because the product of a long row's ratios overflows.
    geometric = np.exp((Y @ np.log(irlbl))[mixed] / lengths[mixed])
    arithmetic = (Y @ irlbl)[mixed] / lengths[mixed]
    return float(np.maximum(1 - geometric / arithmetic, 0).sum() / len(lengths))
