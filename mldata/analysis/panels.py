"""The drawing itself. Labels go from commonest to rarest, by name while they are few and else by rank."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, cast

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from mldata._support import escaping
from mldata._support.columnwise import column_totals
from mldata._support.matrices import Array, Csr, to_csr
from mldata.model_selection.folds import Folds, make_folds
from mldata.model_selection.quality import fold_counts

_BLUE, _GREY = "#2b6cb0", "#cfd4da"
_NAME_WIDTH = 22
_MOST_NUMBERED = 14  # Beyond this many labels, a count does not fit into its cell.
_THOUSANDS = "{x:,.0f}"


class NotebookFigure(Figure):
    """A figure that shows in a notebook without pyplot, which would keep it alive and may open windows."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def _plain(text: str) -> str:
    return escaping.one_line(text).replace("$", r"\$")


@dataclass
class RankedLabels:
    """The labels from commonest to rarest, with the ``names`` of the first few."""

    Y: Csr
    totals: Array
    names: list[str]

    @classmethod
    def of(cls, Y: Csr, names: Sequence[str], top: int) -> Self:
        totals = column_totals(Y)
        order = np.argsort(-totals, kind="stable")
        half = _NAME_WIDTH // 2
        # Long names often differ only at one end, so both ends stay.
        shown = (names[label] for label in order[:top])
        short = (name if len(name) <= _NAME_WIDTH else f"{name[:half]}…{name[1 - half :]}" for name in shown)
        return cls(to_csr(Y[:, order]), totals[order], list(map(_plain, short)))

    @property
    def all_named(self) -> bool:
        return len(self.names) == len(self.totals)

    @property
    def font_size(self) -> float:
        return 9 if len(self.names) <= 20 else 7


def draw(
    labels: RankedLabels, kinds: Sequence[str], folds: Folds | None, title: str, ax: Axes | None
) -> Figure:
    if ax is None:
        side, scale = 2 if len(kinds) > 1 else 1, max(1, len(labels.names) / 30)
        figure: Figure = NotebookFigure(
            (6.5 * side * scale, (5 * side + 0.5) * scale), dpi=110, layout="constrained"
        )
        figure.suptitle(_plain(title), fontweight="bold")
        axes = list(figure.subplots(side, side, squeeze=False).flat)
    else:
        figure, axes = cast(Figure, ax.figure), [ax]
    painters = {"frequencies": _frequencies, "labels-per-row": _labels_per_row, "cooccurrence": _cooccurrence}
    for kind, panel in zip(kinds, axes, strict=True):
        panel.spines[["top", "right"]].set_visible(False)
        if kind == "folds" and folds is not None:
            _fold_balance(panel, labels, folds)
        else:
            painters[kind](panel, labels)
    return figure


