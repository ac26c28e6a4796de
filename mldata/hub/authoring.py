"""Writing specs: people write the meaning, and these functions measure the facts."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from mldata._support.atomic import refuse_existing, write_text
from mldata._support.names import normalise
from mldata.dataset import Dataset
from mldata.errors import DownloadError, FormatError, InputError, IntegrityError, LimitError, UnknownNameError
from mldata.hub import measuring, settings, transfer
from mldata.hub.building import Builder, builder
from mldata.hub.cache import Cache
from mldata.hub.checksums import digest_of
from mldata.hub.fetching import Outcome, find_all, for_each
from mldata.hub.registry import BUILT_IN, find
from mldata.hub.spec import FORMAT_VERSION, PinnedFile, Source, Spec
from mldata.hub.spec_file import MAX_SPEC_BYTES, NAME, NAME_RULE, parse_spec, read_text

_PROSE: dict[str, Any] = {
    "aliases": [],
    "domain": "",
    "description": "",
    "caveats": [],
    "terms": "",
    "citation": "",
    "bibtex": "",
}


@dataclass(frozen=True)
class Draft:
    """The files of a new dataset: one, or a train and a test file, with one URL each or none.

    ``options`` are keywords of `read`, which the spec keeps.
    """

    files: Sequence[Path]
    urls: Sequence[str] = ()
    options: Mapping[str, Any] = field(default_factory=dict)


def add(name: str, draft: Draft, folder: Path, *, overwrite: bool = False, **prose: str) -> Path:
    """Measure a dataset's files, write its spec into ``folder`` and return the spec's path."""
    path = folder.absolute() / f"{normalise(name)}.toml"
    _refuse_taken(normalise(name), path, overwrite)
    source, dataset = _pinned_source(draft)
    document: Any = tomlkit.document()
    document.update({"format_version": FORMAT_VERSION, "name": normalise(name), **_PROSE, **prose})
    document["values"] = measuring.measure(dataset)
    if (attributes := measuring.attribute_count(dataset)) != dataset.X.shape[1]:
        document["values"]["attributes"] = attributes
    if dataset.splits:
        document["splits"] = {split: _split_entry(rows) for split, rows in dataset.splits.items()}
    if dataset.hierarchy:
        document["hierarchy"] = {label: parent for label, parent in dataset.hierarchy.items() if parent}
    files = [_file_entry(file, path.parent) for file in source.files]
    document["sources"] = [{"format": source.format, **source.options, "files": files}]
    text = tomlkit.dumps(document)
    if len(text.encode()) > MAX_SPEC_BYTES:
        raise LimitError(
            "The labels' names would take the spec over its limit of 1 MiB. Give --labels a count or a glob."
        )
    parse_spec(text, path)
    for file in source.files:
        if file.urls and file.path:  # The spec holds only the URL, which need not be live yet.
            transfer.copy(file.path, file, Cache.current().download(file.digest))
    write_text(path, text, overwrite=overwrite)
    return path


def _refuse_taken(name: str, path: Path, overwrite: bool) -> None:
    if not NAME.fullmatch(name):
        raise InputError(f"The name {name!r} {NAME_RULE} Choose one with --name.")
    if not overwrite:
        refuse_existing(path)
    if own := settings.own_registry(must_exist=False):
        own.mkdir(parents=True, exist_ok=True)
    with suppress(UnknownNameError):
        if (owner := find(name).path).resolve() != path.resolve():
            raise InputError(f"The name {name} is taken by {owner}. Choose another with --name.")


def _pinned_source(draft: Draft) -> tuple[Source, Dataset]:
    from mldata.formats import read
    from mldata.formats.reading import format_name

    if len(draft.files) not in (1, 2) or len(draft.urls) not in (0, len(draft.files)):
        raise InputError(
            "Give one file, or a train and a test file, and either no --url or one for each file."
        )
    if not all(map(settings.is_web_address, draft.urls)):
        raise InputError(
            "--url must start with http:// or https://. Without it, the file's path is recorded."
        )
    if of_loading := sorted({"sparse", "nominal", "dtype"}.intersection(draft.options)):
        raise InputError(f"{of_loading[0]}= is not kept in a spec. Leave it out, and pass it to load.")
    data = draft.files[0] if len(draft.files) == 1 else (draft.files[0], draft.files[1])
    seen, options = read(data, **draft.options), dict(draft.options)
    roles = ["all"] if len(draft.files) == 1 else ["train", "test"]
    files = tuple(
        PinnedFile(role, digest_of(path), path.stat().st_size, tuple(draft.urls[index : index + 1]), path)
        for index, (role, path) in enumerate(zip(roles, draft.files, strict=True))
    )
    format = format_name(list(draft.files), options.pop("format", None))
    # An XML file that names the labels is not among the pinned files, so the spec names them itself.
    if (format == "arff" and "labels" not in options) or str(options.get("labels")).lower().endswith(".xml"):
        options["labels"] = seen.label_names
    return Source(format, files, options), seen


def _split_entry(rows: Any) -> list[int] | int:
    is_a_run = len(rows) and np.array_equal(rows, np.arange(rows[0], rows[0] + len(rows)))
    return [int(rows[0]), int(rows[-1]) + 1] if is_a_run else len(rows)


def _file_entry(file: PinnedFile, folder: Path) -> dict[str, Any]:
    place: dict[str, Any] = {"urls": list(file.urls)}
    if not file.urls and file.path:
        path = Path(os.path.abspath(file.path))  # noqa: PTH100
        place = {"path": (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()}
    return {"role": file.role, **place, "sha256": file.digest, "size": file.size}


def check_each(names: Iterable[str]) -> Iterator[Outcome]:
    specs = find_all(names)
    with builder() as job:
        yield from for_each(specs, lambda spec: check(spec, job), "Checking")


def check(spec: Spec, job: Builder) -> str:
    """Decode a dataset afresh from every source, hold it against its spec, and pin it if it is not yet.

    What is pinned is never changed: a difference is an `IntegrityError`. Return what was done.
    """
    for alias in spec.card.aliases if spec.path.parent != BUILT_IN else ():
        if (owner := find(alias)).path != spec.path:
            raise FormatError(f"the alias {alias!r} loads {owner.path}. Remove it.", spec.path)
    decoded, errors = [], []
    for source in spec.sources or [None]:
        try:
            dataset = job.decode(spec, source=source)
        except DownloadError as error:
            errors.append(str(error))
            continue
        measuring.check(dataset, spec)
        for split, rows in dataset.splits.items() if source else ():
            if split in spec.ranges and (found := _split_entry(rows)) != list(spec.ranges[split]):
                raise IntegrityError(f"The files give the split {split} as {found}. Correct {spec.path}.")
        decoded.append((measuring.measure(dataset), dataset.splits))
    if errors:
        raise DownloadError("\n".join(errors))
    values, splits = decoded[0]
    if any(other != values for other, _ in decoded):
        raise IntegrityError(
            f"The sources of {spec.name} hold different values. Remove one from {spec.path}."
        )
    if spec.card.pinned:
        if abs(values["cardinality"] - spec.card.cardinality) > 1e-3:
            raise IntegrityError(f"{spec.path} should give the cardinality as {values['cardinality']}.")
        return "agrees"
    document: Any = tomlkit.parse(read_text(spec.path))
    document["values"].update(values | ({} if spec.card.sparse is None else {"sparse": spec.card.sparse}))
    for split in [split for split in spec.card.splits or splits if split not in spec.ranges]:
        document.setdefault("splits", {})[split] = _split_entry(splits[split])
    write_text(spec.path, tomlkit.dumps(document))
    return "pinned"
