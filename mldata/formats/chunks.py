"""Parsing a text in runs of whole lines, and naming the first line that is wrong."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from mldata._support.allocator import keep_freed_memory
from mldata._support.threads import Result, in_threads
from mldata.errors import FormatError, LimitError
from mldata.formats import limits

# Small enough for a chunk's temporary arrays to stay in the processor's cache.
CHUNK_BYTES = 3 * 2**17
# ARFF lets a backslash carry a quoted value over a line break.
_LINE_BREAK = re.compile(rb"(?:\r\n?|\n)(?<!\\.)", re.S)


class Fault(Exception):
    """What is wrong at an offset of the text. `located` adds the file and the line."""

    def __init__(self, problem: str, offset: int) -> None:
        self.problem, self.offset = problem, int(offset)

    def located(self, text: bytes, path: Path, start: int = 0) -> FormatError:
        end = start + self.offset
        breaks = text.count(b"\n", 0, end) + text.count(b"\r", 0, end) - text.count(b"\r\n", 0, end + 1)
        return FormatError(self.problem, path, breaks + 1)


def shown(token: bytes) -> str:
    return repr(token[:40].decode(errors="replace") + ("..." if len(token) > 40 else ""))


def parse_chunks(text: bytes, start: int, path: Path, parse: Callable[[bytes], Result]) -> Iterator[Result]:
    """Apply ``parse`` to runs of whole lines, in threads, and report the first faulty line."""
    cuts = [start]
    while cuts[-1] < len(text):
        line_break = _LINE_BREAK.search(text, cuts[-1] + CHUNK_BYTES)
        cuts.append(line_break.end() if line_break else len(text))
        if cuts[-1] - cuts[-2] > CHUNK_BYTES + limits.MAX_LINE_BYTES:
            raise LimitError(
                f"{path} has a line longer than the limit of {limits.MAX_LINE_BYTES / 2**20:g} MiB. "
                "Check that its rows end with line breaks."
            )

    def parse_span(span: tuple[int, int]) -> Result:
        chunk = text[span[0] : span[1]]
        try:
            return parse(chunk)
        except Fault as fault:
            fault = _earliest(fault, chunk, parse)
            if span[1] == len(text) and not _LINE_BREAK.search(chunk, fault.offset):
                fault.problem += " The file ends here, so it may be cut short."
            raise fault.located(text, path, span[0]) from None

    keep_freed_memory()
    return in_threads(parse_span, list(pairwise(cuts)))


def _earliest(fault: Fault, chunk: bytes, parse: Callable[[bytes], object]) -> Fault:
    """Each check runs over a whole chunk, so a later check may object to an earlier line."""
    while line_start := max(
        (found.end() for found in _LINE_BREAK.finditer(chunk, 0, fault.offset)), default=0
    ):
        if line_start == len(chunk):
            break
        chunk = chunk[:line_start]
        try:
            parse(chunk)
            break
        except Fault as earlier:
            fault = earlier
    return fault
