"""Showing, verifying and clearing the cache."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mldata.errors import StorageError
from mldata.hub.cache import Cache
from mldata.hub.cache_keys import NOMINAL_CODINGS, decoded_path
from mldata.hub.checksums import matches
from mldata.hub.registry import find, lineage, list_datasets

UNUSED = "(unused)"


@dataclass(frozen=True)
class Entry:
    """A file in the cache. Its ``datasets`` are those that use it: none, if it is left from an older spec.

    ``kind`` is ``download``, ``decoded``, or ``corpus`` for what its datasets are derived from.
    """

    path: Path
    kind: str
    datasets: tuple[str, ...]
    size: int


def entries(names: Iterable[str] = ()) -> list[Entry]:
    """The files of these datasets, or all files."""
    cache = Cache.current()
    users: dict[Path, list[str]] = defaultdict(list)
    corpora: set[Path] = set()
    for spec in map(find, list_datasets()):
        root = lineage(spec)[-1]
        paths = [decoded_path(cache, spec, nominal) for nominal in NOMINAL_CODINGS]
        if root != spec and root.is_corpus:
            paths += (parsed := [decoded_path(cache, root, nominal) for nominal in NOMINAL_CODINGS])
            corpora.update(parsed)
        paths += [cache.download(file.digest) for source in root.sources for file in source.files]
        for path in dict.fromkeys(paths):
            users[path].append(spec.name)
    found = [
        Entry(path, "corpus" if path in corpora else kind, tuple(users[path]), path.stat().st_size)
        for folder, kind in (("downloads", "download"), ("decoded", "decoded"))
        for path in cache.files(folder)
    ]
    wanted = {find(name).name for name in names}
    return [entry for entry in found if not wanted or not wanted.isdisjoint(entry.datasets)]


def decoded_names(found: Iterable[Entry]) -> set[str]:
    return {name for entry in found if entry.kind == "decoded" for name in entry.datasets}


def cached_names() -> set[str]:
    """The decoded datasets, and those of which only the downloads are left, as after an upgrade."""
    cache, found = Cache.current(), entries()
    decoded = decoded_names(found)
    spare = {entry.path for entry in found if decoded.isdisjoint(entry.datasets)}
    return decoded | {
        name
        for name in list_datasets()
        for source in lineage(find(name))[-1].sources
        if spare.issuperset(cache.download(file.digest) for file in source.files)
    }


def is_intact(entry: Entry) -> bool:
    """Check a download against its digest, and decoded values against their checksum and fingerprint."""
    if entry.kind == "download":
        return matches(entry.path, entry.path.stem)
    from mldata.hub import matrix_file

    if (dataset := matrix_file.restore(entry.path)) is None:
        return False
    specs = [spec for spec in map(find, entry.datasets) if entry.path == decoded_path(Cache.current(), spec)]
    return all(spec.card.fingerprint in (None, dataset.fingerprint) for spec in specs)


def delete(paths: Iterable[Path]) -> None:
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise StorageError(f"Could not delete {path}: {error.strerror}.") from error


def clear(names: Iterable[str] = (), *, unused_only: bool = False) -> list[Entry]:
    """Delete the files of these datasets, or all that mldata wrote, and return what went.

    A download stays while a cached dataset that was not named uses it too.
    """
    wanted = {find(name).name for name in names}
    doomed = [entry for entry in entries(wanted) if not (unused_only and entry.datasets)]
    if wanted:
        kept = decoded_names(entries()) - wanted
        doomed = [entry for entry in doomed if kept.isdisjoint(entry.datasets)]
    elif not unused_only:  # A running download's file and a host's rest are in use.
        cache = Cache.current()
        delete([*cache.partials(), *cache.files("hosts")])
    delete(entry.path for entry in doomed)
    return doomed
