"""Checking a file against its digest."""

import hashlib
from pathlib import Path

from mldata.hub.spec import PinnedFile

GIT_BLOB_DIGITS = 40


def digest_of(path: Path, like: str = "") -> str:
    """The file's SHA-256, or its git blob id if the digest ``like`` is one."""
    with path.open("rb") as file:
        if len(like) != GIT_BLOB_DIGITS:
            return hashlib.file_digest(file, "sha256").hexdigest()
        prefix = b"blob %d\0" % path.stat().st_size
        return hashlib.file_digest(file, lambda: hashlib.sha1(prefix, usedforsecurity=False)).hexdigest()


def matches(path: Path, digest: str) -> bool:
    try:
        return path.is_file() and digest_of(path, digest) == digest
    except OSError:
        return False


def mismatch(path: Path, file: PinnedFile) -> str | None:
    """Say how the bytes at ``path`` differ from the pinned ones, or return None if they do not."""
    size = path.stat().st_size
    if file.size not in (None, size):
        return f"wrong size: expected {file.size:,} bytes, found {size:,}"
    if (found := digest_of(path, file.digest)) != file.digest:
        return f"wrong checksum: expected {file.digest}, found {found}"
    return None
