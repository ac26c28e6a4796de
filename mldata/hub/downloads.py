"""Getting verified files: from the cache, the mirror, each URL, and then the next source."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

from mldata._support.progress import progress_bar
from mldata.errors import DownloadError
from mldata.hub import settings, transfer
from mldata.hub.cache import Cache
from mldata.hub.checksums import matches
from mldata.hub.hosts import REQUESTS_PER_HOST, Hosts
from mldata.hub.spec import MANY_FILES, PinnedFile, Source
from mldata.hub.threads import as_completed
from mldata.hub.transfer import Failure

_BY_HAND = "To supply a file by hand, name it by its digest and set MLDATA_MIRROR to its folder."
_MOST_FILES_REPORTED = 6
_FAILURES_BEFORE_GIVING_UP = 25
_ABANDONED_AFTER_SECONDS = 3600


class Downloader:
    """Supplies files for one job. New files go to ``scratch``: the cache, unless that is read-only."""

    def __init__(self, cache: Cache, scratch: Cache | None = None):
        self.cache, self.scratch = cache, scratch or cache
        self._hosts = Hosts(self.scratch)
        self._failures_by_folder: Counter[str] = Counter()
        for leftover in self.scratch.partials():
            with suppress(OSError):
                if leftover.stat().st_mtime < time.time() - _ABANDONED_AFTER_SECONDS:
                    leftover.unlink()

    def first_available(self, name: str, sources: Sequence[Source]) -> tuple[Source, list[Path]]:
        """The first source whose files can all be had, and their paths. One at hand is tried first."""
        problems: list[str] = []
        for source in sorted(sources, key=lambda source: not all(map(self.is_at_hand, source.files))):
            found = self._obtain_all(name, source.files)
            if not (failed := [problem for problem in found if isinstance(problem, str)]):
                return source, [Path(path) for path in found]
            title = f"Source {sources.index(source) + 1} of {len(sources)}" if len(sources) > 1 else "It"
            problems += [f"{title} needs:", *failed[:_MOST_FILES_REPORTED]]
            if len(failed) > _MOST_FILES_REPORTED:
                problems.append(f"  and {len(failed) - _MOST_FILES_REPORTED:,} more files")
            if MANY_FILES < len(found) > len(failed):
                problems.append(
                    f"{len(found) - len(failed):,} of its {len(found):,} files are at hand. "
                    "The next try carries on from there."
                )
        raise DownloadError("\n".join([f"Could not get {name}.", *problems, _BY_HAND]))

    def is_at_hand(self, file: PinnedFile) -> bool:
        return (file.path is not None and file.path.is_file()) or self.cache.download(file.digest).is_file()

    def _obtain_all(self, name: str, files: Sequence[PinnedFile]) -> list[Path | str]:
        if all(map(self.is_at_hand, files)):
            return [self._obtain(file, lambda amount: None) for file in files]
        sizes = [file.size for file in files if not self.is_at_hand(file)]
        total = None if None in sizes else sum(size or 0 for size in sizes)
        failed: list[PinnedFile] = []

        def obtain(file: PinnedFile, advance: Callable[[float], None]) -> Path | str:
            if len(failed) >= _FAILURES_BEFORE_GIVING_UP and not self.is_at_hand(file):
                return f"  {file.name}: not asked for, after so many failures"
            if isinstance(found := self._obtain(file, advance, one_of_many=len(files) > MANY_FILES), str):
                failed.append(file)
            return found

        with progress_bar(f"Downloading {name}", total, in_bytes=True) as advance:
            found = dict(as_completed(lambda f: (f, obtain(f, advance)), files, REQUESTS_PER_HOST))
        return [found[file] for file in files]

    def _obtain(
        self, file: PinnedFile, advance: Callable[[float], None], *, one_of_many: bool = False
    ) -> Path | str:
        """The path of the verified file, or a report of every place that was tried."""
        report = [f"  {file.name}, with the digest {file.digest}"]
        if file.path is not None:
            try:
                transfer.check_local(file.path, file)
                return file.path
            except Failure as failure:
                report.append(f"    {file.path}: {failure.cause}")
        if matches(cached := self.cache.download(file.digest), file.digest):
            return cached
        target = self.scratch.download(file.digest)
        # A lock leaves a file behind. For thousands of downloads, the dataset's own lock will do.
        with nullcontext() if one_of_many else self.scratch.lock(target):
            if matches(target, file.digest):  # Another process has just brought it.
                return target
            for place, attempt in self._attempts(file, target, advance, one_of_many):
                try:
                    attempt()
                    return target
                except Failure as failure:
                    self._failures_by_folder[_folder(place)] += 1
                    report.append(failure_line(place, failure))
        return "\n".join(report)

    def _attempts(
        self, file: PinnedFile, target: Path, advance: Callable[[float], None], one_of_many: bool
    ) -> Iterator[tuple[str | Path, Callable[[], None]]]:
        def over_http(url: str, *, paced: bool = False) -> Callable[[], None]:
            download = partial(transfer.download, url, file, target, advance)
            return partial(self._hosts.request, url, download, paced=paced)

        mirror = settings.mirror()
        if isinstance(mirror, Path):
            yield mirror / file.digest, partial(transfer.copy, mirror / file.digest, file, target)
        elif mirror:
            yield f"{mirror}/{file.digest}", over_http(f"{mirror}/{file.digest}")
        urls = list(file.urls)
        if one_of_many:  # A folder that is gone is not asked for each of its files.
            urls.sort(key=lambda url: self._failures_by_folder[_folder(url)])
        for url in urls:
            yield url, _stay_offline if settings.offline() else over_http(url, paced=one_of_many)


def _folder(place: str | Path) -> str:
    return str(place).rpartition("/")[0]


def _stay_offline() -> None:
    raise Failure("not asked, because MLDATA_OFFLINE is set")


def failure_line(place: str | Path, failure: Failure) -> str:
    """A line of a report, without any password that the place holds."""
    return re.sub(r"(://[^/\s:@]*):[^/\s]*@", r"\1:***@", f"    {place}: {failure.cause}")
