"""Pictures of a dataset's labels. matplotlib is imported only when one is drawn."""

from typing import TYPE_CHECKING

from mldata._support.checks import check_count
from mldata._support.extras import needs
from mldata._support.names import choose
from mldata.analysis.inputs import Source, dataset_with_rows, known_positives
from mldata.errors import InputError
from mldata.model_selection.folds import Folds, make_folds

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

KINDS = ("frequencies", "labels-per-row", "cooccurrence", "folds")
MOST_NAMED = 100


def plot(
    source: Source, kind: str = "all", *, folds: Folds | None = None, top: int = 30, ax: "Axes | None" = None
) -> "Figure":
    """Draw a Dataset, a registry name or a path, and return the matplotlib figure. No window opens.

    ``kind`` is "frequencies", "labels-per-row", "cooccurrence", "folds", or "all" for the four together.
    ``folds`` defaults to ten from `make_folds`; of several repeats, the first is drawn. Up to ``top``
    labels are named. With more, co-occurrence shows the ``top`` commonest, and the other plots show all
    by rank. ``ax`` takes one kind into your own axes.

    >>> from mldata import Dataset
    >>> figure = plot(Dataset([[0], [1], [2]], [[1, 0], [1, 1], [0, 1]]), "frequencies")
    >>> [bar.get_width().item() for bar in figure.axes[0].patches]
    [2, 2]
    """
    kind, top = choose(kind, ["all", *KINDS], "kind of plot"), check_count("top", top)
    if top > MOST_NAMED:
        raise InputError(f"top must be at most {MOST_NAMED}: a picture has no room for more names.")
    if ax is not None and kind == "all":
        raise InputError(f"ax holds one plot. Choose a kind: {', '.join(KINDS)}.")
    with needs("matplotlib", "Plotting"):
        from mldata.analysis import panels
    ds = dataset_with_rows(source, "plot")
    Y, unknown = known_positives(ds)
    kinds = KINDS if kind == "all" else (kind,)
    if "folds" in kinds:
        if len(ds) == 1:
            raise InputError(f"One row makes no folds. Choose a kind: {', '.join(KINDS[:-1])}.")
        folds = make_folds(Y, min(10, len(ds))) if folds is None else folds
        if not isinstance(folds, Folds) or folds.assignments.shape[1] != len(ds):
            raise InputError(f"folds must come from make_folds or load_folds, for these {len(ds):,} rows.")
    facts = f"{len(ds):,} rows, {Y.shape[1]:,} labels" + (
        f", {unknown:,} unknown cells left out" if unknown else ""
    )
    title = f"{ds.name}: {facts}" if ds.name else facts
    return panels.draw(panels.RankedLabels.of(Y, ds.label_names, top), kinds, folds, title, ax)
