"""`list`, `info` and `cite`: what the registry says, with no network."""

from dataclasses import asdict

from mldata._support.tables import Table, to_json
from mldata.card import as_paragraphs
from mldata.cli import options

_MOST_URLS = 8


def list_command(
    collection: options.CollectionOption = None,
    format: options.TableFormatOption = "text",
    as_json: options.JsonOption = False,
) -> None:
    """List the datasets with their shapes."""
    from mldata.hub import info, list_datasets

    cards = map(info, options.dataset_names(None, collection) if collection else list_datasets())
    table = Table(
        ["name", "domain", "rows", "features", "labels", "cardinality", "pinned", "collections"],
        [
            [
                c.name,
                c.domain,
                c.rows,
                c.features,
                c.labels,
                c.cardinality,
                c.pinned,
                ", ".join(c.collections),
            ]
            for c in cards
        ],
        digits=3,
    )
    print(table.render(options.table_format(format, as_json)))


def info_command(
    name: options.DatasetArgument,
    labels: options.LabelsOption = None,
    encoding: options.EncodingOption = None,
    sparse: options.SparseOption = False,
    read: options.ReadOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Show a dataset's card: shape, splits, caveats, terms, citation and sources."""
    from mldata.hub import info
    from mldata.hub.registry import names_a_file

    if names_a_file(name):
        dataset = options.open_dataset(name, options.reading(labels, encoding, sparse, read))
        facts = [("name", str(dataset.name)), *dataset._facts(), ("fingerprint", dataset.fingerprint)]
        print(to_json(dict(facts)) if as_json else as_paragraphs(facts))
    elif as_json:
        card = info(name)
        print(to_json(asdict(card) | {"pinned": card.pinned}))
    else:
        card = info(name)
        print(as_paragraphs([*card.facts(), *(("source", url) for url in card.urls[:_MOST_URLS])]))
        if len(card.urls) > _MOST_URLS:
            print(
                as_paragraphs([("source", f"and {len(card.urls) - _MOST_URLS:,} more, which --json lists")])
            )


def cite_command(names: options.NamesArgument = None, collection: options.CollectionOption = None) -> None:
    """Print BibTeX for datasets."""
    from mldata.hub import cite

    print(cite(*options.dataset_names(names, collection)))
