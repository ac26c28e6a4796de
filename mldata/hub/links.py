"""Asking every URL for its file. A load stops at the first that works, so it would miss a dead spare."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from mldata.errors import DownloadError, InputError
from mldata.hub import settings, transfer
from mldata.hub.cache import Cache
from mldata.hub.downloads import failure_line
from mldata.hub.fetching import Outcome, find_all, for_each
from mldata.hub.hosts import Hosts
from mldata.hub.manifests import listed_files
from mldata.hub.registry import lineage
from mldata.hub.spec import PinnedFile, Spec


def check_links(names: Iterable[str]) -> Iterator[Outcome]:
    """Neither the cache nor the mirror answers for a URL. A manifest's first file stands for its folder."""
    specs = find_all(names)
    if settings.offline():
        raise InputError("MLDATA_OFFLINE is set, so no URL may be asked. Unset it to check the links.")
    hosts = Hosts(Cache.current())

    @cache  # Derived datasets share their parent's files.
    def fault_of(url: str, file: PinnedFile) -> str | None:
        with TemporaryDirectory(prefix="mldata-") as folder:
            try:
                hosts.request(
                    url, partial(transfer.download, url, file, Path(folder, "file"), lambda _: None)
                )
            except transfer.Failure as failure:
                return failure_line(url, failure)
        return None

    def check(spec: Spec) -> str:
        files = [listed_files(entry)[0] for source in lineage(spec)[-1].sources for entry in source.entries]
        answers = [fault_of(url, file) for file in files for url in file.urls]
        if faults := list(filter(None, answers)):
            summary = f"{len(faults)} of the {len(answers)} URLs of {spec.name} failed:"
            raise DownloadError("\n".join([summary, *faults]))
        return "live" if answers else "local"

    yield from for_each(specs, check, "Asking")
