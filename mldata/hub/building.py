"""Making a dataset that is not in the cache yet, and storing it there."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mldata.dataset import Dataset
from mldata.errors import DownloadError, StorageError
from mldata.hub import matrix_file, measuring, recipes
from mldata.hub.cache import Cache
from mldata.hub.cache_keys import decoded_path
from mldata.hub.downloads import Downloader
from mldata.hub.raw_sources import check_extras
from mldata.hub.registry import lineage
from mldata.hub.sources import read_source
from mldata.hub.spec import Source, Spec

_ADVICE = "Free some space, or set MLDATA_HOME to a folder that you can write to."
# Many datasets download at once, but decoding more than two would only take memory.
_decoding = threading.Semaphore(2)


class Builder:
    """Builds datasets for one job. Unless they ``must_be_stored``, a full or read-only cache is a warning."""

    def __init__(self, downloader: Downloader, must_be_stored: bool):
        self.downloader, self._must_be_stored = downloader, must_be_stored

    def dataset(self, spec: Spec, nominal: str = "onehot") -> Dataset:
        """The dataset from the cache, or else built, checked and stored. Y may be CSR."""
        if (cached := matrix_file.restore(decoded_path(self.downloader.cache, spec, nominal))) is not None:
            return cached
        path = decoded_path(self.downloader.scratch, spec, nominal)
        with self.downloader.scratch.lock(path):
            if (cached := matrix_file.restore(path)) is not None:  # Another process has just built it.
                return cached
            dataset = self.decode(spec, nominal)
            if nominal == "onehot":
                measuring.check(dataset, spec)
            measuring.arrange(dataset, spec)
            self._store(dataset, path)
        return dataset

    def decode(self, spec: Spec, nominal: str = "onehot", source: Source | None = None) -> Dataset:
        """Read or derive the dataset afresh, from the given source or the first that can be had."""
        if spec.derivation:
            try:
                parent = self.dataset(lineage(spec)[1], nominal)
            except DownloadError as error:
                raise DownloadError(f"Could not get {spec.name}, which is derived. {error}") from None
            with _decoding:
                return recipes.derive(spec, spec.derivation, parent)
        check_extras(spec)
        try:
            source, paths = self.downloader.first_available(spec.name, [source] if source else spec.sources)
        except StorageError as error:
            raise StorageError(f"{error} {_ADVICE}") from error
        with _decoding:
            return read_source(source, paths, nominal)

    def _store(self, dataset: Dataset, path: Path) -> None:
        try:
            matrix_file.save(dataset, path)
        except StorageError as error:
            if self._must_be_stored:
                raise StorageError(f"{error} {_ADVICE}") from error
            warnings.warn(f"{error} The dataset is loaded, but not cached. {_ADVICE}", stacklevel=1)


@contextmanager
def builder(*, must_be_stored: bool = False) -> Iterator[Builder]:
    cache = Cache.current()
    if cache.is_writable():
        yield Builder(Downloader(cache), must_be_stored)
        return
    problem = f"The cache {cache.home} cannot be written to"
    if must_be_stored:
        raise StorageError(f"{problem}. Set MLDATA_HOME to a folder that you can write to.")
    warnings.warn(f"{problem}, so nothing new is kept. Set MLDATA_HOME to another folder.", stacklevel=1)
    with TemporaryDirectory(prefix="mldata-") as scratch:
        yield Builder(Downloader(cache, Cache(Path(scratch))), must_be_stored)
