"""Opening a data file, which may be compressed with gzip, bzip2 or xz whatever its name."""

import codecs
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from mldata.errors import FormatError, InputError, LimitError
from mldata.formats import limits, stand_ins

# Each extension with the standard library's module for it.
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
ENCODING_ADVICE = 'Name its encoding, such as encoding="latin-1" (--encoding latin-1).'
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_SIGNATURE = re.compile(rb"(?P<gzip>\x1f\x8b\x08)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<lzma>\xfd7zXZ\0)")
_PIECE_BYTES = 2**20
_UNMEASURED_BYTES = 2**27


class _Decompressed(io.RawIOBase):
    """A decompressing stream that stops at the size limit and reports damage as a FormatError."""

    def __init__(self, stream: BinaryIO, path: Path) -> None:
        self.stream, self.path, self.size = stream, path, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            piece = self.stream.read(min(len(buffer), _PIECE_BYTES))
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            problem = f"the compressed data is damaged or cut short ({error}). Copy or download it again."
            raise FormatError(problem, self.path) from error
        self.size += len(piece)
        if self.size > limits.MAX_DECOMPRESSED_BYTES:
            raise LimitError(
                f"{self.path} decompresses to more than the limit of "
                f"{limits.MAX_DECOMPRESSED_BYTES / 2**30:g} GiB. If you trust it, decompress it first."
            )
        buffer[: len(piece)] = piece
        return len(piece)


@contextmanager
def open_input(path: Path) -> Iterator[BinaryIO]:
    """Yield the file's bytes as a buffered stream, which is seekable unless it is being decompressed.

    A web page or a Git LFS pointer that was saved in place of the data is refused.
    """
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(path.open("rb"))
            packed = _SIGNATURE.match(stream.peek())
        except OSError as error:
            raise InputError(f"Could not open {path}: {error.strerror}.") from error
        if packed:
            unpacking = stack.enter_context(import_module(str(packed.lastgroup)).open(stream))
            stream = io.BufferedReader(_Decompressed(unpacking, path), _PIECE_BYTES)
        if found := stand_ins.stand_in(stream.peek()):
            raise FormatError(f"this is {found}, not data. {stand_ins.ADVICE[found]}", path, 1)
        yield stream


def read_bytes(path: Path) -> bytes:
    """The whole of `open_input`. A file past the size limit is refused before it fills the memory."""
    with open_input(path) as stream:
        if stream.seekable():
            return stream.read(path.stat().st_size)  # Given the size, Python reads without a second copy.
        if not path.is_file():  # A pipe can be read only once.
            return stream.read()
        data = stream.read(_UNMEASURED_BYTES)
        size = len(data) + sum(map(len, iter(lambda: stream.read(_PIECE_BYTES), b"")))
    if size == len(data):
        return data
    with open_input(path) as stream:
        return stream.read(size)


def read_utf8(path: Path, encoding: str | None) -> bytes:
    """A text file as UTF-8 bytes without a byte order mark. With no ``encoding`` they are not validated."""
    data = read_bytes(path)
    if encoding is not None:
        data = decode(data, path, encoding=encoding).encode(errors="replace")
    elif data.startswith(UTF16_MARKS):
        raise FormatError('the text is UTF-16, not UTF-8. Pass encoding="utf-16" (--encoding).', path, 1)
    return data.removeprefix(codecs.BOM_UTF8)


def decode(data: bytes, path: Path, *, line: int = 1, encoding: str = "utf-8") -> str:
    """Decode text that starts on ``line`` of the file, or name the line that is in another encoding."""
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8, latin-1, cp1252 or utf-16.") from None
    except UnicodeDecodeError as error:
        raise FormatError(
            f"the text is not valid {encoding.upper()}. {ENCODING_ADVICE}",
            path,
            line + data.count(b"\n", 0, error.start),
        ) from None


def without_compression(path: Path) -> Path:
    """``a.arff`` for ``a.arff.gz``."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
