"""Finding what in a dataset would distort an experiment."""

import html
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mldata._support import escaping
from mldata._support.checks import check_count
from mldata._support.tables import Table
from mldata.analysis import row_checks
from mldata.analysis.feature_checks import feature_findings
from mldata.analysis.findings import Finding
from mldata.analysis.inputs import Source, check_length, dataset_with_rows, known_positives
from mldata.analysis.label_checks import label_findings

_WIDTH = 100


class Audit(Mapping[str, Finding]):
    """The findings of `audit` by their check's key. A check that found nothing has no entry."""

    def __init__(self, name: str | None, findings: Iterable[Finding]) -> None:
        self.name = name
        self._findings = {finding.check: finding for finding in findings}

    def __getitem__(self, check: str) -> Finding:
        return self._findings[check]

    def __iter__(self) -> Iterator[str]:
        return iter(self._findings)

    def __len__(self) -> int:
        return len(self._findings)

    def records(self) -> list[dict[str, Any]]:
        """One dictionary a finding, with all its indices."""
        keys = ("check", "problem", "count", "total", "unit", "examples", "advice", "indices")
        return [{key: getattr(finding, key) for key in keys} for finding in self.values()]

    def table(self) -> Table:
        """The findings, with their first few rows, labels or features and what to do."""
        rows = []
        for finding in self.values():
            examples = ", ".join([*finding.examples, "..."][: finding.count])
            row = [finding.check, finding.count, finding.total, finding.unit, finding.problem, examples]
            rows.append([*row, finding.advice])
        return Table(["check", "count", "of", "unit", "finding", "examples", "what to do"], rows)

    def _title(self) -> str:
        count = {0: "nothing found", 1: "1 finding"}.get(len(self), f"{len(self)} findings")
        return escaping.one_line(f"Audit of {self.name or 'the dataset'}: {count}")

    def __repr__(self) -> str:
        if not self:
            return self._title()
        # A terminal is too narrow for the whole table, so examples and advice go under it.
        table = self.table()
        lines = [self._title(), "", Table(table.columns[:5], [row[:5] for row in table.rows]).render()]
        for check, *_, unit, _, examples, advice in table.rows:
            lines += ["", escaping.one_line(f"{check} ({unit} {examples})")]
            lines += textwrap.wrap(
                advice, _WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
            )
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._title())}</p>\n{self.table().render('html') if self else ''}"


def audit(source: Source, *, k: int = 10) -> Audit:
    """Check a Dataset, a registry name or a path for what would distort an experiment with ``k`` folds.

    The result maps each check that found something to a `Finding`, which says where and what to do.

    >>> from mldata import Dataset
    >>> report = audit(Dataset([[1, 7], [1, 7], [2, 7], [3, 7]], [[1], [0], [1], [1]]), k=2)
    >>> list(report)
    ['duplicate_rows', 'conflicting_duplicates', 'unlabelled_rows', 'constant_features']
    >>> report["conflicting_duplicates"].indices.tolist()
    [0, 1]
    """
    k = check_count("k", k, least=2)
    ds = dataset_with_rows(source, "audit")
    check_length(len(ds.feature_names), "feature names", ds.X.shape[1], "features")
    Y, _ = known_positives(ds)
    findings = [
        *row_checks.duplicates(ds),
        *row_checks.empty_rows(ds, Y),
        *label_findings(ds, Y, k),
        *feature_findings(ds, Y),
    ]
    return Audit(ds.name, findings)