def _whole_number_ticks(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
        axis.set_major_formatter(StrMethodFormatter(_THOUSANDS))


def _frequencies(ax: Axes, labels: RankedLabels) -> None:
    totals = labels.totals
    ax.set_title("Label frequencies")
    if labels.all_named:
        bars = ax.barh(range(len(totals)), totals, color=_BLUE)
        ax.bar_label(bars, fmt="{:,.0f}", padding=2, fontsize=labels.font_size)
        ax.set_yticks(range(len(totals)), labels.names, fontsize=labels.font_size)
        ax.set(xlabel="rows", xlim=(0, 1.1 * max(1, totals[0])), ylim=(len(totals) - 0.4, -0.6))
        _whole_number_ticks(ax.xaxis)
        return
    ax.stairs(totals, np.arange(len(totals) + 1) + 0.5, baseline=0, fill=True, color=_BLUE)
    ax.set(
        xlabel="labels by rank",
        ylabel="rows (log scale)",
        xlim=(0, len(totals) + 1),
        ylim=(0.7, 1.5 * max(1, totals[0])),
    )
    ax.set_yscale("log")
    ax.yaxis.set_major_formatter(StrMethodFormatter(_THOUSANDS))
    ax.yaxis.set_minor_formatter(NullFormatter())
    _whole_number_ticks(ax.xaxis)
    commonest = (f"{name}: {total:,}" for name, total in zip(labels.names[:5], totals, strict=False))
    facts = [*commonest, f"median: {np.median(totals):,.0f}", f"rarest: {totals[-1]:,}"]
    box = {"facecolor": "white", "edgecolor": _GREY}
    ax.text(0.97, 0.97, "\n".join(facts), transform=ax.transAxes, ha="right", va="top", fontsize=9, bbox=box)


def _labels_per_row(ax: Axes, labels: RankedLabels) -> None:
    lengths = np.diff(labels.Y.indptr)
    values, rows = np.unique(lengths, return_counts=True)
    ax.bar(values, rows, color=_BLUE)
    ax.axvline(lengths.mean(), color="black", linestyle="--", linewidth=1, label=f"mean {lengths.mean():.2f}")
    ax.legend(frameon=False)
    ax.set(title="Labels per row", xlabel="labels", ylabel="rows", xlim=(-0.6, values[-1] + 0.6))
    _whole_number_ticks(ax.xaxis, ax.yaxis)


def _cooccurrence(ax: Axes, labels: RankedLabels) -> None:
    count = len(labels.names)
    named = labels.Y[:, :count]
    shared = (named.T @ named).toarray()
    # Shares, because on a scale of counts the commonest labels would leave the rest blank.
    percent = np.ma.masked_array(
        100 * shared / np.maximum(labels.totals[:count, None], 1), np.eye(count, dtype=bool)
    )
    scale = Normalize(0, max(1, percent.filled(0).max()))
    image = ax.imshow(percent, cmap=colormaps["Blues"].with_extremes(bad=_GREY), norm=scale, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="% of the left label's rows", fraction=0.05, pad=0.02)
    ax.set_xticks(
        range(count), labels.names, fontsize=labels.font_size, rotation=60, ha="right", rotation_mode="anchor"
    )
    ax.set_yticks(range(count), labels.names, fontsize=labels.font_size)
    ax.set_title("Co-occurrence" if labels.all_named else f"Co-occurrence of the {count} commonest labels")
    if count <= _MOST_NUMBERED:
        ax.set_title(f"{ax.get_title()} (numbers: rows)")
        for (row, column), rows in np.ndenumerate(shared):
            ink = "white" if row != column and scale(percent[row, column]) > 0.6 else "black"
            ax.text(
                column, row, f"{rows}", ha="center", va="center", color=ink, fontsize=9 if count <= 8 else 6
            )


def _fold_balance(ax: Axes, labels: RankedLabels, folds: Folds) -> None:
    """For each label, the range of its count over the folds, around an even share."""
    count = len(labels.totals)
    edges = np.arange(count + 1) + 0.5
    shuffled = make_folds(labels.Y, folds.k, method="random")
    for each, colour, width, name in (
        (shuffled, _GREY, 0.8, "random folds"),
        (folds, _BLUE, 0.5, "these folds"),
    ):
        gaps = fold_counts(labels.Y, each.assignments[0]) - labels.totals / folds.k
        low, high = gaps.min(axis=0), gaps.max(axis=0)
        if labels.all_named:
            ax.bar(edges[:-1] + 0.5, high - low, width, low, color=colour, edgecolor=colour, label=name)
        else:
            ax.stairs(high, edges, baseline=low, fill=True, color=colour, label=name)
    ax.use_sticky_edges = False
    ax.axhline(0, color="black", linewidth=0.5)
    ax.margins(y=0.12)  # Room for the legend.
    ax.legend(frameon=False, loc="upper right", ncols=2)
    ax.set(
        title=f"Balance of {folds.k} folds",
        ylabel="positives − even share, lowest to highest fold",
        xlim=(0.4, count + 0.6),
    )
    if labels.all_named:
        ax.set_xticks(
            edges[:-1] + 0.5,
            labels.names,
            fontsize=labels.font_size,
            rotation=60,
            ha="right",
            rotation_mode="anchor",
        )
    else:
        ax.set_xlabel("labels by rank")
        _whole_number_ticks(ax.xaxis)
