"""`fetch` and `mirror`: many datasets, going on past a failure."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mldata._support.tables import to_json
from mldata.cli.options import CollectionOption, JsonOption, NamesArgument, dataset_names
from mldata.errors import InputError

if TYPE_CHECKING:
    from mldata.hub.fetching import Outcome

AllOption = Annotated[bool, typer.Option("--all", help="Every dataset of the registry.")]


def chosen_names(
    names: list[str] | None,
    collections: list[str] | None,
    everything: bool,
    default: Callable[[], list[str]] = list,
) -> list[str]:
    """``default`` gives the datasets if none is asked for."""
    from mldata.hub import list_datasets

    named = [*(names or []), *(list_datasets() if everything else [])]
    return dataset_names(named if named or collections else default(), collections)


def summarise(outcomes: Iterable["Outcome"], as_json: bool) -> None:
    """Tell of each outcome as it comes, then of the failures, and exit with 1 if there were any."""
    seen = []
    for outcome in outcomes:
        seen.append(outcome)
        print(f"{outcome.status:<8} {outcome.name}", file=sys.stderr)
    failures = sorted((outcome for outcome in seen if outcome.error), key=lambda outcome: outcome.name)
    for failure in failures:
        print(f"\nerror: {failure.error}", end="\n\n" if failure is failures[-1] else "\n", file=sys.stderr)
    if as_json:
        print(to_json([asdict(outcome) for outcome in sorted(seen, key=lambda outcome: outcome.name)]))
    else:
        counts = sorted(Counter(outcome.status for outcome in seen if not outcome.error).items())
        details = f" ({', '.join(f'{count} {status}' for status, count in counts)})" if counts else ""
        names = f": {', '.join(failure.name for failure in failures)}" if failures else "."
        print(f"{len(seen) - len(failures)} succeeded{details}, {len(failures)} failed{names}")
    if failures:
        raise typer.Exit(1)


def fetch_command(
    names: NamesArgument = None,
    collection: CollectionOption = None,
    everything: AllOption = False,
    as_json: JsonOption = False,
) -> None:
    """Download, verify and decode datasets into the cache."""
    from mldata.hub.fetching import fetch_each

    summarise(fetch_each(chosen_names(names, collection, everything)), as_json)


def mirror_command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write.")],
    names: NamesArgument = None,
    collection: CollectionOption = None,
    everything: AllOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a mirror for a machine without a network.

    It holds the datasets that you name, or else those in the cache. Set MLDATA_MIRROR to it there.
    """
    from mldata.hub.fetching import mirror_each

    summarise(mirror_each(folder, chosen_names(names, collection, everything, _cached_names)), as_json)


def _cached_names() -> list[str]:
    from mldata.hub.maintenance import cached_names

    if not (cached := cached_names()):
        raise InputError("The cache is empty. Name the datasets to mirror, or pass --collection or --all.")
    return sorted(cached)
