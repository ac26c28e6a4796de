"""One attempt to bring a pinned file from one place."""

import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO
from urllib.parse import urlsplit

from mldata import __version__
from mldata._support.atomic import atomic_path
from mldata.formats.stand_ins import BYTES_TO_TELL, stand_in
from mldata.hub.checksums import mismatch
from mldata.hub.spec import PinnedFile

if TYPE_CHECKING:
    import requests

CONNECT_SECONDS = 10.0
SILENCE_SECONDS = 30.0
# For a file whose size is not pinned. The registry's are all on GitHub, which holds none larger.
MAX_UNPINNED_BYTES = 100 * 2**20
# GitHub's engineers have put its block at half an hour.
DEFAULT_REST_SECONDS = 1800.0
MAX_REST_SECONDS = 3600.0
_RETRIED_STATUSES = (408, 500, 502, 503, 504)


@dataclass
class Failure(Exception):
    """Why an attempt failed, and what is worth doing about it."""

    cause: str
    retries: int = 0
    rest_seconds: float = 0
    host_is_down: bool = False


def copy(origin: Path, file: PinnedFile, target: Path) -> None:
    """Copy a file of this computer to ``target`` if it has the pinned bytes."""
    check_local(origin, file)
    with atomic_path(target) as partial:
        shutil.copyfile(origin, partial)
        _check(partial, file)


def check_local(path: Path, file: PinnedFile) -> None:
    try:
        if not path.is_file():
            raise Failure("no such file" if path.parent.is_dir() else "no such folder")
        _check(path, file)
    except OSError as error:
        raise Failure(error.strerror or str(error)) from None


def _check(path: Path, file: PinnedFile) -> None:
    if difference := mismatch(path, file):
        with path.open("rb") as content:
            replaced = _replacement(content.read(BYTES_TO_TELL))
        raise Failure(replaced or difference, retries=0 if replaced else 1)


def _replacement(start: bytes) -> str | None:
    """Asking again will not change such an answer."""
    return (found := stand_in(start)) and f"{found} came in place of the file"


class _BoundedWriter:
    def __init__(self, output: BinaryIO, file: PinnedFile, advance: Callable[[float], None]):
        self.output, self.file, self.advance = output, file, advance
        self.start, self.written = b"", 0

    def write(self, chunk: bytes) -> None:
        self.start = self.start or chunk[:BYTES_TO_TELL]
        limit = MAX_UNPINNED_BYTES if self.file.size is None else self.file.size
        if self.written + len(chunk) > limit:
            kind = "the cap of" if self.file.size is None else "the pinned"
            raise Failure(_replacement(self.start) or f"the body is larger than {kind} {limit:,} bytes")
        self.output.write(chunk)
        self.written += len(chunk)
        self.advance(len(chunk))

    def flush(self) -> None:
        """pooch flushes after every chunk; the file is flushed once, when it is closed."""


def download(url: str, file: PinnedFile, target: Path, advance: Callable[[float], None]) -> None:
    """Download to ``target`` if the body has the pinned bytes. ``advance`` is told of bytes as they come."""
    with atomic_path(target) as partial, partial.open("wb") as output:
        writer = _BoundedWriter(output, file, advance)
        try:
            _request(url, writer)
            output.flush()
            _check(partial, file)
        except Failure:
            advance(-writer.written)
            raise


def _request(url: str, writer: _BoundedWriter) -> None:
    import pooch
    import requests
    import urllib3

    # Servers label a .gz file as compressed in transit, and unpacking it would spoil its checksum.
    keep_gzip = urlsplit(url).path.endswith(".gz")
    with ExitStack() as responses:

        def on_response(response: requests.Response, **_: Any) -> None:
            responses.enter_context(response)
            if keep_gzip:
                response.raw.headers.discard("Content-Encoding")

        downloader = pooch.HTTPDownloader(
            chunk_size=2**18,
            timeout=(CONNECT_SECONDS, SILENCE_SECONDS),
            headers={
                "User-Agent": f"mldata/{__version__}",
                "Accept-Encoding": "identity" if keep_gzip else "gzip",
            },
            hooks={"response": on_response},
        )
        try:
            downloader(url, writer, None)
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise _explain(error) from None


def _explain(error: Exception) -> Failure:
    import requests
    from urllib3.exceptions import MaxRetryError, ReadTimeoutError

    reason = error.args[0] if error.args else None
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return _refusal(error.response)
    if isinstance(error, requests.ConnectTimeout):
        return Failure(f"timed out: no connection in {CONNECT_SECONDS:g} s", retries=1, host_is_down=True)
    if isinstance(error, requests.Timeout) or isinstance(reason, ReadTimeoutError):
        return Failure(f"timed out: the server was silent for {SILENCE_SECONDS:g} s", retries=1)
    if isinstance(reason, MaxRetryError):
        root: BaseException = reason
        while root.__cause__:
            root = root.__cause__
        return Failure(f"could not connect: {getattr(root, 'strerror', None) or root}", host_is_down=True)
    if isinstance(error, requests.ConnectionError | requests.exceptions.ChunkedEncodingError):
        return Failure("the transfer was cut", retries=2)
    return Failure(str(error))


def _refusal(response: "requests.Response") -> Failure:
    status = response.status_code
    cause = f"HTTP {status} {response.reason or ''}".strip()
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        return Failure(cause, rest_seconds=_rest_seconds(response.headers.get("Retry-After", "")))
    return Failure(cause, retries=2 if status in _RETRIED_STATUSES else 0)


def _rest_seconds(retry_after: str) -> float:
    seconds = DEFAULT_REST_SECONDS
    with suppress(ValueError):
        seconds = (
            int(retry_after)
            if retry_after.strip().isdigit()
            else parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
    return min(max(seconds, 1), MAX_REST_SECONDS)
