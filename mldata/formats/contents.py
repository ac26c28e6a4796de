"""A file's contents for a reader that passes over them several times. A plain file stays on the disk."""

import codecs
import io
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, Self

import pyarrow as pa

from mldata.formats.files import UTF16_MARKS, open_input, read_bytes, read_utf8

_PIECE_BYTES = 2**18


@dataclass(frozen=True)
class Contents:
    """The bytes from ``start`` on. They are ``held`` if they were decompressed, recoded or piped."""

    path: Path
    held: bytes | None
    start: int = 0

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(path, read_bytes(path) if _plain_start(path) is None else None)

    @classmethod
    def as_utf8(cls, path: Path, encoding: str | None) -> Self:
        """What `read_utf8` would give."""
        if encoding is not None or (first := _plain_start(path)) is None or first.startswith(UTF16_MARKS):
            return cls(path, read_utf8(path, encoding))
        return cls(path, None, len(first) - len(first.removeprefix(codecs.BOM_UTF8)))

    def after(self, count: int) -> Self:
        return replace(self, start=self.start + count)

    def open(self) -> BinaryIO:
        stream = self.path.open("rb") if self.held is None else io.BytesIO(self.held)
        stream.seek(self.start)
        return stream

    def read(self, most: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(most)

    def __contains__(self, byte: int) -> bool:
        with self.open() as stream:
            return any(byte in piece for piece in iter(lambda: stream.read(_PIECE_BYTES), b""))

    def for_arrow(self) -> Any:
        """A file that owns nothing of Python's.

        Arrow's threads may let go of it after the reader has returned. If Python is exiting by then, one that
        needed the interpreter would abort the process.
        """
        if self.held is None:
            file = pa.OSFile(os.fsencode(self.path))
        else:
            copy = pa.allocate_buffer(len(self.held))
            memoryview(copy).cast("B")[:] = self.held
            file = pa.BufferReader(copy)
        file.seek(self.start)
        return file


def _plain_start(path: Path) -> bytes | None:
    """The first bytes of a regular file that is not compressed."""
    if not path.is_file():
        return None
    with open_input(path) as stream:
        return stream.read(3) if stream.seekable() else None
