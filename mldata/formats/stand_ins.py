"""What a server sends, or a person saves, in place of a data file."""

import re

_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*?<(?:!doctype\s+html|html|head|body)\b", re.I)
_LFS_POINTER = b"version https://git-lfs"
BYTES_TO_TELL = 2048
ADVICE = {
    "an HTML page": "Download the raw file instead.",
    "a Git LFS pointer": "Fetch it with `git lfs pull`.",
}


def stand_in(start: bytes) -> str | None:
    """The key of `ADVICE` for a file that starts so, or None if it may be data."""
    if _HTML.match(start[:BYTES_TO_TELL]):
        return "an HTML page"
    return "a Git LFS pointer" if start.startswith(_LFS_POINTER) else None
