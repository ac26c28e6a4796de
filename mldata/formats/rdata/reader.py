"""R's .rda and .rds files: mldr objects as mldr and Cometa publish them, data frames and matrices."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Unpack

import numpy as np

from mldata._support.names import choose, some_of
from mldata.dataset import Dataset
from mldata.errors import FormatError, InputError
from mldata.formats.arrays import checked_sparse
from mldata.formats.assemble import stack, to_dataset
from mldata.formats.files import decode, open_input
from mldata.formats.options import ReadOptions
from mldata.formats.rdata.mldr import mldr_frame
from mldata.formats.rdata.serialisation import RObject, Strings, parse
from mldata.formats.tables import TableChoices
from mldata.formats.variables import find_dataset
from mldata.formats.vectors import Numbers

_CHUNK_BYTES = 2**22


def read_rdata(
    paths: list[Path],
    options: ReadOptions,
    *,
    variable: str | None = None,
    **choices: Unpack[TableChoices],
) -> Dataset:
    workspaces = [(_load(path, options.encoding), path) for path in paths]
    found = [(each, path) for objects, path in workspaces for each in _chosen(objects, variable, path)]
    if len(found) < len(paths):
        find = partial(find_dataset, features=choices.get("features"), labels=options.labels)
        return stack([find(dict(_matrices(objects, path)), path) for objects, path in workspaces], paths)
    if len(found) > 2:
        raise InputError(f"{paths[0]} and {paths[1]} hold more than two parts. Choose with variable=.")
    if all("mldr" in each.strings("class") for each, _ in found):
        if choices:
            raise InputError(f"An mldr object declares its columns. Leave out {next(iter(choices))}=.")
        return to_dataset([mldr_frame(each, path, options) for each, path in found], options)

    from mldata.formats.rdata.frames import as_table
    from mldata.formats.tables.assembly import read_tables

    tables = [as_table(each, path) for each, path in found]
    return read_tables(tables, options, choices)


def _load(path: Path, encoding: str | None) -> dict[str, RObject]:
    decode(b"    ", path, encoding=encoding or "utf-8")  # Refuses an unknown encoding.
    with open_input(path) as stream, ThreadPoolExecutor(1) as pool:
        return parse(_read_ahead(stream, pool), path, encoding)


def _read_ahead(stream: BinaryIO, pool: ThreadPoolExecutor) -> Iterator[bytes]:
    """Inflating takes most of the time and needs no GIL, so it goes on while a chunk is parsed."""
    coming = pool.submit(stream.read, _CHUNK_BYTES)
    while chunk := coming.result():
        coming = pool.submit(stream.read, _CHUNK_BYTES)
        yield chunk


def _tables(name: str, item: RObject, depth: int = 0) -> Iterator[tuple[str, list[RObject]]]:
    """Each dataset within an object, under the name that R would use: one table, or train and test."""

    def is_table(each: RObject) -> bool:
        return not {"mldr", "data.frame"}.isdisjoint(each.strings("class"))

    members = item.members()
    if is_table(item):
        yield name, [item]
    elif members.keys() == {"train", "test"} and all(map(is_table, members.values())):
        yield name, [members["train"], members["test"]]
    elif isinstance(item.content, list) and depth < 3:
        names = list(members) if len(members) == len(item.content) else [""] * len(item.content)
        for number, (member, element) in enumerate(zip(names, item.content, strict=True), 1):
            yield from _tables(f"{name}${member}" if member else f"{name}[[{number}]]", element, depth + 1)


def _chosen(objects: dict[str, RObject], variable: str | None, path: Path) -> list[RObject]:
    candidates = dict(found for name, item in objects.items() for found in _tables(name, item))
    if variable is not None:
        return candidates.get(variable) or candidates[choose(variable, candidates, f"dataset of {path}:")]
    proper = {name: parts for name, parts in candidates.items() if "mldr" in parts[0].strings("class")}
    candidates = proper or candidates
    if candidates.keys() == {"train", "test"}:
        return [*candidates["train"], *candidates["test"]]
    if len(candidates) > 1:
        names = list(candidates)
        shown = some_of(names, 20, None)
        raise FormatError(
            f'it holds several datasets: {shown}. Choose one, as in variable="{names[0]}".', path
        )
    return next(iter(candidates.values()), [])


def _matrices(objects: dict[str, RObject], path: Path, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The matrices of a workspace or of a saved list, with the labels' and features' names."""
    for name, item in objects.items():
        slots = {
            slot: each.content.dense()
            for slot, each in item.attributes.items()
            if isinstance(each.content, Numbers)
        }
        sides = slots.get("dim", slots.get("Dim", np.empty(0)))
        shape = [int(side) for side in sides if 0 <= side < 2**31]
        if isinstance(item.content, Numbers) and len(shape) == 2 and np.prod(shape) == item.content.length:
            yield name, item.content.dense().reshape(shape, order="F")
        elif (
            item.strings("class") in (["dgCMatrix"], ["lgCMatrix"])
            and len(shape) == 2
            and {"x", "i", "p"} <= slots.keys()
        ):
            rows, offsets = (np.nan_to_num(slots[slot], nan=-1).clip(-1, 2**31).astype(int) for slot in "ip")
            yield name, checked_sparse("csc", (slots["x"], rows, offsets), shape, path)
        elif isinstance(item.content, Strings):
            yield name, item.content.cells()
        elif item.members() and not item.tags and depth < 1:
            yield from _matrices(item.members(), path, depth + 1)
        else:
            yield name, "not a matrix"
