"""What is known about a dataset without opening it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from textwrap import TextWrapper

from mldata._support.escaping import one_line
from mldata._support.tables import Table

NOT_PINNED = (
    "The decoded values are not yet pinned: the files are checked by checksum, "
    "and the result by its published shape."
)


@dataclass(frozen=True, kw_only=True, repr=False)
class Card:
    """A registry dataset's facts, as `mldata.info` and ``Dataset.info`` give them.

    ``splits`` maps each published split to its number of rows. ``attributes`` is the width of
    the file before nominal features are coded, where that differs from ``features``. ``fingerprint``
    is None while the decoded values are not pinned.
    """

    name: str
    aliases: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    domain: str
    description: str
    rows: int
    features: int
    labels: int
    attributes: int | None = None
    cardinality: float
    sparse: bool | None = None
    splits: Mapping[str, int] = field(default_factory=dict)
    fingerprint: str | None = None
    caveats: tuple[str, ...] = ()
    terms: str
    citation: str
    bibtex: str
    urls: tuple[str, ...] = ()

    @property
    def pinned(self) -> bool:
        """Whether a load is checked against a fingerprint of the decoded values."""
        return self.fingerprint is not None

    def facts(self) -> list[tuple[str, str]]:
        """The card as (heading, text) pairs, without the ones that are empty."""
        splits = (f"{name} {rows:,}" for name, rows in self.splits.items())
        facts = [
            ("name", self.name),
            ("aliases", ", ".join(self.aliases)),
            ("collections", ", ".join(self.collections)),
            ("domain", self.domain),
            ("description", self.description),
            ("shape", f"{self.rows:,} rows, {self.features:,} features, {self.labels:,} labels"),
            ("cardinality", f"{self.cardinality:.3f} labels a row"),
            ("splits", ", ".join(splits) or "none published"),
            ("fingerprint", self.fingerprint or NOT_PINNED),
            *(("caveat", caveat) for caveat in self.caveats),
            ("terms", self.terms),
            ("citation", self.citation),
        ]
        return [(heading, text) for heading, text in facts if text]

    def __repr__(self) -> str:
        return as_paragraphs(self.facts())

    def _repr_html_(self) -> str:
        heading, *facts = self.facts()
        return Table(heading, facts).render("html")


def as_paragraphs(facts: list[tuple[str, str]]) -> str:
    """Facts as plain text, each wrapped beside its heading. A URL is never broken."""
    wrapper = TextWrapper(87, break_on_hyphens=False, break_long_words=False)
    indent = "\n" + " " * 13
    return "\n".join(f"{heading:<13}{indent.join(wrapper.wrap(one_line(text)))}" for heading, text in facts)


def joined_bibtex(texts: Iterable[str]) -> str:
    """The entries of several cards' BibTeX, each once."""
    entries = (entry.strip() for text in texts for entry in re.split(r"\n\s*(?=@)", text))
    return "\n\n".join(dict.fromkeys(filter(None, entries)))
