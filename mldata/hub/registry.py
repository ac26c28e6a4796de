"""Finding specs by name, alias or collection. Nothing here needs the network, numpy or the cache."""

import os
import re
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mldata._support.names import choose, normalise
from mldata.card import Card, joined_bibtex
from mldata.errors import FormatError, InputError, UnknownNameError
from mldata.hub import settings
from mldata.hub.spec import CORPORA, Spec
from mldata.hub.spec_file import read_spec, read_text

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the specs inside the package; a checkout keeps them beside it.
BUILT_IN = _PACKAGE / "registry" if (_PACKAGE / "registry").is_dir() else _PACKAGE.parent / "registry"


def _files(folder: Path | None, suffix: str) -> dict[str, Path]:
    if folder is None or not folder.is_dir():
        return {}
    names = (os.path.splitext(name) for name in os.listdir(folder))  # noqa: PTH122, PTH208
    return {
        normalise(stem): folder / (stem + ending)
        for stem, ending in names
        if ending.lower() == suffix and not stem.startswith(".")
    }


class _Collection(NamedTuple):
    """``lines`` maps each name in the file to the number of its first line."""

    path: Path
    lines: dict[str, int]


def _read_collection(path: Path) -> _Collection:
    lines: dict[str, int] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        for name in re.findall(r"[^\s,;\"]+", line.partition("#")[0]):
            lines.setdefault(normalise(name), number)
    return _Collection(path, lines)


def _collections_in(folder: Path | None) -> dict[str, _Collection]:
    paths = _files(folder and folder / "collections", ".txt")
    return {name: _read_collection(path) for name, path in paths.items()}


@cache
def _built_in() -> tuple[dict[str, Path], dict[str, _Collection]]:
    return _files(BUILT_IN, ".toml"), _collections_in(BUILT_IN)


def _spec_paths() -> dict[str, Path]:
    # A lab's spec wins, so that a name which a later release takes cannot change the lab's results.
    return _built_in()[0] | _files(settings.own_registry(), ".toml")


def _collections() -> dict[str, _Collection]:
    return _built_in()[1] | _collections_in(settings.own_registry())


def _in_natural_order(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


def find(name: str) -> Spec:
    """The spec that has this name or alias."""
    if isinstance(name, list | tuple | set):
        raise InputError("Expected one dataset's name. Where several are taken, pass a list as *names.")
    paths = _spec_paths()
    if (typed := normalise(str(name))) not in paths:
        specs = sorted(map(read_spec, paths.values()), key=lambda spec: spec.path.parent != BUILT_IN)
        claims = sorted(s.path for s in specs if typed in s.card.aliases and s.path.parent != BUILT_IN)
        if len(claims) > 1:
            raise FormatError(f"{claims[1].name} has the alias {typed!r} too. Remove one.", claims[0])
        paths = {alias: spec.path for spec in specs for alias in spec.card.aliases} | paths
        hint = "`mldata list` shows them all."
        if typed in _collections():
            hint = f"That is a collection: pass --collection {typed}, or see mldata.list_datasets({typed!r})."
        elif _looks_like_a_path(name):
            hint = "To open a file, use mldata.read."
        typed = choose(name, paths, "dataset", hint)
    spec = read_spec(paths[typed])
    if _built_in()[0].get(spec.name, spec.path) != spec.path:
        warnings.warn(f"{spec.path} takes the place of mldata's own dataset {spec.name}.", stacklevel=3)
    return spec


def _looks_like_a_path(source: object) -> bool:
    return not isinstance(source, str) or any(mark in source for mark in "./\\")


def names_a_file(source: object) -> bool:
    """Whether a dataset argument is a path. A bare word is one only if no dataset has that name."""
    if _looks_like_a_path(source):
        return True
    try:
        find(str(source))
    except UnknownNameError:
        return os.path.isfile(str(source))  # noqa: PTH113
    return False


def own_names() -> list[str]:
    """The datasets in ``MLDATA_REGISTRY``."""
    return sorted(_files(settings.own_registry(), ".toml"), key=_in_natural_order)


def lineage(spec: Spec) -> list[Spec]:
    """The spec, the spec that it is derived from, and so on to the one that has sources."""
    chain = [spec]
    while derivation := chain[-1].derivation:
        folders = chain[-1].path.parent, chain[-1].path.parent / CORPORA
        nearby = [path for folder in folders if (path := folder / f"{derivation.parent}.toml").is_file()]
        try:
            parent = read_spec(nearby[0]) if nearby else find(derivation.parent)
        except UnknownNameError as error:
            raise FormatError(f"derive.from names no dataset. {error}", chain[-1].path) from None
        if parent in chain:
            raise FormatError("derive.from leads in a circle. Name a dataset that has sources.", spec.path)
        chain.append(parent)
    return chain


def card_of(spec: Spec) -> Card:
    """The spec's card, with what only the whole registry knows."""
    names = {spec.name, *spec.card.aliases}
    collections = sorted(name for name, each in _collections().items() if not names.isdisjoint(each.lines))
    return replace(
        spec.card,
        collections=tuple(collections),
        splits=dict(spec.card.splits),
        urls=lineage(spec)[-1].card.urls,
    )


def info(name: str) -> Card:
    """A dataset's card: shape, splits, caveats, terms and citation. It needs no download.

    >>> info("Yeast").splits
    {'train': 1500, 'test': 917}
    """
    return card_of(find(name))


def list_datasets(collection: str | None = None) -> list[str]:
    """The names of all datasets, or of those in one collection.

    >>> list_datasets("rcv1")
    ['rcv1-s1', 'rcv1-s2', 'rcv1-s3', 'rcv1-s4', 'rcv1-s5']
    """
    if collection is None:
        return sorted(_spec_paths(), key=_in_natural_order)
    collections = _collections()
    path, lines = collections[choose(collection, collections, "collection")]
    members: dict[str, None] = {}
    for name, line in lines.items():
        try:
            members[find(name).name] = None
        except UnknownNameError as error:
            raise FormatError(f"{error} A comment starts with #.", path, line) from None
    if not members:
        raise FormatError("the collection is empty. Write one dataset's name on each line.", path)
    return list(members)


def list_collections() -> list[str]:
    """The names of the collections."""
    return sorted(_collections())


def cite(*names: str) -> str:
    """BibTeX for these datasets, with each reference once.

    >>> print(cite("yeast").splitlines()[0])
    @inproceedings{elisseeff2001kernel,
    """
    specs = list(map(find, names))
    for spec in specs:
        if not spec.card.bibtex:
            raise InputError(f"{spec.name} has no reference yet. Add bibtex to {spec.path}.")
    return joined_bibtex(spec.card.bibtex for spec in specs)
