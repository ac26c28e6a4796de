"""Putting a report together from the user's results, a paper's, or both."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

from mldata._support.names import choose
from mldata._support.tables import Table
from mldata.card import joined_bibtex
from mldata.errors import InputError
from mldata.experiment.records import TIMES, metric_keys
from mldata.experiment.report import notes
from mldata.experiment.report.boards import Board, board_of, with_arrow
from mldata.experiment.report.comparisons import Comparisons
from mldata.experiment.report.document import Document, Section
from mldata.experiment.report.published import Paper, paper

if TYPE_CHECKING:
    from mldata.experiment.results import Results

_MOST_DIGITS = 12


def compose(
    results: "Results | None",
    *,
    metrics: str | Iterable[str] | None = None,
    published: str | None = None,
    control: str | None = None,
    alpha: float = 0.05,
    digits: int = 4,
    brief: bool = False,
) -> Document:
    """``brief`` leaves out all but the tables of means and their notes."""
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise InputError(f"alpha is the level of the tests, such as 0.05, not {alpha!r}.")
    if digits not in range(1, _MOST_DIGITS + 1):
        raise InputError(f"digits must be a whole number from 1 to {_MOST_DIGITS}, not {digits!r}.")
    source = None if published is None else paper(published)
    boards, remarks, summary = [], [], "Mean ± standard deviation, as published."
    if results is not None:
        shown = results.kept_metrics([*results.plan.metrics, *TIMES] if metrics is None else metrics)
        boards.append(board_of(results, shown, _control(results, control, source)))
        remarks += notes.notes(results, boards[0])
        summary = notes.summary(results.plan.design)
    if source is not None:
        boards.append(_paper_board(source, metrics, control if results is None else None))
        if results is None and not boards[0].metrics:
            raise InputError(f"The paper has only these metrics: {', '.join(source.board().metrics)}.")
        remarks += [f"The paper's figures are from {source.citation}.", *source.notes]
    if source is not None and results is not None:
        remarks += ["The best is marked among this run's columns, and again among the paper's."]
        remarks += source.differences(results.plan)

    sections = list(_tables_of_means(boards, digits))
    comparisons = [] if brief else [Comparisons(board, alpha) for board in boards]
    sections += [section for each in comparisons for section in each.sections()]
    remarks += [note for each in comparisons for note in each.notes()]
    bibtex = ""
    if results is not None and not brief:
        sections += notes.setup(results)
        bibtex = joined_bibtex(facts.bibtex for facts in results.plan.datasets.values())
    tests = [record for each in comparisons for record in each.records]
    return Document(summary, sections, remarks, bibtex, _means(boards, digits), tests)


def _control(results: "Results", asked: str | None, source: Paper | None) -> str:
    titles = {facts.title: name for name, facts in results.plan.learners.items()}
    if asked is not None:
        names = titles | {name: name for name in results.learners}
        return names[choose(asked, names, "control learner")]
    return source.learner if source and source.learner in results.learners else results.learners[0]


def _paper_board(source: Paper, asked: str | Iterable[str] | None, control: str | None) -> Board:
    board = source.board()
    metrics = (
        board.metrics if asked is None else [key for key in metric_keys(asked, 1) if key in board.metrics]
    )
    return replace(board, metrics=metrics, control=choose(control or board.control, board.titles, "control"))


def _tables_of_means(boards: list[Board], digits: int) -> Iterator[Section]:
    """Learners are columns. There is a table for each metric, or one table if there is only one dataset."""
    first = boards[0]
    if len(boards) == 1 and len(first.datasets) == 1:
        dataset = first.datasets[0]
        rows = [[with_arrow(each), *first.row(each, dataset, digits)] for each in first.metrics]
        yield Section(
            dataset, Table(["metric", *first.titles.values()], rows), column_groups=[len(first.titles)]
        )
        return
    for metric in dict.fromkeys(metric for board in boards for metric in board.metrics):
        present = [board for board in boards if metric in board.metrics]
        columns = [
            f"{title} (paper)" if board is not first else title
            for board in present
            for title in board.titles.values()
        ]
        rows = [
            [
                dataset,
                *(cell for board in present for cell in board.row(metric, dataset, digits)),
            ]
            for dataset in dict.fromkeys(name for board in reversed(present) for name in board.datasets)
        ]
        widths = [len(board.titles) for board in present]
        yield Section(with_arrow(metric), Table(["dataset", *columns], rows), column_groups=widths)


def _means(boards: list[Board], digits: int) -> Table:
    rows: list[list[Any]] = []
    for board in boards:
        for metric in board.metrics:
            for dataset in board.datasets:
                best = board.best(metric, dataset, digits)
                for name, title in board.titles.items():
                    if cell := board.cells.get((metric, dataset, name)):
                        numbers = [None if math.isnan(value) else value for value in (cell.mean, cell.std)]
                        counts = [len(cell.folds), cell.total]
                        rows.append([dataset, title, metric, *numbers, *counts, name in best, board.source])
    return Table(["dataset", "learner", "metric", "mean", "std", "folds", "of_folds", "best", "source"], rows)
