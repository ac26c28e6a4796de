"""`registry add`, `registry check` and `registry links`: writing, pinning and watching specs."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from mldata.cli.fetch import AllOption, chosen_names, summarise
from mldata.cli.options import (
    CollectionOption,
    EncodingOption,
    JsonOption,
    LabelsOption,
    NamesArgument,
    OverwriteOption,
    ReadOption,
    comma_separated,
    reading,
)
from mldata.errors import InputError

registry_command = typer.Typer(help="Add a dataset to a registry, or check its specs and their URLs.")


@registry_command.command()
def add(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="One file, or a train and a test file.")
    ],
    name: Annotated[str | None, typer.Option(help="The dataset's name. Default: the file's stem.")] = None,
    url: Annotated[
        list[str] | None,
        typer.Option(
            help="Where others can download the file, once for each. Default: its path is recorded."
        ),
    ] = None,
    labels: LabelsOption = None,
    ids: Annotated[str, typer.Option(help="Identifier columns, with commas between.")] = "",
    format: Annotated[
        str | None, typer.Option("--format", "-f", help="The files' format, if the extension hides it.")
    ] = None,
    encoding: EncodingOption = None,
    read: ReadOption = None,
    domain: Annotated[str, typer.Option(help="Such as text, image or biology.")] = "",
    description: Annotated[str, typer.Option(help="What the rows, features and labels are.")] = "",
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The folder of specs. Default: MLDATA_REGISTRY.")
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Measure a file and write its spec."""
    from mldata.hub import authoring, settings

    own = settings.own_registry(must_exist=False)
    if (folder := out or own) is None:
        raise InputError(
            "Say where the spec goes: set MLDATA_REGISTRY to your folder of specs, or pass --out."
        )
    name = name or re.sub(r"[\s_]+", "-", re.sub(r"(?i)[-_]train$", "", files[0].name.partition(".")[0]))
    flags = {"format": format, "ids": comma_separated(ids)}
    keywords = {key: value for key, value in flags.items() if value} | reading(labels, encoding, read=read)
    draft = authoring.Draft(files, url or (), keywords)
    print(authoring.add(name, draft, folder, overwrite=overwrite, domain=domain, description=description))
    setup = "" if folder.absolute() == own else f" Set MLDATA_REGISTRY to {folder} to load it by name."
    print(f"Fill in its description, terms and citation.{setup}", file=sys.stderr)


@registry_command.command()
def check(
    names: NamesArgument = None,
    collection: CollectionOption = None,
    everything: AllOption = False,
    as_json: JsonOption = False,
) -> None:
    """Measure datasets again from each of their sources, and pin those that are not pinned yet.

    A pinned value is never changed. With no names, the specs in MLDATA_REGISTRY are checked, or else all.
    """
    from mldata.hub.authoring import check_each

    summarise(check_each(chosen_names(names, collection, everything, _own_or_all)), as_json)


@registry_command.command()
def links(
    names: NamesArgument = None,
    collection: CollectionOption = None,
    everything: AllOption = False,
    as_json: JsonOption = False,
) -> None:
    """Download from every URL of datasets, and report those that no longer give the pinned bytes.

    Nothing is kept or changed. With no names, the specs in MLDATA_REGISTRY are checked, or else all.
    """
    from mldata.hub.links import check_links

    summarise(check_links(chosen_names(names, collection, everything, _own_or_all)), as_json)


def _own_or_all() -> list[str]:
    from mldata.hub import registry

    return registry.own_names() or registry.list_datasets()
